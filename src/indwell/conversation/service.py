"""One profile's conversation, which every door shares."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from indwell.bodies.words import Answer, Claims, Phrasebook
from indwell.conversation import events
from indwell.conversation.accounts import without_claims
from indwell.conversation.deeds import Deed, Deeds, Stop
from indwell.conversation.doors import Door, Spoken
from indwell.conversation.embodiment import Embodiment
from indwell.conversation.history import Entry, History
from indwell.conversation.judge import UNFINISHED_WAIT_S, wait_for_more, without_final_mark
from indwell.conversation.own_voice import OwnVoice
from indwell.conversation.prompt import Prompt
from indwell.conversation.recollection import Recollection
from indwell.conversation.reply import Reply
from indwell.conversation.ruts import Ruts
from indwell.errors import IndwellError, ModelFailed
from indwell.hearing.ears import Ears
from indwell.hearing.transcript import Transcript
from indwell.languages import Language, shipped_languages
from indwell.memory.library import Changes
from indwell.memory.recall import Recalled
from indwell.models.language_model import LanguageModel
from indwell.packs import Character
from indwell.speaking.voice import Voice
from indwell.tasks import Tasks

MAX_REPLY_TOKENS = 1024
MAX_ENGINE_WORDS = 400


@dataclass
class Faculties:
    """What every profile's conversation shares."""

    model: LanguageModel
    ears: Ears
    voice: Voice
    patience: float = 1
    floor: asyncio.Lock = field(default_factory=asyncio.Lock)
    """Held while a reply is written: the model has one slot, and each reply should know of the one before."""
    reading_ahead: asyncio.Task[None] | None = None
    """One at most: two would evict each other from the slot without end."""
    embodiment: Embodiment | None = None
    own_voice: OwnVoice = field(default_factory=OwnVoice)
    speaking: set[Callable[[], None]] = field(default_factory=set)
    """What silences each live call."""

    def hush(self) -> None:
        for hush in list(self.speaking):
            hush()


