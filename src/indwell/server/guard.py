"""Who may come in. Loopback is no proof of anything: every web page the owner visits can reach it."""

import ipaddress
import re
import socket
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from indwell.app.companion import Companion
from indwell.errors import BadInput
from indwell.server.body_door import BodyDoor, is_body_socket
from indwell.server.face_keys import FACE_PAGE, FACE_SOCKET, FaceKeys
from indwell.server.keys import Credential, Keys
from indwell.server.pages import PAGES
from indwell.server.problems import problem
from indwell.settings import is_loopback

OPEN_PATHS = ("/healthz", "/signin")
MAX_BODY_BYTES = 96 * 1024 * 1024
MAX_OPEN_BODY_BYTES = 4096
MAX_UPLOAD_BYTES = 1024 * 1024 * 1024
UPLOAD_PATHS = ("/api/memory/import", "/api/restore")
MAX_PACK_BYTES = 256 * 1024 * 1024
PACK_FILE_PATH = re.compile(r"/api/packs/(?P<pack>[^/]+)/files/.+")
STAND_IN_FACE = "/api/packs/wren/files/.built-in/face.svg"
"""What a page falls back to when a character's own face cannot be shown."""
# A VRM's textures are unpacked in the page, and read back from blob: addresses.
_POLICY = (
    "default-src 'self'; img-src 'self' data: blob:; connect-src 'self' blob:; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def _allowance(path: str) -> int:
    if path == "/api/packs/import" or PACK_FILE_PATH.fullmatch(path):
        return MAX_PACK_BYTES
    return MAX_UPLOAD_BYTES if path in UPLOAD_PATHS else MAX_BODY_BYTES


def _unauthorised(message: str) -> Response:
    refusal = problem(BadInput(message, code="invalid_api_key"), 401)
    refusal.headers["WWW-Authenticate"] = "Bearer"
    return refusal


class Guard:
    def __init__(self, app: ASGIApp, keys: Keys, companion: Companion, body_door: BodyDoor) -> None:
        bound_host, allowed_hosts = companion.settings.host, companion.settings.allowed_hosts
        self.body_door = body_door
        self._app = app
        self._keys = keys
        self._face_keys = FaceKeys(keys, companion.home)
        self._companion = companion
        self._exposed = not is_loopback(bound_host)
        own = [bound_host, socket.gethostname(), f"{socket.gethostname()}.local"] if self._exposed else []
        self._names = {name.lower() for name in [*own, *allowed_hosts]}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        connection = HTTPConnection(scope)
        is_open = scope["path"] in OPEN_PATHS or scope["path"].startswith("/static/")
        allowance = MAX_OPEN_BODY_BYTES if is_open else _allowance(scope["path"])
        too_large = f"The request is larger than {allowance // 1024} KiB. Send less at once."

        async def receive_within_limit() -> Message:
            nonlocal allowance
            message = await receive()
            allowance -= len(message.get("body", b""))
            if allowance < 0:
                raise HTTPException(413, too_large)
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        answer = self._refusal(connection, is_open=is_open) or self._app
        if answer is self._app and int(connection.headers.get("content-length", 0)) > allowance:
            answer = problem(BadInput(too_large, code="http_413"), 413)
        if answer is self._app and scope["credential"] and scope["credential"].body:
            return await self.body_door.accompany(answer, scope, receive, send, on_lan=False)
        return await answer(scope, receive_within_limit, send_with_headers)

    async def from_lan(self, scope: Scope, receive: Receive, send: Send) -> None:
        """No cookie counts here, so neither the host name nor the origin matters."""
        connection = HTTPConnection(scope)
        if credential := self.body_door.credential_of(connection, on_lan=True):
            scope["credential"] = credential
            return await self.body_door.accompany(self._app, scope, receive, send, on_lan=True)
        if scope["type"] == "websocket":
            self.body_door.turn_away(connection)
        message = "This port takes only the conversation of a body that is paired for the network, with its own token."
        return await _unauthorised(message)(scope, receive, send)

    def _refusal(self, connection: HTTPConnection, *, is_open: bool) -> Response | None:
        host, origin = connection.headers.get("host", "").lower(), connection.headers.get("origin")
        if not self._is_ours(host):
            message = "Indwell does not answer to this host name. Add it to allowed_hosts in config.toml."
            return problem(BadInput(message, code="foreign_host"), 403)
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            return problem(BadInput("Pages from other sites may not use Indwell.", code="foreign_origin"), 403)
        connection.scope["credential"] = self._credential_of(connection)
        # For a socket that must end when its key is revoked.
        connection.scope["is_admitted"] = lambda: self._credential_of(connection) is not None
        if is_open or connection.scope["credential"]:
            return None
        if connection.scope["path"] in PAGES and "text/html" in connection.headers.get("accept", ""):
            return RedirectResponse("/signin", 303)
        message = "This needs the owner's token as a bearer token. `indwell token` prints it."
        if is_body_socket(connection.scope) and origin is None:  # A page that is signed out is no robot.
            self.body_door.turn_away(connection)
        if connection.scope["path"] == FACE_PAGE:
            message = "This address shows no face. `indwell overlay --url` prints the one that does."
        return _unauthorised(message)

    def _credential_of(self, connection: HTTPConnection) -> Credential | None:
        if not self._shows_face(connection.scope):
            # Given both, a client gets the narrower.
            return self.body_door.credential_of(connection, on_lan=False) or self._keys.credential_of(connection)
        # A key in the address outranks a sign-in, so that the address shows the same in every browser.
        signed_in = None if "key" in connection.query_params else self._keys.credential_of(connection)
        return signed_in or self._face_keys.credential_of(connection)

    def _shows_face(self, scope: Scope) -> bool:
        """All that a face key opens."""
        if scope.get("method", "GET") != "GET":
            return False
        if file := PACK_FILE_PATH.fullmatch(scope["path"]):
            return file["pack"] == self._companion.pack.id or scope["path"] == STAND_IN_FACE
        return scope["path"] in (FACE_PAGE, FACE_SOCKET, "/api/character")

    def _is_ours(self, host: str) -> bool:
        try:
            name = urlsplit(f"//{host}").hostname or ""
            # Rebinding takes a name, so on a network any bare address is safe.
            return is_loopback(name) or name in self._names or (self._exposed and bool(ipaddress.ip_address(name)))
        except ValueError:
            return False
