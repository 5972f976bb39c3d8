"""One profile's conversation, which every door shares."""

import asyncio
import random
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Protocol

from indwell.bodies.body import Body
from indwell.bodies.words import Phrasebook
from indwell.conversation import events
from indwell.conversation.announcer import Announcer
from indwell.conversation.cast import Cast, Part
from indwell.conversation.deeds import Deeds
from indwell.conversation.doors import Door, Spoken
from indwell.conversation.faculties import Faculties
from indwell.conversation.history import Entry, History
from indwell.conversation.judge import UNFINISHED_WAIT_S, wait_for_more, without_final_mark
from indwell.conversation.looking import Looking
from indwell.conversation.prompt import Prompt
from indwell.conversation.recollection import Recollection
from indwell.conversation.reply import Reply
from indwell.conversation.toolbelt import Toolbelt
from indwell.conversation.writing import Writing
from indwell.errors import IndwellError, ModelFailed
from indwell.hearing.transcript import Transcript
from indwell.languages import Language, shipped_languages
from indwell.memory.library import Changes
from indwell.packs import Character
from indwell.speaking.voice import Voice
from indwell.tasks import Tasks


class Attendee(Protocol):
    """A live call, as the conversation sees it."""

    door: Door

    @property
    def busy(self) -> bool: ...
    def hush(self) -> None: ...
    def recast(self) -> None: ...
    def greet(self, greeting: Reply) -> bool:
        """Whether it took it upon itself to play it."""

    @property
    def audible_since(self) -> float | None:
        """When it was last spoken through, or opened. None unless it plays what it is sent."""

    async def play(self, reply: Reply) -> events.Outcome:
        """At once. Cancelling this stops it."""


