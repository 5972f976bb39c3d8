"""The way to the server."""

import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from http import HTTPStatus
from urllib.parse import urlencode, urlsplit

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import InvalidStatus, WebSocketException
from websockets.http11 import Response

from indwell.errors import BadInput, IndwellError, Unavailable

LAN_PORT = 8766
SCHEMES = {"ws": "ws", "http": "ws", "wss": "wss", "https": "wss"}
DEADLINE_S = 20
PING_EVERY_S = 5


class _Direct(connect):
    def process_redirect(self, exc: Exception) -> Exception:
        """The token and the microphone go only where the owner said."""
        return exc


def origin_of(url: str) -> str:
    """From a host's name, the page's address or the Realtime URL."""
    with suppress(ValueError):
        parts = urlsplit(url.strip() if "://" in url else f"//{url.strip()}")
        port = parts.port or ("" if parts.scheme else LAN_PORT)
        host = (parts.hostname or "").encode("idna").decode()
        if host and " " not in host and not parts.username and (scheme := SCHEMES.get(parts.scheme or "ws")):
            return f"{scheme}://{f'[{host}]' if ':' in host else host}:{port}".removesuffix(":")
    raise BadInput(f"That is not Indwell's address. Give one such as ws://192.168.1.20:{LAN_PORT}.")


@dataclass(frozen=True)
class Link:
    origin: str
    token: str = field(repr=False)
    body: str = ""

    @asynccontextmanager
    async def open(self, path: str, **query: str) -> AsyncIterator[ClientConnection]:
        """A server that is away, now or later, raises `Unavailable`. One that refuses raises `BadInput`."""
        query |= {"body": self.body} if self.body else {}
        try:
            async with _Direct(
                f"{self.origin}{path}?{urlencode(query)}",
                additional_headers={"Authorization": f"Bearer {self.token}"},
                proxy=None,
                compression=None,
                open_timeout=DEADLINE_S,
                ping_interval=PING_EVERY_S,
                ping_timeout=DEADLINE_S,
                close_timeout=1,
            ) as socket:
                yield socket
        except InvalidStatus as error:
            raise self._refusal(error.response) from error
        except (OSError, EOFError, WebSocketException) as error:
            raise self._away() from error
        except (ValueError, LookupError, TypeError) as error:
            raise Unavailable(
                f"What {self.origin} sends makes no sense. Check that it is Indwell's address."
            ) from error

    def _away(self) -> Unavailable:
        return Unavailable(f"Indwell does not answer at {self.origin}. The relay connects as soon as it does.")

    def _refusal(self, response: Response) -> IndwellError:
        if response.status_code >= HTTPStatus.INTERNAL_SERVER_ERROR:
            return self._away()
        if response.status_code == HTTPStatus.UNAUTHORIZED:
            return BadInput(f"Indwell at {self.origin} does not know this token. Get a new one from its bodies page.")
        reason = f"HTTP {response.status_code}. Check the address."
        with suppress(ValueError, LookupError, TypeError):
            reason = json.loads(response.body)["error"]["message"]
        kind = Unavailable if response.status_code == HTTPStatus.TOO_MANY_REQUESTS else BadInput
        return kind(f"{self.origin} refused the relay: {reason}")
