"""A Reachy Mini as a body, over its daemon's own API."""

import asyncio
import ipaddress
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any

import regex
from pydantic import Field, field_validator

from indwell.audio import Samples
from indwell.bodies.body import Bearing, Body, Command
from indwell.bodies.reachy.link import Link
from indwell.bodies.reachy.pilot import Pilot
from indwell.bodies.reachy.repertoire import ACTIONS
from indwell.bodies.roster import Entry
from indwell.outcomes import Outcome

DAEMON_PORT = 8000
_ADDRESS = regex.compile(r"(?:http://)?(?P<host>[a-z0-9._-]{1,253}|\[[0-9a-f:.]+\])(?::(?P<port>[0-9]{1,5}))?/?")


class Reachy(Body):
    class Options(Body.Options):
        url: str = Field(default=f"http://127.0.0.1:{DAEMON_PORT}", description="Of its daemon.")
        volume: int | None = Field(default=None, ge=0, le=100, description="Set once at start. Unset: as it is.")
        breathing: bool = Field(default=True, description="Whether it breathes while it is awake.")
        expressions: bool = Field(default=True, description="Whether it sways to speech and shows a reply's emotion.")
        follow_faces: bool = Field(default=True, description="Whether it follows a face, until told otherwise.")

        @field_validator("url")
        @classmethod
        def _is_a_daemon(cls, url: str) -> str:
            found = _ADDRESS.fullmatch(url.strip().lower())
            if not found or not 0 < (port := int(found["port"] or DAEMON_PORT)) < 65536:
                raise ValueError(f"give the daemon's address alone, such as http://reachy-mini.local:{DAEMON_PORT}")
            if (host := found["host"]) != "localhost" and not host.endswith(".local"):
                try:
                    ipaddress.ip_address(host.strip("[]"))
                except ValueError:
                    raise ValueError("the daemon answers only to an IP address, localhost or a .local name") from None
            return f"http://{host}:{port}"

    actions = ACTIONS
    takes_callers = True

    def __init__(self, entry: Entry, changed: Callable[[], None]) -> None:
        super().__init__(entry, changed)
        self._link = Link(lambda: self.held)
        self._options = options = self.Options(**entry.options)
        self._link.volume = options.volume
        self._link.pilot.breathing, self._link.pilot.following = options.breathing, options.follow_faces
        self._readdressed = asyncio.Event()

    async def run(self) -> None:
        """When it ends the robot stays as it is. Its motors stay on, or the head would fall."""
        while True:
            self._readdressed.clear()
            driving = asyncio.create_task(self._link.run(self._options.url, self._obstacle_changed))
            try:
                await self._readdressed.wait()
            finally:
                driving.cancel()
                await asyncio.wait([driving])

    async def perform(self, command: Command) -> Outcome:
        ended: Future[Outcome] = Future()
        ended.set_running_or_notify_cancel()
        with self._pilot() as pilot:
            refusal = "held" if self.held else pilot.begin(command.step, ended.set_result, by_person=command.by_person)
            if refusal:
                return Outcome("rejected", refusal)
        command.note("sent", "")
        try:
            return await asyncio.wrap_future(ended)
        finally:
            if not ended.done():
                with self._pilot() as pilot:
                    pilot.stop()

    def stop(self) -> None:
        self.held = True
        with self._pilot() as pilot:
            pilot.stop()

    def obstacle(self) -> str:
        with self._pilot() as pilot:
            return pilot.obstacle

    def reconfigure(self, entry: Entry) -> None:
        before, options = self._options, self.Options(**entry.options)
        self.entry, self._options = entry, options
        with self._pilot() as pilot:
            pilot.breathing = options.breathing
            if options.follow_faces != before.follow_faces:
                pilot.following = options.follow_faces
            if options.volume != before.volume:
                self._link.volume = options.volume
        if options.url != before.url:
            self._readdressed.set()

    def express(self, emotion: str) -> None:
        if self._options.expressions:
            with self._pilot() as pilot:
                pilot.express(emotion)

    def sway(self, samples: Samples, rate: int) -> None:
        if self._options.expressions:
            with self._pilot() as pilot:
                pilot.loudness.add(samples, rate, time.monotonic())

    def stop_swaying(self) -> None:
        with self._pilot() as pilot:
            pilot.loudness.clear()

    def gaze(self, face: Bearing | None) -> None:
        with self._pilot() as pilot:
            pilot.gaze(face)

    def report(self) -> dict[str, Any]:
        link = self._link
        with self._pilot() as pilot:
            pose, gaps_s = pilot.pose, list(link.gaps_s)
            state = {
                "asleep": pilot.asleep if pose else None,
                "held_by": pilot.app or None,
                "yielding": bool(pose and pilot.obstacle),
                "following": pilot.following,
                "doing": pilot.doing or None,
            }
        return state | {
            "fault": link.fault or None,
            "setting_fault": link.setting_fault or None,
            "daemon_version": link.version or None,
            "pose": pose and {axis: round(value, 1) for axis, value in pose._asdict().items()},
            "tick_p99_ms": round(1000 * sorted(gaps_s)[len(gaps_s) * 99 // 100], 1) if gaps_s else None,
        }

    @contextmanager
    def _pilot(self) -> Iterator[Pilot]:
        with self._link.lock:
            yield self._link.pilot

    def _obstacle_changed(self) -> None:
        if (connected := self.obstacle() != "not_connected") or self.connected:
            self.connected = connected
            self.changed()
