"""One reply, from the model's first token to what stays in the history."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Sequence
from contextlib import aclosing, suppress

from indwell.conversation import cast
from indwell.conversation.deeds import Deed
from indwell.conversation.doors import Door
from indwell.conversation.history import Entry, ToolUse
from indwell.errors import IndwellError, ModelFailed
from indwell.memory.telling import Passage
from indwell.models.language_model import OutOfTokens
from indwell.speaking.emotion import guess_emotion
from indwell.speaking.script import Line, Script
from indwell.speaking.splitter import Part, SentenceEnd, Splitter

MAX_HOLD_S = 1.5
"""Other doors wait for the model meanwhile."""


class Reply:
    def __init__(self, part: cast.Part, heard: str = "", follows: Sequence[Entry] = ()) -> None:
        self.part = part
        self.script = Script()
        self.entry = Entry("assistant", "", language=part.code)
        """Not in the history until the reply is accepted."""
        self.heard = heard
        self.follows = follows
        """The history that it was written for."""
        self.failure: IndwellError | None = None
        self.out_of_tokens = False
        self.first_words_at: float | None = None
        self.wanted = asyncio.Event()
        """Cleared to hold the writing, while the reply may yet be thrown away."""
        self.wanted.set()
        self.writer: asyncio.Task[None] | None = None
        self.deed: Deed | None = None
        self.calls: list[ToolUse] = []
        """Of the client's tools. They are made once all its text has been delivered."""
        self.acting = False
        """Whether its message is just now being passed to a body."""
        self.kept = True
        """Otherwise it is out of band."""
        self.on_waiting: Callable[[], None] = lambda: None
        """Called if it answers a command, and so has no words until it is accepted."""
        self._accepted: asyncio.Future[tuple[Sequence[Entry], Door]] = asyncio.Future()
        self._settled: Callable[[], None] = lambda: None
        self._splitter = Splitter(part.language, part.character.emotions, part.character.name)

    def say(self, phrase: str) -> "Reply":
        """Make this a phrase of the engine's, which the history does not keep."""
        self.script.add([*self._splitter.feed(phrase), *self._splitter.finish()])
        self.script.finish()
        return self

    def preface(self, text: str) -> None:
        """Words of the engine's that come before whatever is written."""
        for part in self._splitter.feed(f"{text} "):
            self._add(part)

    def accept(self, history: Sequence[Entry], door: Door) -> None:
        self.entry.body = door.name
        if not self._accepted.done():
            self._accepted.set_result((history, door))

    async def acceptance(self) -> tuple[Sequence[Entry], Door]:
        """The history up to the message that it answers, and where that came from. A draft never gets past this."""
        self.on_waiting()
        return await self._accepted

    def on_settled(self, callback: Callable[[], None]) -> None:
        """Called when its text is whole, and again whenever it is cut short."""
        self._settled = callback
        if self.script.finished:
            callback()

    def use(self, passages: Sequence[Passage]) -> None:
        self.entry.used = {record.key: text for record, text in passages}

    async def write(self, pieces: AsyncGenerator[str], max_words: int) -> None:
        """Ends with the sentence that passes `max_words`. A failure is kept in `failure`."""
        try:
            try:
                async with aclosing(pieces):
                    rest = await self._take(pieces, max_words)
            except OutOfTokens:
                self.out_of_tokens, rest = True, self._splitter.finish()
            for part in rest:
                self._add(part)
            if not self.script.shown:
                raise ModelFailed("The language model gave an empty reply. Try again.")
        except ModelFailed as error:
            self.failure = error
        finally:
            self.script.finish()
        self._settled()

    def cancel(self) -> None:
        if self.writer:
            self.writer.cancel()
        self.script.finish()

    def keep(self, shown_end: int) -> None:
        """Only this much of the shown text reached the user. A greeting or a report stands, however much was played."""
        self.cancel()
        if self.writer:
            self.entry.text, self.entry.interrupted = self.script.shown[:shown_end], True
            self._settled()

    async def shown(self) -> AsyncIterator[str]:
        sent = 0
        while sent < len(self.script.shown) or not self.script.finished:
            if text := self.script.shown[sent:]:
                sent += len(text)
                yield text
            else:
                await self.script.changed()

    def emotion(self, line: Line | None = None) -> str:
        """The model's own tag, or else a guess from the words: for one line, or the whole reply."""
        tag = line.emotion if line else next((line.emotion for line in self.script.lines if line.emotion), None)
        guess = guess_emotion(self.heard, self.script.shown, self.part.character.emotions, self.part.language)
        return tag or self.script.tag or guess

    async def _take(self, pieces: AsyncGenerator[str], max_words: int) -> list[Part]:
        """Returns the parts that only the end of the text could settle."""
        clock, characters = asyncio.get_running_loop().time, 0
        async for piece in pieces:
            if self.first_words_at is None:
                self.first_words_at = since = clock()
            else:
                characters += len(piece)
                self.script.seconds_per_character = (clock() - since) / (characters + 4)
            for part in self._splitter.feed(piece):
                self._add(part)
                if isinstance(part, SentenceEnd) and len(self.script.said.split()) >= max_words:
                    return []
            await asyncio.sleep(0)  # The voice asks for the cores before the next tokens do.
            if not self.wanted.is_set():
                with suppress(TimeoutError):
                    await asyncio.wait_for(self.wanted.wait(), MAX_HOLD_S)
                self.wanted.set()
                since, characters = clock(), 0
        return self._splitter.finish()

    def _add(self, part: Part) -> None:
        self.script.add([part])
        self.entry.text = self.script.shown