class Conversation:
    def __init__(
        self,
        character: Character,
        language: Language,
        faculties: Faculties,
        recollection: Recollection,
        profile: str = "",
    ) -> None:
        self.character = character
        self.language = language
        self.ears = faculties.ears
        self.voice = faculties.voice
        self.history = History()
        self.recollection = recollection
        self._faculties = faculties
        self._model = faculties.model
        self._tasks = Tasks()
        self.own_voice = faculties.own_voice
        self.speaking = faculties.speaking
        self.watchers: set[Callable[[Door, events.Event], None]] = set()
        """Told all that any call is told, with audio at the speaking rate."""
        self._deeds = faculties.embodiment and Deeds(
            faculties.embodiment, profile, character.name, language.code, self.report
        )

    async def close(self) -> None:
        await self._tasks.close()
        if self._deeds:
            await self._deeds.close()

    async def resume(self, recollection: Recollection) -> None:
        """Go on from where this memory left off. Nothing of the conversation until now is carried over."""
        entries = await recollection.resume()
        self.recollection, self.history = recollection, History(entries)
        self.history.trim(self._prompt.history_bytes)
        self.read_ahead()

    async def start_afresh(self, *, story: bool = False) -> None:
        await self.recollection.start_afresh(story=story)
        self.history = History()
        self.read_ahead()

    def add(self, entry: Entry) -> None:
        if entry.role == "user":
            self.overhear(entry.text, entry.id, entry.body, whole=True, spoken=entry.spoken)
        self.history.add(entry)
        self.recollection.save(entry, self.recollection.journal)

    def overhear(self, text: str, message_id: str, door: str, *, whole: bool, spoken: Spoken | None) -> None:
        """A stop word acts at once, without waiting for its turn to end."""
        if self._deeds and text:
            self._deeds.hear(text, message_id, door, whole=whole, over_reply=bool(spoken and spoken.over_reply))

    def report(self, text: str) -> Reply:
        """News of a body. The history keeps it, whether or not it is played."""
        reply = self.phrase(text)
        self.add(Entry("assistant", text, reply.entry.id, about_body=True))
        return reply

    def drop(self, entry: Entry) -> None:
        """Clients do this to keep a prompt short, so it does not forget."""
        self.history.remove(entry)
        self.recollection.save(entry, self.recollection.journal, dropped=True)

    async def unsaved(self) -> IndwellError | None:
        """Wait until what was said is stored, or say why it is not."""
        return await self.recollection.journal.written() if self.recollection.journal else None

    def memory_changed(self, changes: Changes) -> None:
        if changes.pinned is not None and self.recollection.journal:
            self.recollection.pinned = changes.pinned
        if self.history.revise(changes.texts) or changes.pinned is not None:
            self.read_ahead()

    def language_of(self, heard: Transcript) -> Language:
        return shipped_languages().get(heard.language, self.language)

    def read_ahead(self, scene: str = "") -> asyncio.Task[None]:
        """Have the model read what is known of the next turn, in time that nothing else wants."""

        async def read() -> None:
            async with self._faculties.floor:
                self.history.trim(self._prompt.history_bytes)
            with suppress(ModelFailed):  # The turn that needs the model will report it.
                await self._model.prefill(self._prompt.messages(scene, self.history.in_prompt, ""))

        self._stop_reading_ahead()
        self._faculties.reading_ahead = self._tasks.start(read())
        return self._faculties.reading_ahead

    async def judge(self, scene: str, heard: Transcript) -> float:
        """Seconds of silence after which these words are a whole turn."""
        self._stop_reading_ahead()
        pieces = None
        messages = self._prompt.messages(scene, self.history.in_prompt, without_final_mark(heard.text))
        if not (self._deeds and self._deeds.read(heard.text)):  # A model takes most bare commands for unfinished.
            with suppress(ModelFailed, TimeoutError):
                pieces = await asyncio.wait_for(self._model.next_pieces(messages), UNFINISHED_WAIT_S)
        return self._faculties.patience * wait_for_more(heard, pieces, self.language_of(heard))

    def draft(
        self,
        scene: str,
        heard: str | None = None,
        earlier: Sequence[Entry] | None = None,
        max_tokens: int | None = None,
        *,
        obeys: bool = True,
    ) -> Reply:
        """Start a reply that leaves no trace, and does nothing, unless it is accepted.

        It answers `heard`, or else the history as it stands. `earlier` takes the history's place.
        """
        entries, recollection = self.history.in_prompt if earlier is None else earlier, self.recollection
        last_words = next((entry.text for entry in reversed(entries) if entry.role == "user"), "")
        reply = Reply(self.character, self.language, heard or last_words, entries)
        message, before = heard, entries
        if heard is None and entries and entries[-1].role == "user":
            message, before = entries[-1].text, entries[:-1]
        command = recollection.command_in(message) if message and obeys else None

        async def write() -> None:
            recalled, said = Recalled(), [entry for entry in before if entry.role == "user"]
            if message and obeys and (deed := await self._deed(reply, scene, before, message, bool(command))):
                recalled = Recalled(deed.said)
            elif command:
                asked = [entry for entry in (await reply.acceptance())[0] if entry.role == "user"][-2:]
                recalled = await asyncio.shield(self._tasks.start(recollection.obey(command, asked)))
            elif message:
                weighs = self._model.style.weighs_memories
                recalled = await recollection.consult(message, said, stored=earlier is None, for_model=weighs)
            reply.use(recalled.used)
            if recalled.answer:
                await reply.write(_whole(recalled.answer), MAX_ENGINE_WORDS)
            elif message and recalled.used:
                noted = recollection.with_notes(message, recalled, for_model=self._model.style.weighs_memories)
                await self._compose(reply, scene, before, noted, max_tokens)
            else:
                await self._compose(reply, scene, entries, heard, max_tokens)

        reply.writer = self._tasks.start(write())
        reply.writer.add_done_callback(lambda _: reply.script.finish())
        return reply

    def accept(self, reply: Reply, scene: str, door: Door) -> None:
        if not reply.writer:
            return
        # A reply stays with the conversation that it began in, even if that has ended before the reply does.
        recollection, journal = self.recollection, self.recollection.journal
        reply.accept(self.history.entries, door)
        if deeds := self._deeds:
            if deeds.untold and not reply.script.shown:
                reply.preface(deeds.untold)
            deeds.untold = ""
            reply.writer.add_done_callback(lambda _: deeds.express(reply.emotion()))
        self.history.add(reply.entry)
        reply.on_settled(lambda: recollection.save(reply.entry, journal))
        reply.writer.add_done_callback(lambda writer: writer.cancelled() or self.read_ahead(scene))

    def phrase(self, text: str) -> Reply:
        return Reply(self.character, self.language).say(text)

    @property
    def _prompt(self) -> Prompt:
        rule = Phrasebook(self.language.code).phrases.rule if self._has_body else ""
        return Prompt(self.character, self.language, self._model.style, self.recollection, rule)

    @property
    def _has_body(self) -> bool:
        return bool(self._deeds and self._deeds.bodies)

    async def _deed(self, reply: Reply, scene: str, before: Sequence[Entry], message: str, taken: bool) -> Deed | None:
        """What the message leads a body to do. If it is `taken` by memory, only a stop or an answer counts."""
        if not (deeds := self._deeds) or not deeds.bodies:
            return None
        meaning = deeds.read(message)
        if taken and not isinstance(meaning, Stop | Answer):
            return None
        if not meaning and not self.recollection.story:
            meaning = await deeds.interpret(message, partial(self._prompt.messages, scene, before, message))
        if not meaning:
            return None
        history, door = await reply.acceptance()
        if deed := await asyncio.shield(self._tasks.start(deeds.act(meaning, history, door))):
            reply.deed, reply.entry.about_body, history[-1].about_body = deed, True, True
        return deed

    async def _compose(
        self, reply: Reply, scene: str, entries: Sequence[Entry], heard: str | None, max_tokens: int | None
    ) -> None:
        async with self._faculties.floor:
            self._stop_reading_ahead()
            messages, style = self._prompt.messages(scene, entries, heard), self._model.style
            ruts = Ruts(
                f"{self.recollection.phrases.claims} {self.character.persona}", entries, reply.heard, self.language
            )
            limit = min(max_tokens or MAX_REPLY_TOKENS, MAX_REPLY_TOKENS)
            pieces = self._model.reply(messages, limit, ruts.found_in if style.falls_into_ruts else None)
            if self._has_body and not self.recollection.story:
                code = self.language.code
                pieces = without_claims(pieces, Claims(code), Phrasebook(code).phrases.no_claim)
            await reply.write(pieces, style.reply_words)

    def _stop_reading_ahead(self) -> None:
        if self._faculties.reading_ahead:
            self._faculties.reading_ahead.cancel()


async def _whole(text: str) -> AsyncGenerator[str]:
    yield text
