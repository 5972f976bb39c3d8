"""The one conversation that every door shares."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from indwell.conversation.history import Entry, History
from indwell.conversation.judge import UNFINISHED_WAIT_S, wait_for_more, without_final_mark
from indwell.conversation.prompt import Prompt
from indwell.conversation.reply import Reply
from indwell.conversation.ruts import Ruts
from indwell.errors import ModelFailed
from indwell.hearing.ears import Ears
from indwell.hearing.transcript import Transcript
from indwell.languages import Language, shipped_languages
from indwell.models.language_model import LanguageModel
from indwell.packs import Character
from indwell.speaking.voice import Voice
from indwell.tasks import Tasks

MAX_REPLY_TOKENS = 1024


class Conversation:
    def __init__(
        self, character: Character, language: Language, model: LanguageModel, ears: Ears, voice: Voice, patience: float
    ) -> None:
        self.character = character
        self.language = language
        self.ears = ears
        self.voice = voice
        self.history = History()
        self._model = model
        self._patience = patience
        self._prompt = Prompt(character, language, model.style)
        self._floor = asyncio.Lock()
        """Held while a reply is written: the model has one slot, and each reply should know of the one before."""
        self._tasks = Tasks()
        self._reading_ahead: asyncio.Task[None] | None = None

    async def close(self) -> None:
        await self._tasks.close()

    def start_afresh(self) -> None:
        self.history.clear()
        self.read_ahead()

    def language_of(self, heard: Transcript) -> Language:
        return shipped_languages().get(heard.language, self.language)

    def read_ahead(self, scene: str = "") -> asyncio.Task[None]:
        """Have the model read what is known of the next turn, in time that nothing else wants."""

        async def read() -> None:
            async with self._floor:
                self.history.trim(self._model.style.history_bytes)
            with suppress(ModelFailed):  # The turn that needs the model will report it.
                await self._model.prefill(self._prompt.messages(scene, self.history.in_prompt, ""))

        self._stop_reading_ahead()
        self._reading_ahead = self._tasks.start(read())
        return self._reading_ahead

    async def judge(self, scene: str, heard: Transcript) -> float:
        """Seconds of silence after which these words are a whole turn."""
        self._stop_reading_ahead()
        pieces = None
        messages = self._prompt.messages(scene, self.history.in_prompt, without_final_mark(heard.text))
        with suppress(ModelFailed, TimeoutError):
            pieces = await asyncio.wait_for(self._model.next_pieces(messages), UNFINISHED_WAIT_S)
        return self._patience * wait_for_more(heard, pieces, self.language_of(heard))

    def draft(
        self,
        scene: str,
        heard: str | None = None,
        earlier: Sequence[Entry] | None = None,
        max_tokens: int | None = None,
    ) -> Reply:
        """Start a reply that leaves no trace unless it is accepted.

        It answers `heard`, or else the history as it stands. `earlier` takes the history's place.
        """
        entries = self.history.in_prompt if earlier is None else earlier
        last_words = next((entry.text for entry in reversed(entries) if entry.role == "user"), "")
        reply = Reply(self.character, self.language, heard or last_words, entries)

        async def write() -> None:
            async with self._floor:
                self._stop_reading_ahead()
                messages = self._prompt.messages(scene, entries, heard)
                ruts = Ruts(self.character.persona, entries, reply.heard, self.language)
                unwanted = ruts.found_in if self._model.style.falls_into_ruts else None
                pieces = self._model.reply(messages, min(max_tokens or MAX_REPLY_TOKENS, MAX_REPLY_TOKENS), unwanted)
                await reply.write(pieces, self._model.style.reply_words)

        reply.writer = self._tasks.start(write())
        return reply

    def accept(self, reply: Reply, scene: str) -> None:
        if reply.writer:
            self.history.add(reply.entry)
            reply.writer.add_done_callback(lambda writer: writer.cancelled() or self.read_ahead(scene))

    def phrase(self, text: str) -> Reply:
        return Reply(self.character, self.language).say(text)

    def _stop_reading_ahead(self) -> None:
        if self._reading_ahead:
            self._reading_ahead.cancel()
