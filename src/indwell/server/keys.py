"""The tokens, and what stands in for them in a browser."""

import hmac
import secrets
import time
from dataclasses import dataclass

from starlette.requests import HTTPConnection
from starlette.responses import Response

from indwell.errors import Unavailable
from indwell.profiles import Profiles

TICKET_LIFE_S = 15 * 60
COOKIE_LIFE_S = 365 * 24 * 3600


@dataclass(frozen=True)
class Credential:
    profile: str | None = None
    """None for the owner's, which opens the profile that the settings name."""
    body: str | None = None
    """Set for a body's token, which opens the conversation and nothing else."""


OWNER = Credential()


class Keys:
    def __init__(self, token: str, profiles: Profiles) -> None:
        self._token = token
        self._profiles = profiles
        # Cookies ignore ports, so each home has its own name, and the value does not give a token away.
        self.cookie_name = f"indwell_{_derive(token, 'name')[:8]}"
        self._tickets: dict[str, tuple[float, Credential]] = {}

    def credential_for(self, token: str) -> Credential | None:
        named = (OWNER, Credential(token.partition(".")[0]))
        return next((each for each in named if same(token, self._token_of(each))), None)

    def credential_of(self, connection: HTTPConnection) -> Credential | None:
        """A body's token is unknown here, so nothing that signs in or derives a key can take one."""
        if credential := next(filter(None, map(self.credential_for, tokens_in(connection))), None):
            return credential
        cookie = connection.cookies.get(self.cookie_name, "")
        claimed = claimed_by(cookie)
        return claimed if same(cookie, self.stand_in(claimed, "cookie")) else None

    def stand_in(self, credential: Credential, purpose: str) -> str:
        """A secret for one purpose that does not give the token away. Empty for a profile that does not exist."""
        token = self._token_of(credential)
        return token and f"{credential.profile or ''}.{_derive(token, purpose)}"

    def signin_path(self, credential: Credential = OWNER) -> str:
        """A link that signs in once. Unlike the token, it may show in a process list or a browser's history."""
        now = time.monotonic()
        self._tickets = {ticket: held for ticket, held in self._tickets.items() if held[0] > now}
        self._tickets[ticket := secrets.token_urlsafe(24)] = (now + TICKET_LIFE_S, credential)
        return f"/signin?ticket={ticket}"

    def redeem(self, ticket: str) -> Credential | None:
        until, credential = self._tickets.pop(ticket, (0, None))
        return credential if until > time.monotonic() else None

    def sign_in(self, credential: Credential, response: Response) -> Response:
        cookie = self.stand_in(credential, "cookie")
        response.set_cookie(self.cookie_name, cookie, COOKIE_LIFE_S, httponly=True, samesite="strict")
        return response

    def _token_of(self, credential: Credential) -> str:
        if not credential.profile:
            return self._token if credential == OWNER else ""
        try:
            return self._profiles.all()[credential.profile].token(self._token)
        except (KeyError, Unavailable):
            return ""


def tokens_in(connection: HTTPConnection) -> list[str]:
    scheme, _, bearer = connection.headers.get("authorization", "").partition(" ")
    # Some Realtime clients can set nothing but the URL.
    in_query = connection.query_params.get("token", "") if connection.scope["type"] == "websocket" else ""
    return [token for token in (bearer.strip() * (scheme.lower() == "bearer"), in_query) if token]


def claimed_by(stand_in: str) -> Credential:
    return Credential(stand_in.partition(".")[0] or None)


def _derive(token: str, purpose: str) -> str:
    return hmac.new(token.encode(), purpose.encode(), "sha256").hexdigest()


def same(given: str, secret: str) -> bool:
    return bool(secret) and hmac.compare_digest(given.encode(errors="replace"), secret.encode())