class Conversation:
    def __init__(self, cast: Cast, faculties: Faculties, recollection: Recollection, profile: str = "") -> None:
        """Without a `profile`, it reaches no body."""
        self.ears = faculties.ears
        self.wake = faculties.wake
        self.own_voice = faculties.own_voice
        self.history = History()
        self.recollection = recollection
        self.calls: list[Attendee] = []
        self.watchers: set[Callable[[Door, events.Event], None]] = set()
        """Told all that any call is told, with audio at the speaking rate."""
        self.announcer = Announcer(self)
        self._profile = profile
        self._clock = asyncio.get_running_loop().time
        self._stirred_at = float("-inf")
        self._scene = ""
        """The one that the model has read last."""
        self._cast = cast
        self._tongue = cast.home.code
        """The language that the user last spoke."""
        self._faculties = faculties
        self.tasks = Tasks()
        self._deeds: Deeds | None = None
        if faculties.embodiment:
            self._deeds = Deeds(faculties.embodiment, profile, lambda: self.character.name, cast.home.code, self.report)

    @property
    def character(self) -> Character:
        return self._part().character

    @property
    def language(self) -> Language:
        return self._part().language

    @property
    def bodies(self) -> list[Body]:
        return self._deeds.bodies if self._deeds else []

    @property
    def scene_budget(self) -> int:
        """How many characters of a client's rules the model can make use of."""
        style = self._faculties.model.style
        return style.history_bytes // (8 if style.falls_into_ruts else 3)

    @property
    def moving(self) -> bool:
        return any(body.moving for body in self.bodies)

    @property
    def quiet_s(self) -> float:
        """How long ago anyone spoke or wrote."""
        busy = self._faculties.floor.locked() or any(call.busy for call in self.calls)
        return 0 if busy else self._clock() - self._stirred_at

    def stir(self) -> None:
        self._stirred_at = self._clock()

    async def aclose(self) -> None:
        await self.tasks.close()
        if self._deeds:
            await self._deeds.close()

    async def resume(self, recollection: Recollection, cast: Cast | None = None) -> None:
        """Go on from where this memory left off. Nothing of the conversation until now is carried over."""
        entries = await recollection.resume()
        if cast:
            self.hush()
        self.recollection, self.history = recollection, History(entries)
        if cast:
            self.recast(cast)
        self._tongue = self._cast.home.code
        for entry in entries:
            self._follow_language(entry)
        self.history.trim(self._prompt(self._part()).history_bytes)
        self._begin()

    def recast(self, cast: Cast) -> None:
        """The same conversation goes on with an edited character."""
        self._cast = cast
        for call in self.calls:
            call.recast()
        for watcher in [] if self.calls else list(self.watchers):
            watcher(Door("engine"), events.CharacterChanged())
        self.read_ahead()

    async def start_afresh(self, *, story: bool = False) -> None:
        await self.recollection.start_afresh(story=story)
        self.history, self._tongue = History(), self._cast.home.code
        self._begin()

    def hush(self) -> None:
        self.announcer.hush()
        for call in self.calls:
            call.hush()

    def add(self, entry: Entry) -> None:
        self.stir()
        if entry.role == "user":
            self.overhear(entry.text, entry.id, entry.body, whole=True, spoken=entry.spoken)
        self._follow_language(entry)
        self.history.add(entry)
        if entry.text:
            self.recollection.save(entry, self.recollection.journal)

    def overhear(self, text: str, message_id: str, door: str, *, whole: bool, spoken: Spoken | None) -> None:
        """A stop word acts at once, without waiting for its turn to end."""
        if self._deeds and text:
            self._deeds.hear(text, message_id, door, whole=whole, over_reply=bool(spoken and spoken.over_reply))

    def report(self, text: str, *, literal: bool = False) -> Reply:
        """News of a body, or an announcement. The history keeps it, whether or not it is played."""
        reply = self.phrase(text)
        reply.entry.text, reply.entry.by_engine, reply.entry.literal = text, True, literal
        (self.history.add if literal else self.add)(reply.entry)
        return reply

    def drop(self, entry: Entry) -> None:
        """Clients do this to keep a prompt short, so it does not forget."""
        self.history.remove(entry)
        entry.dropped = True
        if not entry.literal:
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

    def voice_of(self, reply: Reply) -> Voice:
        return self._faculties.voice_for(reply.part.character.voice, reply.part.code)

    def read_ahead(self, scene: str | None = None) -> asyncio.Task[None]:
        """Have the model read what is known of the next turn, in time that nothing else wants."""
        self._scene = self._scene if scene is None else scene

        async def read() -> None:
            async with self._faculties.floor:
                self.history.trim((prompt := self._prompt(self._part())).history_bytes)
            with suppress(ModelFailed):  # The turn that needs the model will report it.
                await self._faculties.model.prefill(prompt.messages(self._scene, self.history.in_prompt, ""))

        self._faculties.stop_reading_ahead()
        self._faculties.reading_ahead = self.tasks.start(read())
        return self._faculties.reading_ahead

    async def judge(self, scene: str, heard: Transcript) -> float:
        """Seconds of silence after which these words are a whole turn."""
        self._faculties.stop_reading_ahead()
        pieces = None
        if not (self._deeds and self._deeds.read(heard.text)):  # A model takes most bare commands for unfinished.
            prompt = self._prompt(self._part(heard.text))
            messages = prompt.messages(scene, self.history.in_prompt, without_final_mark(heard.text))
            with suppress(ModelFailed, TimeoutError):
                pieces = await asyncio.wait_for(self._faculties.model.next_pieces(messages), UNFINISHED_WAIT_S)
        return self._faculties.patience * wait_for_more(heard, pieces, self.language_of(heard))

    def draft(
        self,
        scene: str,
        heard: str | None = None,
        earlier: Sequence[Entry] | None = None,
        max_tokens: int | None = None,
        *,
        obeys: bool = True,
        toolbelt: Toolbelt | None = None,
    ) -> Reply:
        """Start a reply that leaves no trace, and does nothing, unless it is accepted.

        It answers `heard`, or else the history as it stands. `earlier` takes the history's place.
        """
        entries = self.history.in_prompt if earlier is None else earlier
        faculties, toolbelt = self._faculties, toolbelt or Toolbelt()
        opens = obeys and heard is None and earlier is None and not toolbelt.required
        if opens and len(entries) == 1 and entries[0].greets:
            return self.phrase(entries[0].text)  # Asked to speak first, it has its opening ready.
        last_words = heard or next(
            (entry.text for entry in reversed(entries) if entry.role == "user" and entry.text), ""
        )
        reply = Reply(part := self._part(last_words), last_words, entries)
        deeds = self._deeds if self._has_body else None
        looking = Looking(faculties.sight, self._profile, reply, toolbelt.camera) if faculties.sight else None
        shared = (faculties, self.recollection, deeds, self.tasks)
        writing = Writing(reply, self._prompt(part), scene, *shared, max_tokens, toolbelt, looking)
        reply.writer = self.tasks.start(writing.respond(entries, heard, obeys=obeys, stored=earlier is None))
        reply.writer.add_done_callback(lambda _: reply.script.finish())
        return reply

    def accept(self, reply: Reply, scene: str, door: Door) -> None:
        if not reply.writer:
            return
        # A reply stays with the conversation that it began in, even if that has ended before the reply does.
        recollection, journal = self.recollection, self.recollection.journal
        reply.accept([entry for entry in self.history.entries if not entry.tool], door)
        if deeds := self._deeds:
            if deeds.untold and not reply.script.shown:
                reply.preface(deeds.untold)
                deeds.untold = ""
            reply.writer.add_done_callback(lambda _: deeds.express(reply.emotion()))
        self.history.add(reply.entry)
        reply.on_settled(lambda: recollection.save(reply.entry, journal, dropped=reply.entry.dropped))
        reply.writer.add_done_callback(lambda writer: writer.cancelled() or self.read_ahead(scene))

    def phrase(self, text: str) -> Reply:
        """In the voice of the language that it is written in."""
        return Reply(self._part(text)).say(text)

    def greeting(self) -> Reply | None:
        greetings = self.character.greetings
        return self.phrase(random.choice(greetings)) if greetings else None

    def hello(self) -> Reply:
        return self.greeting() or self.phrase(self.language.phrases.hello.format(name=self.character.name))

    def _begin(self) -> None:
        if not self.history.entries and (greeting := self.greeting()):
            greeting.entry.text, greeting.entry.greets = greeting.script.shown, True
            self.add(greeting.entry)
            any(call.greet(greeting) for call in reversed(self.calls))
        self.read_ahead()

    def _follow_language(self, entry: Entry) -> None:
        if entry.role == "user":
            self._tongue = self._cast.language_of(entry.text, self._tongue)
        entry.language = entry.language or self._tongue

    def _part(self, text: str = "") -> Part:
        """As it answers this text."""
        return self._cast.part(self._cast.language_of(text, self._tongue), self.recollection.name)

    def _prompt(self, part: Part) -> Prompt:
        rule = Phrasebook(part.language.code).phrases.rule if self._has_body else ""
        return Prompt(part, self._faculties.model.style, self.recollection, rule)

    @property
    def _has_body(self) -> bool:
        return bool(self._deeds and self._deeds.bodies)
