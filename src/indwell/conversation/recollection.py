"""What memory does for a conversation. A guest's has no memory, so it can neither read nor keep any."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date, timedelta

from indwell.conversation.history import Entry, new_id
from indwell.conversation.journal import Journal
from indwell.errors import IndwellError
from indwell.languages import Language
from indwell.memory.commands import Command, command_in
from indwell.memory.distilling import summarise
from indwell.memory.facts import as_sentence
from indwell.memory.lexicon import Lexicon
from indwell.memory.library import Library
from indwell.memory.obeying import obey
from indwell.memory.questions import question_in
from indwell.memory.recall import Asker, Recalled, background, recall, recall_unaided
from indwell.memory.records import Author, Record
from indwell.memory.service import Memory
from indwell.memory.telling import as_notes
from indwell.packs import Character
from indwell.profiles import Person

PATIENCE_S = {True: 30, False: 1}
"""For a busy memory, by whether the turn cannot do without it."""
UNSTORED_MESSAGES = 50


class Recollection:
    def __init__(
        self, memory: Memory | None, person: Person, character: Character, language: Language, *, model_is_local: bool
    ) -> None:
        self.person = person
        self.pinned: list[Record] = []
        self.shows_model = model_is_local or person.trust.memories_to_other_machines
        speakers: dict[Author, str] = {"user": person.name or "user", "assistant": character.name}
        self.journal = Journal(memory, character.id, speakers) if memory else None
        self._lexicon = Lexicon(language.code)
        self.phrases = self._lexicon.words.phrases

    @property
    def name(self) -> str:
        """What a pack's {{user}} stands for. A guest is not the profile's owner."""
        return self.person.name if self.journal and self.shows_model else ""

    @property
    def story(self) -> bool:
        return bool(self.journal and self.journal.story)

    @property
    def known(self) -> str:
        """What always applies, in the user's voice."""
        always = self._described(fully=self.person.mode == "companion") + self.pinned
        return " ".join(as_sentence(record.text) for record in always) if self.shows_model and not self.story else ""

    async def resume(self) -> list[Entry]:
        if not self.journal:
            return []
        self.pinned = await self.journal.memory.peek(Library.pinned)
        entries = await self.journal.resume()
        self._summarise(before=date.today())
        return entries

    async def start_afresh(self, *, story: bool) -> None:
        if self.journal:
            following = replace(self.journal, conversation=new_id("conv"), story=story)
            await following.open()
            self._summarise(before=date.today() + timedelta(1))
            self.journal = following

    def save(self, entry: Entry, journal: Journal | None, *, dropped: bool = False) -> None:
        if journal:
            command = self.command_in(entry.text) if entry.role == "user" else None
            journal.save(
                entry, self.phrases.forget_request if command and command.is_secret else entry.text, dropped=dropped
            )

    def command_in(self, message: str) -> Command | None:
        command = command_in(message, self._lexicon.words)
        return None if self.story and command and not command.is_secret else command

    async def obey(self, command: Command, said: Sequence[Entry]) -> Recalled:
        """`said` ends with the request."""
        *earlier, request = said
        if command.is_secret:
            request.text = self.phrases.forget_request
        if not self.journal:
            return Recalled(self.phrases.not_kept)
        if command.is_secret and not self.person.trust.forget_in_conversation:
            return Recalled(self.phrases.forget_on_page)
        try:
            return await self.journal.memory.run(obey, command, request.key, earlier[-1].key if earlier else "")
        except IndwellError:
            return Recalled(self.phrases.not_saved)

    async def consult(self, message: str, said: Sequence[Entry], *, stored: bool, for_model: bool) -> Recalled:
        """`said` are the user's messages before it. A model that can weigh memories gets them `for_model`."""
        for_model = for_model and self.shows_model
        question = question_in(message, self._lexicon, said[-1].text if said else "")
        if self.story or not (question or (for_model and self.person.mode == "companion")):
            return Recalled()
        unstored = [] if stored and self.journal else [entry.text for entry in said[-UNSTORED_MESSAGES:]]
        at_hand = [Record("turn", text, role="user") for text in [*unstored, message]]
        if not self.journal:
            return recall_unaided(question, at_hand, self._lexicon) if question else Recalled()
        asker, needed = (
            Asker(self.journal.character, self._described(fully=True) + at_hand),
            bool(question and question.sort != "general"),
        )
        memory = self.journal.memory
        try:
            async with asyncio.timeout(PATIENCE_S[needed]):
                found = await memory.run(recall, question, asker) if question else Recalled()
                if for_model and not (needed or found.related) and self.person.mode == "companion":
                    found = await memory.run(background, message)
        except (TimeoutError, IndwellError):
            return Recalled(self.phrases.not_saved if needed else "")
        if for_model and found.related:
            return Recalled(used=found.related)
        return found if found.answer or self.shows_model else Recalled()

    def with_notes(self, message: str, recalled: Recalled, *, for_model: bool) -> str:
        """A small model understands a memory only as something that the user has just said."""
        if for_model:
            return f"{message}\n\n{as_notes(recalled.used, self._lexicon.words)}"
        return " ".join([*(as_sentence(text) for _, text in recalled.used), message])

    def _described(self, *, fully: bool) -> list[Record]:
        if not self.journal:
            return []
        person = self.person
        texts = [self.phrases.my_name.format(name=person.name)] if person.name else []
        texts += [*person.preferences, *(person.values + person.routines if fully else ())]
        return [Record("pinned", text, key=f"profile-{index}", role="user") for index, text in enumerate(texts)]

    def _summarise(self, *, before: date) -> None:
        def report(summarising: asyncio.Future[None]) -> None:
            with suppress(IndwellError):  # The next turn to be saved reports the same fault.
                summarising.result()

        if self.journal and self.person.mode == "companion":
            self.journal.memory.run(summarise, self.journal.conversation, before=before).add_done_callback(report)
