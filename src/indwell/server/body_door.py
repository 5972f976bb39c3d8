"""How a body's client comes in: with a token that opens two sockets, on the main port or on the network."""

import asyncio
import hmac
import socket
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from indwell.bodies.body import Body
from indwell.bodies.roster import digest_of
from indwell.bodies.service import Bodies
from indwell.network import listen
from indwell.server.keys import Credential, tokens_in
from indwell.tasks import Signal

SOCKETS = ("/v1/realtime", "/api/cameras/feed")
EVERY_INTERFACE = "0.0.0.0"
FAULT = "lan"
"""The listener's name among the companion's `door_faults`."""
MAX_REFUSED = 8
REFUSAL_SHOWN_S = 600
PARTING_S = 2
_CUT_OFF = {"code": 1008, "reason": "This body's token or profile has changed."}

Reason = Literal["no_token", "wrong_token", "not_for_network", "wrong_path"]


@dataclass(frozen=True)
class Refusal:
    """What was presented is not kept: it may be someone's real key to another service."""

    address: str
    reason: Reason
    count: int
    time: float


class Refusals:
    """The latest from each of a few addresses. They are shown and never logged, since a client retries for ever."""

    def __init__(self) -> None:
        self._latest: dict[str, Refusal] = {}

    def note(self, address: str, reason: Reason, now: float) -> None:
        before = self._latest.pop(address, None)
        count = before.count + 1 if before and before.reason == reason else 1
        self._latest[address] = Refusal(address, reason, count, now)
        if len(self._latest) > MAX_REFUSED:
            del self._latest[next(iter(self._latest))]

    def forgive(self, address: str) -> None:
        self._latest.pop(address, None)

    def recent(self, now: float) -> list[Refusal]:
        return [each for each in reversed(self._latest.values()) if now - each.time < REFUSAL_SHOWN_S]


def is_body_socket(scope: Scope) -> bool:
    return scope["type"] == "websocket" and scope["path"] in SOCKETS


class BodyDoor:
    def __init__(self, bodies: Bodies, lan_port: int) -> None:
        self.lan_port = lan_port
        self.listener: socket.socket | None = None
        """On the network. `lan_door` serves it."""
        self.kept = False
        """Whether anything does. A command that runs without the server leaves no port open."""
        self.refusals = Refusals()
        self.changed = Signal()
        self._bodies = bodies
        bodies.watchers.append(lambda body: self.changed.announce())

    @property
    def wanted(self) -> bool:
        return any(body.entry.lan and body.entry.token_digest for body in self._bodies.all.values())

    def open(self) -> socket.socket:
        if not self.listener:
            self.listener = listen(EVERY_INTERFACE, self.lan_port, "lan_port")
            self.lan_port = self.listener.getsockname()[1]
        return self.listener

    def close(self) -> None:
        if self.listener:
            self.listener.close()
            self.listener = None

    def pair(self, body: Body, *, lan: bool) -> str:
        """A new token. The port comes first, so that a busy one costs nobody the token they have."""
        opening = lan and not self.listener
        if opening:
            self.open()
        try:
            return self._bodies.issue_token(body, lan=lan)
        finally:
            if opening and not (self.kept and self.wanted):
                self.close()

    def credential_of(self, connection: HTTPConnection, *, on_lan: bool) -> Credential | None:
        body = self._body_of(connection) if is_body_socket(connection.scope) else None
        return Credential(body.entry.profile, body.id) if body and (body.entry.lan or not on_lan) else None

    def turn_away(self, connection: HTTPConnection) -> None:
        """Note a socket that no credential opened."""
        reason: Reason = "wrong_token" if any(map(_is_meant_for_us, tokens_in(connection))) else "no_token"
        if not is_body_socket(connection.scope):
            reason = "wrong_path"
        elif self._body_of(connection):
            reason = "not_for_network"
        self.refusals.note(_address_of(connection), reason, time.time())

    async def accompany(self, app: ASGIApp, scope: Scope, receive: Receive, send: Send, *, on_lan: bool) -> None:
        """Serve a body's socket until its token no longer opens it. To `app`, that looks like a client leaving."""
        connection, cut_off = HTTPConnection(scope), False
        self.refusals.forgive(_address_of(connection))

        async def receive_until_cut() -> Message:
            message = await receive()
            is_late = cut_off and message["type"] == "websocket.receive"
            return {"type": "websocket.disconnect", **_CUT_OFF} if is_late else message

        async def send_until_cut(message: Message) -> None:
            if not cut_off:
                await send(message)

        async def watch(deadline: asyncio.Timeout) -> None:
            nonlocal cut_off
            while self.credential_of(connection, on_lan=on_lan) == scope["credential"]:
                await self.changed.wait()
            cut_off = True
            deadline.reschedule(asyncio.get_running_loop().time() + PARTING_S)
            with suppress(OSError, RuntimeError):  # The client, or `app`, has closed it already.
                await send({"type": "websocket.close", **_CUT_OFF})

        with suppress(TimeoutError):
            async with asyncio.timeout(None) as deadline:
                watching = asyncio.create_task(watch(deadline))
                try:
                    await app(scope, receive_until_cut, send_until_cut)
                finally:
                    watching.cancel()

    def _body_of(self, connection: HTTPConnection) -> Body | None:
        digests = [digest_of(token) for token in tokens_in(connection)]
        callers = (body for body in self._bodies.all.values() if body.takes_callers)
        return next((b for b in callers if any(hmac.compare_digest(d, b.entry.token_digest) for d in digests)), None)


def _address_of(connection: HTTPConnection) -> str:
    return connection.client.host if connection.client else ""


def _is_meant_for_us(token: str) -> bool:
    """The stock app always sends something: a Hugging Face token, or a placeholder."""
    return token != "DUMMY" and not token.startswith("hf_")
