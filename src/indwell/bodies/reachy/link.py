"""The connection to the daemon, and the one writer.

It has a thread and an event loop to itself, because the main loop can be busy with a reply for longer than a tick.
"""

import asyncio
import json
import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any, ClassVar

import httpx
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import WebSocketException

from indwell.bodies.reachy.mix import TICK_S
from indwell.bodies.reachy.pilot import Order, Pilot
from indwell.bodies.reachy.pose import Pose
from indwell.errors import Unavailable
from indwell.tasks import abandonable, together

BACK_OFF_S = (0.25, 0.5, 1, 2, 5)
STABLE_AFTER_S = 10
SILENCE_S = 5
POLL_S = 0.5
GAPS_KEPT = 3000

log = logging.getLogger(__name__)


class Link:
    """Other threads hold `lock` while they use the pilot."""

    _driven: ClassVar[dict[str, "Link"]] = {}
    """By address."""

    def __init__(self, held: Callable[[], bool]) -> None:
        self.pilot, self.lock = Pilot(), threading.Lock()
        self.volume: int | None = None
        """To be set once, at the next chance."""
        self.fault = self.setting_fault = self.version = ""
        self.gaps_s: deque[float] = deque(maxlen=GAPS_KEPT)
        self._held = held
        self._logged = ""

    async def run(self, url: str, changed: Callable[[], None]) -> None:
        """Until cancelled. `changed` is called on this loop when the pilot's obstacle changes."""
        here, there = asyncio.get_running_loop(), asyncio.new_event_loop()
        driving = there.create_task(self._drive(url, lambda: here.call_soon_threadsafe(changed)))

        def work() -> None:
            with suppress(asyncio.CancelledError):
                there.run_until_complete(driving)

        thread = asyncio.ensure_future(abandonable(work))
        thread.add_done_callback(lambda _: there.close())
        try:
            await asyncio.shield(thread)
        finally:
            while not thread.done():  # A cancellation is lost if the link fails at the same moment.
                there.call_soon_threadsafe(driving.cancel)
                await asyncio.wait([thread], timeout=POLL_S)

    async def _drive(self, url: str, changed: Callable[[], object]) -> None:
        failures = 0
        # Plain HTTP: loading certificates would only cost time.
        async with httpx.AsyncClient(base_url=f"{url}/api", timeout=SILENCE_S, trust_env=False, verify=False) as http:
            while True:
                began = time.monotonic()
                try:
                    await self._session(url, http, changed)
                except Exception as error:  # noqa: BLE001  (shown on the page, and logged)
                    self.fault = _explained(error, url)
                if time.monotonic() - began > STABLE_AFTER_S:
                    failures, self._logged = 0, ""
                if not self._logged:
                    self._logged = self.fault
                    log.warning("%s", self.fault)
                await asyncio.sleep(BACK_OFF_S[min(failures, len(BACK_OFF_S) - 1)])
                failures += 1

    async def _session(self, url: str, http: httpx.AsyncClient, changed: Callable[[], object]) -> None:
        if self._driven.setdefault(url, self) is not self:
            raise Unavailable(f"Another body already drives the robot at {url}. Remove one of the two.")
        try:
            self._take_status(await _get(http, "daemon/status"))
            await self._ask_who_moves(http)
            address = f"ws{url.removeprefix('http')}/ws/sdk"
            async with connect(
                address, proxy=None, compression=None, open_timeout=SILENCE_S, ping_interval=None, close_timeout=0
            ) as socket:
                await together(self._read(socket), self._write(socket, changed), self._poll(http))
        finally:
            del self._driven[url]
            with self.lock:
                self.pilot.lose_link()
            changed()

    async def _read(self, socket: ClientConnection) -> None:
        joints, loop = None, asyncio.get_running_loop()
        # Only a pose counts as a sign of life: the daemon goes on talking when its robot has gone.
        async with asyncio.timeout(SILENCE_S) as silence:
            while True:
                message = json.loads(await socket.recv())
                if (kind := message.get("type")) == "joint_positions":
                    joints = message["head_joint_positions"][0], message["antennas_joint_positions"]
                elif kind == "daemon_status":
                    self._take_status(message)
                elif kind == "head_pose" and joints:
                    pose, self.fault = Pose.read(message["head_pose"], *joints), ""
                    with self.lock:
                        self.pilot.read(pose, time.monotonic())
                    if (silence.when() or 0) < loop.time() + SILENCE_S - POLL_S:
                        silence.reschedule(loop.time() + SILENCE_S)

    async def _write(self, socket: ClientConnection, changed: Callable[[], object]) -> None:
        obstacle, due = "not_connected", time.monotonic()
        ticked_at = None
        while True:
            with self.lock:
                orders = self.pilot.tick(now := time.monotonic(), held=self._held())
                before, obstacle = obstacle, self.pilot.obstacle
                if ticked_at:
                    self.gaps_s.append(now - ticked_at)
            for order in orders:
                await socket.send(json.dumps(_message(order)))
            if obstacle != before:
                changed()
            # Ticks that were missed are not made up for.
            ticked_at, due = now, max(due + TICK_S, now + 0.8 * TICK_S)
            await asyncio.sleep(due - time.monotonic())

    async def _poll(self, http: httpx.AsyncClient) -> None:
        while True:
            if self.volume is not None and not self.pilot.app:
                await self._set_volume(http)
            await asyncio.sleep(POLL_S)
            await self._ask_who_moves(http)

    async def _ask_who_moves(self, http: httpx.AsyncClient) -> None:
        """The daemon lets a client of its API write over an app, and says nothing when it ignores one."""
        slot, moves = await _get(http, "daemon/robot-app-lock-status"), await _get(http, "move/running")
        with self.lock:
            self.pilot.app = "" if slot["state"] == "free" else str(slot.get("holder_name") or "another app")[:64]
            self.pilot.daemon_moving = bool(moves)

    async def _set_volume(self, http: httpx.AsyncClient) -> None:
        with self.lock:
            volume, self.volume, self.setting_fault = self.volume, None, ""
        try:
            if (await _get(http, "volume/current"))["volume"] != volume:  # Setting it plays a sound.
                (await http.post("volume/set", json={"volume": volume})).raise_for_status()
        except httpx.HTTPError:
            self.setting_fault = "The robot did not take its volume. Set it on the robot's own dashboard."

    def _take_status(self, status: dict[str, Any]) -> None:
        if status["state"] != "running":
            cause = str(status.get("error") or status["state"])[:200].rstrip(".")
            remedy = "Check its power and its cable, and turn it on from its dashboard."
            raise Unavailable(f"The daemon has no robot running ({cause}). {remedy}")
        self.version = str(status.get("version") or "")[:32]
        mode = status["backend_status"]["motor_control_mode"]
        with self.lock:
            # The physics simulation calls its motors enabled whatever it is told.
            self.pilot.motors_on = None if status.get("simulation_enabled") else mode == "enabled"


async def _get(http: httpx.AsyncClient, path: str) -> Any:
    return (await http.get(path)).raise_for_status().json()


def _message(order: Order) -> dict[str, object]:
    if isinstance(order, Pose):
        return {"type": "set_full_target", **order.target()}
    return {"type": "set_motor_mode", "mode": order}


def _explained(error: Exception, url: str) -> str:
    if isinstance(error, Unavailable):
        return str(error)
    if isinstance(error, OSError | httpx.TransportError | WebSocketException):
        return f"No robot answers at {url}. Check that it is on and that its daemon is running."
    return f"What answers at {url} is not a working Reachy Mini daemon ({type(error).__name__}). Check the address."
