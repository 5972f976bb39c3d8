"""One robot's connection, from its welcome to its end."""

import asyncio
import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from websockets.asyncio.server import ServerConnection, broadcast
from websockets.exceptions import ConnectionClosed
from websockets.protocol import State

from indwell.bodies.ainekio import frames, messages
from indwell.bodies.ainekio.ledger import Ledger, News
from indwell.bodies.ainekio.messages import Message
from indwell.outcomes import Outcome
from indwell.tasks import Signal

PING_S = 1
SILENCE_S = 4
START_WITHIN_MS = 995
MAX_MESSAGES_PER_S = 5000
MAX_UNSENT_BYTES = 256 * 1024
DEADLINES = "command_deadline_v1"


@dataclass(eq=False)
class Sent:
    """A command on the wire."""

    seq: int
    reference: str
    acknowledged: bool = False
    outcome: Outcome | None = None
    reply: Message = field(default_factory=dict)
    """The body's last word on it."""
    changed: Signal = field(default_factory=Signal)
    on_evidence: Callable[[Outcome], None] | None = None

    async def accepted(self) -> bool:
        while not (self.acknowledged or self.outcome):
            await self.changed.wait()
        return self.acknowledged

    async def ended(self) -> Outcome:
        while not self.outcome:
            await self.changed.wait()
        return self.outcome


class Link:
    def __init__(self, connection: ServerConnection, hello: Message, instance: str, epoch: int) -> None:
        self.hello = hello
        self.epoch = epoch
        self.dropped = 0
        """Messages that were not valid."""
        self._connection = connection
        self._instance = instance
        self._deadlines = DEADLINES in hello.get("features", ())
        self._later = "model" in hello or bool(set(hello.get("features", ())) - {"motion_plan_v1"})
        self._clock = asyncio.get_running_loop().time
        self._heard_at = self._clock()
        self._body_clock_ms = hello.get("clock_ms", 0) - 1000 * self._heard_at
        """What to add to our clock to get the body's."""
        self._ledger = Ledger()
        self._sent: dict[int, Sent] = {}
        self._received = 0
        self._cut_off = False
        """Whether the battery ended what is open. A body also reports an old cutoff after it has woken."""
        self._ending: asyncio.Future[int | None] = asyncio.Future()

    @property
    def open(self) -> bool:
        return not self._ending.done() and self._connection.state is State.OPEN

    def welcome(self, profile: str) -> None:
        welcome = {"t": "welcome", "ver": 1, "epoch": self.epoch, "profile": profile}
        self.write(json.dumps(welcome | ({DEADLINES: True} if self._deadlines else {})))

    def send(self, command: Message) -> Sent:
        """It is on the wire when this returns. Raises `Malformed` first, since that would end some bodies' link."""
        now, stamped = self._clock(), command | {"seq": 1}
        if self._deadlines:
            stamped["epoch"] = self.epoch
            if command.get("t") != "stop":
                stamped["deadline_ms"] = int(1000 * now + self._body_clock_ms + START_WITHIN_MS)
        messages.check(stamped, later=self._later)
        if not self.open:
            return Sent(0, "", outcome=Outcome("rejected", "not_connected"))
        self._cut_off = False
        seq = stamped["seq"] = self._ledger.number(command, now)
        self.write(json.dumps(stamped, separators=(",", ":")))
        return self._sent.setdefault(seq, Sent(seq, f"{self._instance}/{self.epoch}/{seq}"))

    def write(self, message: str | bytes) -> None:
        broadcast([self._connection], message)  # The library's one way to send without awaiting.

    def end(self, code: int | None) -> None:
        """Whatever is still open is settled now, without waiting for the other side."""
        if not self._ending.done():
            self._ending.set_result(code)
            self._spread(self._ledger.lost(battery_cut_off=self._cut_off))

    async def run(self, on_report: Callable[[Message], None], on_frame: Callable[[frames.Frame], None]) -> int | None:
        """Returns the code to close with."""
        reading = asyncio.create_task(self._read(on_report, on_frame))
        reading.add_done_callback(lambda _: self.end(None))
        try:
            while not (await asyncio.wait([self._ending], timeout=PING_S))[0]:
                self._beat()
        finally:
            self.end(1001)
            reading.cancel()
            with suppress(asyncio.CancelledError):
                await reading
        return self._ending.result()

    def _beat(self) -> None:
        self._received = 0
        self._spread(self._ledger.overdue(self._clock()))
        self._sent = {seq: sent for seq, sent in self._sent.items() if self._ledger.awaits(seq)}
        stuck = self._connection.transport.get_write_buffer_size() > MAX_UNSENT_BYTES
        if stuck or self._clock() - self._heard_at >= SILENCE_S:
            self.end(1001 if self._later else 1011)
        else:
            self.write('{"t":"ping"}')

    async def _read(self, on_report: Callable[[Message], None], on_frame: Callable[[frames.Frame], None]) -> None:
        with suppress(ConnectionClosed):
            async for data in self._connection:
                self._received += 1
                if self._received > MAX_MESSAGES_PER_S:
                    return self.end(1008)
                if isinstance(data, str):
                    self._heard_at = self._clock()
                    self._take(data, on_report)
                elif frame := frames.decode(data, later=True):
                    on_frame(frame)
                else:
                    self.dropped += 1
                if self._received % 20 == 0:
                    await asyncio.sleep(0)  # A backlog is read without waiting, and a stop must not queue behind it.
        return None

    def _take(self, text: str, on_report: Callable[[Message], None]) -> None:
        try:
            message = messages.read(text, later=True)
        except messages.Malformed:
            self.dropped += 1  # Closing would drop the robot in mid-step for the sake of a word we do not know.
            return
        if isinstance(message.get("clock_ms"), int):
            self._body_clock_ms = message["clock_ms"] - 1000 * self._heard_at
        if message["t"] == "ping":
            self.write('{"t":"pong"}')
        elif message["t"] in ("status", "event", "cam_meta"):
            self._cut_off |= message.get("name") == "battery_cutoff"
            on_report(message)
        elif isinstance(message.get("seq"), int):
            self._cut_off &= message["t"] != "ack"
            self._spread(self._ledger.reply(message, self._heard_at), message)

    def _spread(self, news: list[News], reply: Message | None = None) -> None:
        for seq, what in news:
            sent = self._sent[seq]
            sent.reply = reply or {}
            sent.acknowledged |= sent.reply.get("t") in ("done", "cancelled")  # They may overtake the ack.
            if what == "acknowledged":
                sent.acknowledged = True
            elif sent.outcome and sent.on_evidence:
                sent.on_evidence(what)
            else:
                sent.outcome = what
            sent.changed.announce()
