"""A reply as it is being written: the splitter's parts, collected for those who show and speak it."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from indwell.speaking.splitter import Emotion, Part, SentenceEnd, Text
from indwell.tasks import Signal


@dataclass
class Line:
    """One spoken sentence."""

    text: str = ""
    complete: bool = False
    emotion: str | None = None
    """The tag in force, if the model wrote one."""
    shown_ends: list[int] = field(default_factory=list)
    """For each character of `text`, how much of the shown text leads up to and includes it."""


class Script:
    def __init__(self) -> None:
        self.shown = ""
        self.lines: list[Line] = []
        self.tag: str | None = None
        self.finished = False
        self.seconds_per_character = 0.0
        """How fast the model is writing."""
        self._changed = Signal()

    @property
    def said(self) -> str:
        return " ".join(line.text.strip() for line in self.lines)

    def add(self, parts: Iterable[Part]) -> None:
        for part in parts:
            line = self.lines[-1] if self.lines and not self.lines[-1].complete else None
            match part:
                case Emotion(name):
                    self.tag = name
                case SentenceEnd() if line:
                    line.complete = True
                case Text(shown, spoken):
                    self.shown += shown
                    if spoken and not line:
                        self.lines.append(line := Line(emotion=self.tag))
                    if line:
                        spoken = spoken.lstrip() if line.text.endswith(" ") else spoken
                        line.text += spoken
                        line.shown_ends += [len(self.shown)] * len(spoken)
        self._changed.announce()

    def finish(self) -> None:
        self.add([SentenceEnd()])
        self.finished = True

    async def changed(self) -> None:
        await self._changed.wait()
