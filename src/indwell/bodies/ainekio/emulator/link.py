"""One connection's way out, with the faults applied to it."""

import asyncio
import json
from random import Random

from websockets.asyncio.client import ClientConnection

from indwell.bodies.ainekio.emulator.board import Close
from indwell.bodies.ainekio.emulator.faults import GARBAGE, Faults
from indwell.bodies.ainekio.messages import Message

MAX_WAITING = 1024
CLOSE_TIMEOUT_S = 1


class Link:
    def __init__(self, socket: ClientConnection) -> None:
        self._socket = socket
        self._waiting: asyncio.Queue[str | bytes | Close] = asyncio.Queue(MAX_WAITING)
        self._held_acks: dict[int, str] = {}
        self.closed_with: int | None = None

    async def write(self) -> None:
        while not isinstance(item := await self._waiting.get(), Close):
            await self._socket.send(item)
        await self._socket.close(item.code)

    def cut(self) -> None:
        self._socket.transport.abort()

    def send_raw(self, item: str | bytes | Close) -> None:
        if isinstance(item, Close):
            self.closed_with = item.code
            asyncio.get_running_loop().call_later(CLOSE_TIMEOUT_S, self.cut)
        try:
            self._waiting.put_nowait(item)
        except asyncio.QueueFull:
            # The robot, too, gives up on a gateway that does not read.
            self.cut()

    def send(self, message: Message, faults: Faults, dice: Random) -> None:
        text, seq = json.dumps(message, separators=(",", ":")), message.get("seq")
        if seq is None:
            self.send_raw(text)
            return
        call_later = asyncio.get_running_loop().call_later
        if dice.random() < faults.garbage:
            self.send_raw(dice.choice(GARBAGE))
        if dice.random() < faults.lose:
            return
        if message["t"] == "ack" and dice.random() < faults.reorder:
            self._held_acks[seq] = text
            call_later(faults.late_s, self._release_ack, seq)
            return
        for _ in range(2 if dice.random() < faults.duplicate else 1):
            if dice.random() < faults.late:
                call_later(dice.uniform(0, faults.late_s), self.send_raw, text)
            else:
                self.send_raw(text)
        self._release_ack(seq)

    def _release_ack(self, seq: int) -> None:
        if ack := self._held_acks.pop(seq, None):
            self.send_raw(ack)
