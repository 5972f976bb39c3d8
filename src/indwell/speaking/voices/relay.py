"""The voice of one reply: when a voice fails, the next takes up its sentence."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace

from indwell.errors import IndwellError, ModelFailed
from indwell.speaking.voice import SentenceVoice, Voiced
from indwell.speaking.voices.candidates import Candidate
from indwell.speaking.voices.runners import NEEDS_MORE_TEXT, Runner

LOAD_PATIENCE_S = 10
"""After this the next voice speaks, while the slow one goes on loading."""


@dataclass
class Relay:
    language: str
    candidates: list[Candidate]
    """The one that speaks is first. The last is never given up."""
    load: Callable[[Candidate], Awaitable[Runner]]
    report: Callable[[Candidate, IndwellError | None], None]
    _speaking: tuple[Runner, Candidate] | None = field(default=None, init=False)
    _expected: str = field(default="", init=False)

    def expect(self, text: str) -> None:
        if self._speaking and text != self._expected:
            (runner, candidate), self._expected = self._speaking, text
            runner.expect(candidate, self.language, text)

    def begin_sentence(self) -> SentenceVoice:
        say: SentenceVoice | None = None
        candidate, start, said = self.candidates[0], 0, 0

        async def speak(text: str, complete: bool, seconds: float) -> Voiced:
            nonlocal say, candidate, start, said
            while True:
                if said and not say and not any(map(str.isalnum, text[said:])):
                    return replace(NEEDS_MORE_TEXT, done=complete)
                try:
                    if not say:
                        candidate, start = self.candidates[0], said
                        self._speaking = (runner := await self._loaded(candidate)), candidate
                        say = runner.begin_sentence(candidate, self.language)
                    piece = await say(text[start:], complete, seconds)
                    break
                except IndwellError as error:
                    say = None
                    self._pass_on(candidate, error)
            if len(piece.sound.samples):
                self.report(candidate, None)
            word_ends = [(start + end, at) for end, at in piece.word_ends]
            said = word_ends[-1][0] if word_ends else said
            return replace(piece, word_ends=word_ends)

        return speak

    async def _loaded(self, candidate: Candidate) -> Runner:
        try:
            async with asyncio.timeout(LOAD_PATIENCE_S if len(self.candidates) > 1 else None):
                return await self.load(candidate)
        except TimeoutError as error:
            raise ModelFailed("Its engine is slow to start. If that lasts, see the home's logs folder.") from error

    def _pass_on(self, failed: Candidate, error: IndwellError) -> None:
        self.report(failed, error)
        if len(self.candidates) == 1:
            raise ModelFailed(str(error)) from error
        del self.candidates[0]
