"""The port that robots connect to. It is open only while the home has an Ainekio."""

import asyncio
import hmac
import json
import logging
import secrets
from collections.abc import Mapping
from contextlib import suppress
from functools import partial

from websockets.asyncio.server import Server, ServerConnection, serve
from websockets.exceptions import ConnectionClosed

from indwell.bodies.ainekio import frames, messages
from indwell.bodies.ainekio.discovery import PATH, advertise
from indwell.bodies.ainekio.link import Link
from indwell.bodies.ainekio.robot import REVOKED, Ainekio
from indwell.bodies.audit import Audit
from indwell.bodies.body import Body
from indwell.bodies.roster import Network, Roster, digest_of
from indwell.errors import Unavailable
from indwell.network import lan_addresses, listen
from indwell.tasks import Tasks

HELLO_S = 3
MAX_STRANGERS = 256
"""Connections that have not yet said who they are."""
WRONG_VERSION = 4002
EMULATED_PACE = 4
"""The firmware takes six seconds for a step, which is a long time to watch a drawing."""
_quiet = logging.getLogger(f"{__name__}.sockets")
_quiet.disabled = True  # Any stray packet would put a traceback on the owner's terminal.
log = logging.getLogger(__name__)


class Gateway:
    def __init__(self, port: int, bodies: Mapping[str, Body], roster: Roster, audit: Audit) -> None:
        self.port = port
        self.instance = secrets.token_hex(4)
        self._bodies = bodies
        self._roster = roster
        self._audit = audit
        self._server: Server | None = None
        self._network = Network()
        self._strangers = 0
        self._tasks = Tasks()
        self._advertising: asyncio.Task[None] | None = None
        self._emulated: dict[str, tuple[str, asyncio.Task[None]]] = {}
        """Each virtual robot's token, which lasts as long as it runs, and its task."""

    @property
    def listening(self) -> bool:
        return self._server is not None

    @property
    def urls(self) -> list[str]:
        """Loopback comes first."""
        hosts = ["127.0.0.1", *(lan_addresses() if self._roster.stored.network.lan else ())]
        return [f"ws://{host}:{self.port}{PATH}" for host in hosts]

    async def listen(self, network: Network) -> None:
        if self._server and network.lan != self._network.lan:
            await self._stop_listening()
        if not self._server:
            self._roster.reserve_epochs()
            listener = listen("0.0.0.0" if network.lan else "127.0.0.1", self.port, "--robot-port")
            self.port = listener.getsockname()[1]
            self._server = await serve(
                self._meet,
                sock=listener,
                compression=None,
                ping_interval=None,
                close_timeout=1,
                max_size=frames.MAX_MESSAGE_BYTES,
                server_header=None,
                logger=_quiet,
            )
        self._network = network
        if not network.advertise:
            await self._stop_advertising()
        elif not self._advertising:
            self._advertising = self._tasks.start(advertise(self.port, self.instance))

    async def follow_roster(self) -> None:
        robots = {key: body for key, body in self._bodies.items() if isinstance(body, Ainekio)}
        for robot_id in self._emulated.keys() - robots.keys():
            self._emulated.pop(robot_id)[1].cancel()
        if not robots:
            return await self._stop_listening()
        await self.listen(self._roster.stored.network)
        for robot in robots.values():
            if robot.entry.virtual and robot.id not in self._emulated:
                token = secrets.token_hex(16)
                self._emulated[robot.id] = token, self._tasks.start(self._emulate(robot, token))
        return None

    async def close(self) -> None:
        await self._tasks.close()
        await self._stop_listening()

    async def _stop_listening(self) -> None:
        await self._stop_advertising()
        if server := self._server:
            self._server = None
            server.close()
            await server.wait_closed()

    async def _stop_advertising(self) -> None:
        if task := self._advertising:
            self._advertising = None
            task.cancel()
            await asyncio.wait([task])

    async def _emulate(self, robot: Ainekio, token: str) -> None:
        from indwell.bodies.ainekio.emulator import Emulator

        await Emulator(self.urls[0], robot.id, token, servos=robot.entry.options["servos"], pace=EMULATED_PACE).run()

    async def _meet(self, connection: ServerConnection) -> None:
        """Whatever goes wrong here ends this one connection and nothing else."""
        code: int | None = 1011
        try:
            with suppress(ConnectionClosed):
                code = await self._converse(connection)
        except Unavailable as error:
            log.error("A robot was turned away. %s", error)
        except Exception:
            log.exception("A robot's link failed")
        await connection.close(code or 1000)

    async def _converse(self, connection: ServerConnection) -> int | None:
        if not connection.request or connection.request.path != PATH:
            return 1008
        if self._strangers >= MAX_STRANGERS:
            return 1013
        self._strangers += 1
        try:
            first = await asyncio.wait_for(connection.recv(), HELLO_S)
            hello = messages.read(first if isinstance(first, str) else "", later=True)
        except (TimeoutError, messages.Malformed) as error:
            if getattr(error, "code", "") != "ver":
                return 1002
            await connection.send(json.dumps({"t": "err", "code": "ver"}))
            return WRONG_VERSION
        finally:
            self._strangers -= 1
        if hello["t"] != "hello":
            return 1002
        if not (robot := self._robot_for(hello["id"], hello["auth"])):
            await connection.send(json.dumps({"t": "err", "code": "auth"}))
            return REVOKED
        link = Link(connection, hello, self.instance, self._roster.next_epoch())
        robot.on_event = partial(self._audit.write, body=robot.id, source="body")
        self._audit.write("connected", robot.id, epoch=link.epoch)
        try:
            return await robot.serve(link)
        finally:
            self._audit.write("disconnected", robot.id, epoch=link.epoch)

    def _robot_for(self, robot_id: str, token: str) -> Ainekio | None:
        robot = self._bodies.get(robot_id)
        expected = robot.entry.token_digest if robot else ""
        if robot_id in self._emulated:
            expected = digest_of(self._emulated[robot_id][0])
        return robot if hmac.compare_digest(digest_of(token), expected) and isinstance(robot, Ainekio) else None
