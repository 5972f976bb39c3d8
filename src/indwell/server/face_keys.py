"""The key in an address for OBS. Such an address ends up on streams, so it opens little and can be revoked."""

import json
import secrets

import filelock
from starlette.requests import HTTPConnection
from starlette.responses import Response

from indwell.errors import Unavailable
from indwell.home import Home, write_private
from indwell.server.keys import Credential, Keys, claimed_by, same

FACE_PAGE = "/face"
FACE_SOCKET = "/api/face"


class FaceKeys:
    """A key is derived from a token and a stored salt. The file is read for each use, so any process can revoke."""

    def __init__(self, keys: Keys, home: Home) -> None:
        self._keys = keys
        self._file = home.folder / "face-keys.json"
        self._cookie_name = f"{keys.cookie_name}_face"

    def issue(self, credential: Credential, *, renew: bool = False) -> str:
        """The same key every time, until it is renewed."""
        with filelock.FileLock(self._file.with_suffix(".lock")):
            salts, holder = self._salts(), credential.profile or ""
            if renew or holder not in salts:
                salts[holder] = secrets.token_hex(16)
                write_private(self._file, json.dumps({"version": 1, "salts": salts}))
        return self._keys.stand_in(credential, f"face {salts[holder]}")

    def credential_of(self, connection: HTTPConnection) -> Credential | None:
        """Whose face the connection's key shows. The guard decides which requests that is good for."""
        if not (key := connection.query_params.get("key", connection.cookies.get(self._cookie_name))):
            return None
        claimed = claimed_by(key)
        try:
            salt = self._salts().get(claimed.profile or "")
        except Unavailable:
            return None
        return claimed if salt and same(key, self._keys.stand_in(claimed, f"face {salt}")) else None

    def keep(self, key: str, response: Response) -> None:
        """The character's files are fetched by addresses that do not carry the key."""
        response.set_cookie(self._cookie_name, key, httponly=True, samesite="strict")

    def _salts(self) -> dict[str, str]:
        try:
            return dict(json.loads(self._file.read_bytes())["salts"])
        except FileNotFoundError:
            return {}
        except (ValueError, KeyError, TypeError) as error:
            raise Unavailable(f"{self._file} is damaged. Delete it to get a new address.") from error
