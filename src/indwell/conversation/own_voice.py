"""What the companion has lately said aloud, through any door. One door's microphone can hear another's loudspeaker."""

import asyncio
from collections import deque
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any

from indwell.languages import words_of
from indwell.speaking.script import Script

LINGERS_S = 0.4
"""Buffers and the room."""
ALIKE = 0.8


@dataclass
class _Sounding:
    script: Script
    door: object
    until: float
    played: asyncio.Future[Any] | None

    def end(self, _: object) -> None:
        self.until, self.played = asyncio.get_running_loop().time(), None


class OwnVoice:
    def __init__(self) -> None:
        self._recent: deque[_Sounding] = deque(maxlen=16)
        self._delayed: dict[object, asyncio.Future[Any]] = {}

    def delay(self, door: object, played: asyncio.Future[Any]) -> None:
        """What this door says next may wait, as it does while a body moves. It sounds until it has been `played`."""
        self._delayed = {each: other for each, other in self._delayed.items() if not other.done()} | {door: played}

    def sounds(self, script: Script, door: object, seconds: float) -> None:
        """This much more of it is on its way to a loudspeaker."""
        now = asyncio.get_running_loop().time()
        if not (sounding := next((each for each in self._recent if each.script is script), None)):
            self._recent.append(sounding := _Sounding(script, door, now, self._delayed.pop(door, None)))
            if sounding.played:
                sounding.played.add_done_callback(sounding.end)
        sounding.until = max(sounding.until, now) + seconds

    def explains(self, heard: str, began_at: float, *, other_than: object = None) -> bool:
        """Whether these words were sounding when they were heard."""
        words = words_of(heard)
        for sounding in self._recent:
            audible = sounding.played or began_at < sounding.until + LINGERS_S
            if words and audible and sounding.door is not other_than:
                shared = SequenceMatcher(None, words, words_of(sounding.script.said), False).get_matching_blocks()
                # Scattered small words would make any long reply explain any sentence.
                if sum(run.size for run in shared if run.size >= min(2, len(words))) >= ALIKE * len(words):
                    return True
        return False
