"""The emulator on a real WebSocket and a real clock."""

import asyncio
import math
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from random import Random, uniform
from typing import Any

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, InvalidURI, WebSocketException

from indwell.audio import Samples, to_pcm
from indwell.bodies.ainekio.emulator.board import Output, Record
from indwell.bodies.ainekio.emulator.core import REFUSAL_CODES, Core
from indwell.bodies.ainekio.emulator.faults import NO_FAULTS, Faults
from indwell.bodies.ainekio.emulator.link import Link
from indwell.bodies.ainekio.frames import MAX_MESSAGE_BYTES
from indwell.bodies.ainekio.messages import Malformed, check
from indwell.errors import BadInput
from indwell.tasks import together

KEPT_RECORDS = 10_000
MAX_RECONNECT_S = 30
_REFUSALS = {
    REFUSAL_CODES["auth"]: "The gateway refused this robot's id and token. Add the robot there and use its token.",
    REFUSAL_CODES["ver"]: "The gateway does not speak version 1 of the protocol. Connect to one that does.",
}


class Emulator:
    """A body that dials `url`. `pace` multiplies the speed of its motions."""

    def __init__(
        self,
        url: str,
        robot_id: str,
        token: str,
        *,
        servos: int = 8,
        pace: float = 1.0,
        still: bytes | None = None,
        faults: Faults = NO_FAULTS,
        reconnect_s: float = 1.0,
        on_record: Callable[[dict[str, Any]], None] | None = None,
    ) -> None:
        _check_settings(robot_id, token, servos, pace)
        self._url, self._robot_id, self._token = url, robot_id, token
        self._reconnect_s = reconnect_s
        self._on_record = on_record
        self._core = Core(time.monotonic(), servos=servos, pace=pace, still=still)
        self._link: Link | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._awake = asyncio.Event()
        self._was_welcomed = False
        self.faults = faults
        self.connected = asyncio.Event()
        self.records: deque[dict[str, Any]] = deque(maxlen=KEPT_RECORDS)
        self.played = self._core.body.speaker.played

    @property
    def faults(self) -> Faults:
        return self._faults

    @faults.setter
    def faults(self, faults: Faults) -> None:
        self._faults, self._dice = faults, Random(faults.seed)

    @property
    def moving(self) -> bool:
        return self._core.body.legs.running is not None

    @property
    def face(self) -> str:
        return self._core.body.face

    @property
    def deaf(self) -> bool:
        return self._core.body.microphone.deaf

    async def run(self) -> None:
        """Until cancelled. Raises `BadInput` if the gateway refuses the token or the version."""
        delay = self._reconnect_s
        try:
            self._step(self._core.advance)
            while True:
                await self._awake.wait()
                self._was_welcomed = False
                await self._dial()
                delay = self._reconnect_s if self._was_welcomed else delay
                await asyncio.sleep(delay * uniform(0.8, 1.2))
                delay = min(2 * delay, MAX_RECONNECT_S)
        finally:
            if self._timer:
                self._timer.cancel()

    async def hear(self, samples: Samples) -> None:
        """Plays 16 kHz sound into the microphone in real time. What falls while the body is deaf is lost."""
        self._step(partial(self._core.hear, to_pcm(samples)))
        await asyncio.sleep(self._core.body.microphone.unheard_s)
        self._step(self._core.advance)

    def set_battery(self, volts: float) -> None:
        if not 0 <= volts < math.inf:
            raise BadInput("The battery's voltage must be 0 or more. A charged one has 8 volts.")
        self._step(partial(self._core.set_battery, float(volts)))

    def drop_link(self) -> None:
        """As if the Wi-Fi failed: nothing more is sent, not even a close."""
        if link := self._link:
            self._link = None
            link.cut()
            self._step(self._core.lose_link)

    def send_raw(self, data: str | bytes) -> None:
        if self._link:
            self._link.send_raw(data)

    async def _dial(self) -> None:
        try:
            socket = await connect(
                self._url,
                proxy=None,
                compression=None,
                ping_interval=None,
                max_size=MAX_MESSAGE_BYTES,
            )
        except (InvalidURI, ValueError) as error:
            raise BadInput("The gateway's address is not valid. Write it like ws://127.0.0.1:8790/robot.") from error
        except (OSError, EOFError, WebSocketException) as error:
            self._record(Record("unreachable", {"reason": str(error) or "no answer"}), time.time())
        else:
            if refusal := _REFUSALS.get(await self._converse(socket)):
                raise BadInput(refusal)

    async def _converse(self, socket: ClientConnection) -> int:
        """Returns the close code."""
        link = self._link = Link(socket)
        try:
            self._step(partial(self._core.greet, self._robot_id, self._token))
            with suppress(ConnectionClosed):
                await together(link.write(), self._read(socket))
        finally:
            self.drop_link()
            code = link.closed_with or socket.close_code or 1006
            self._record(Record("disconnected", {"code": int(code)}), time.time())
        return code

    async def _read(self, socket: ClientConnection) -> None:
        while True:
            data = await socket.recv()
            is_command = isinstance(data, str) and '"seq"' in data
            if is_command and self._dice.random() < self._faults.drop_link:
                self._receive_and_drop(data)
            else:
                self._step(partial(self._core.receive, data))

    def _receive_and_drop(self, data: str | bytes) -> None:
        link, moment = self._link, self._dice.choice(("before", "during", "after"))
        if moment != "before":
            self._step(partial(self._core.receive, data))
        if moment != "after":
            self.drop_link()
        elif link:
            asyncio.get_running_loop().call_later(self._dice.uniform(0, self._faults.late_s), link.cut)

    def _step(self, event: Callable[[float], list[Output]]) -> None:
        at = time.time()
        outputs = event(time.monotonic())
        for output in outputs:
            if not self._link or isinstance(output, Record):
                continue
            if isinstance(output, dict):
                self._link.send(output, self._faults, self._dice)
            else:
                self._link.send_raw(output)
        self._follow_core()
        # Last, because a watcher may call back in.
        for output in outputs:
            if isinstance(output, Record):
                self._record(output, at)

    def _follow_core(self) -> None:
        self._was_welcomed |= self._core.linked
        for flag, holds in ((self.connected, self._core.linked), (self._awake, self._core.body.state != "deep-sleep")):
            if holds:
                flag.set()
            else:
                flag.clear()
        if self._timer:
            self._timer.cancel()
        if (deadline := self._core.deadline) is not None:
            wait = deadline - time.monotonic()
            self._timer = asyncio.get_running_loop().call_later(wait, self._step, self._core.advance)

    def _record(self, record: Record, at: float) -> None:
        entry = {"at": at, "what": record.what, **record.details}
        self.records.append(entry)
        if self._on_record:
            self._on_record(entry)


def _check_settings(robot_id: str, token: str, servos: int, pace: float) -> None:
    if servos not in (8, 12):
        raise BadInput(f"No Ainekio has {servos} servos. Choose 8 or 12.")
    if not 0 < pace < math.inf:
        raise BadInput("The pace must be above 0. Give 1 for the robot's own speed.")
    try:
        check({"t": "hello", "ver": 1, "fw": "any", "id": robot_id, "auth": token}, later=False)
    except Malformed:
        raise BadInput("The id takes 1 to 64 characters and the token 1 to 128. Check both.") from None
