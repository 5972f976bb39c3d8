"""The robot's loudspeaker. It is deaf while that plays, so speech and movement take turns."""

import asyncio
from collections import deque
from collections.abc import Callable
from contextlib import suppress

from indwell.bodies.ainekio import frames
from indwell.bodies.ainekio.link import Link, Sent
from indwell.bodies.speech import BYTES_PER_S, Delivery, Speech
from indwell.tasks import Signal

LEAD_S = 10 * frames.FRAME_S
"""Of the 25 frames that the body holds. The rest is room for a network that stalls and then catches up."""
DEAF_AFTER_S = 0.85
"""The body's 800 ms, and the time to get its microphone going."""
START_S = 2
FINISH_S = 3
MAX_WAITING = 8


class Loudspeaker:
    def __init__(self, link: Callable[[], Link | None], hearing_again: Callable[[], None]) -> None:
        self.deaf = False
        self._link = link
        self._hearing_again = hearing_again
        self._waiting: deque[Speech] = deque()
        self._playing: Speech | None = None
        self._held = False
        self._changed = Signal()

    def begin(self) -> Speech:
        if len(self._waiting) >= MAX_WAITING:
            _deliver(self._waiting.popleft(), 0, "too_many")
        self._waiting.append(speech := Speech())
        self._changed.announce()
        return speech

    def hush(self) -> None:
        while self._waiting:
            _deliver(self._waiting.popleft(), 0, "stopped")
        if self._playing:
            self._playing.cancel()

    def hold(self, held: bool) -> None:
        """While it is held, what was playing is cut off and the rest waits."""
        self._held = held
        if held and self._playing:
            self._playing.cancel()
        self._changed.announce()

    async def run(self) -> None:
        clock, hears_at = asyncio.get_running_loop().time, 0.0
        try:
            while True:
                if self._waiting and not self._held:
                    self._playing = self._waiting.popleft()
                    if await self._play(self._playing):
                        hears_at = clock() + DEAF_AFTER_S
                    self._playing = None
                elif self.deaf and clock() >= hears_at:
                    self.deaf = False
                    self._hearing_again()
                else:
                    await self._changed.wait(hears_at - clock() if self.deaf else None)
        finally:
            self.hush()
            if self._playing:
                _deliver(self._playing, 0, "not_connected")

    async def _play(self, speech: Speech) -> bool:
        """Returns whether the body was asked to play anything."""
        while not (speech.pcm or speech.ended or speech.cancelled):
            await speech.changed.wait()
        if speech.cancelled or not speech.pcm or not (link := self._link()):
            _deliver(speech, 0, "stopped" if speech.cancelled else "not_connected" if speech.pcm else "fault")
            return False
        self.deaf = True
        start, played_s = link.send({"t": "tts", "op": "start"}), 0.0
        with suppress(TimeoutError):
            if await asyncio.wait_for(start.accepted(), START_S):
                played_s = await _stream(link, start, speech)
        if not start.outcome:
            link.send({"t": "tts", "op": "cancel"})
            with suppress(TimeoutError):
                await asyncio.wait_for(start.ended(), START_S)
        completed = start.outcome and start.outcome.state == "completed"
        _deliver(speech, played_s, "" if completed else start.outcome.reason if start.outcome else "no_reply")
        return True


async def _stream(link: Link, start: Sent, speech: Speech) -> float:
    """Returns how much was played, going by the clock: the body does not say."""
    clock = asyncio.get_running_loop().time
    count, runs_dry_at, closed = 0, clock(), False
    while not (start.outcome or speech.cancelled or (closed and clock() > runs_dry_at + FINISH_S)):
        frame = speech.pcm[count * frames.AUDIO_BYTES : (count + 1) * frames.AUDIO_BYTES]
        if closed or (len(frame) < frames.AUDIO_BYTES and not speech.ended):
            await speech.changed.wait(frames.FRAME_S)
        elif not frame:
            link.send({"t": "tts", "op": "end"})
            closed = True
        elif (early_s := runs_dry_at - LEAD_S - clock()) > 0:
            await asyncio.sleep(early_s + frames.FRAME_S / 2)
        else:
            link.write(frames.encode(frames.SPEAKER, count, bytes(frame).ljust(frames.AUDIO_BYTES, b"\0")))
            count, runs_dry_at = count + 1, max(runs_dry_at, clock()) + frames.FRAME_S
    finished = start.outcome and start.outcome.state == "completed"
    return count * frames.FRAME_S - (0 if finished else max(0, runs_dry_at - clock()))


def _deliver(speech: Speech, played_s: float, reason: str) -> None:
    made_s = len(speech.pcm) / BYTES_PER_S
    speech.delivery.set_result(Delivery(round(made_s, 3), round(min(played_s, made_s), 3), not reason, reason))
