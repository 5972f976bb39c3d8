"""What the companion has lately said aloud, through any door. One door's microphone can hear another's loudspeaker."""

import asyncio
from collections import deque
from dataclasses import dataclass
from difflib import SequenceMatcher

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


class OwnVoice:
    def __init__(self) -> None:
        self._recent: deque[_Sounding] = deque(maxlen=16)

    def sounds(self, script: Script, door: object, seconds: float) -> None:
        """This much more of it is on its way to a loudspeaker."""
        now = asyncio.get_running_loop().time()
        if not (sounding := next((each for each in self._recent if each.script is script), None)):
            self._recent.append(sounding := _Sounding(script, door, now))
        sounding.until = max(sounding.until, now) + seconds

    def explains(self, heard: str, began_at: float, *, other_than: object = None) -> bool:
        """Whether these words were sounding when they were heard."""
        words = words_of(heard)
        for sounding in self._recent:
            if words and sounding.door is not other_than and began_at < sounding.until + LINGERS_S:
                shared = SequenceMatcher(None, words, words_of(sounding.script.said), False).get_matching_blocks()
                # Scattered small words would make any long reply explain any sentence.
                if sum(run.size for run in shared if run.size >= min(2, len(words))) >= ALIKE * len(words):
                    return True
        return False
