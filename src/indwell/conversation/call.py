"""One client's live connection to the conversation."""

import asyncio
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

import soxr

from indwell.audio import HEARING_RATE, SPEAKING_RATE, Sound
from indwell.bodies.body import Body
from indwell.conversation import events
from indwell.conversation.doors import Door
from indwell.conversation.history import Entry, ToolUse
from indwell.conversation.judge import interrupts
from indwell.conversation.listener import Listener
from indwell.conversation.playback import Playback
from indwell.conversation.reply import Reply
from indwell.conversation.service import Conversation
from indwell.conversation.toolbelt import Toolbelt
from indwell.errors import BadInput, ModelFailed
from indwell.hearing.transcript import Transcript
from indwell.tasks import Tasks

TRUNCATABLE_REPLIES = 8
LULL_POLL_S = 0.1


class Call:
    def __init__(
        self, conversation: Conversation, emit: events.Emit, *, client_can_pause: bool, body: str = ""
    ) -> None:
        self.scene = ""
        self.aloud = True
        self.max_tokens: int | None = None
        self.output_rate = SPEAKING_RATE
        self.toolbelt = Toolbelt()
        self.answers_itself = True
        """Whether a turn that it finds is answered without the client asking."""
        self.allows_interruption = True
        self._conversation = conversation
        self._client = emit
        self.door = Door(body, tell=self._tell)
        self._client_can_pause = client_can_pause
        self._tasks = Tasks()
        self._draft: tuple[Playback, str] | None = None
        """A reply that nobody has heard of yet, with the scene it was written for."""
        self._delivered: deque[Playback] = deque(maxlen=TRUNCATABLE_REPLIES)
        self._paused = False
        self._active_at = asyncio.get_running_loop().time()
        self.ready_made: Reply | None = None
        """What to say in place of an answer, as when the last turn could not be understood."""
        self._marks: dict[str, float] | None = None
        self.listener = Listener(conversation, self, SPEAKING_RATE, self._tell_client, self._tasks)
        conversation.calls.append(self)

    async def close(self) -> None:
        self.door.tell = None
        with suppress(ValueError):
            self._conversation.calls.remove(self)
        self.listener.close()
        self.discard()
        if self._playing:
            self._playing.stop("client_cancelled")
        await self._tasks.close()

    def respond(
        self,
        scene: str | None = None,
        *,
        aloud: bool | None = None,
        max_tokens: int | None = None,
        earlier: Sequence[Entry] | None = None,
        kept: bool = True,
        toolbelt: Toolbelt | None = None,
    ) -> None:
        """Answer the history as it stands, or `earlier` in its place. Only a `kept` reply joins the history."""
        self.check_free()
        scene = self.scene if scene is None else scene
        rate = self.output_rate if (self.aloud if aloud is None else aloud) else None
        unusual = max_tokens or earlier is not None or not kept or toolbelt not in (None, self.toolbelt)
        playback = None if unusual else self._take_draft(scene, rate)
        self.discard()
        if not playback:
            limit, obeys = max_tokens or self.max_tokens, kept and earlier is None
            reply = (obeys and self.ready_made) or self._conversation.draft(
                scene, None, earlier, limit, obeys=obeys, toolbelt=toolbelt or self.toolbelt
            )
            playback = self._playback(reply, rate)
        marks = self._marks or {"asked": asyncio.get_running_loop().time()}
        playback.reply.kept = kept
        if kept:
            self.ready_made = self._marks = None
            self._conversation.accept(playback.reply, scene, self.door)
        self._release(playback, marks)

    def check_free(self) -> None:
        if self._playing:
            message = "A response is in progress. Wait for response.done, or cancel it."
            raise BadInput(message, code="conversation_already_has_active_response")

    async def play(self, reply: Reply) -> events.Outcome:
        playback = self._play_now(reply)
        try:
            await playback.ended.wait()
        finally:
            if playback is self._playing:
                self._stop("client_cancelled")
        assert playback.outcome
        return playback.outcome

    def use_tool(self, use: ToolUse) -> None:
        """For a body, whose moves do not wait for a reply."""
        self._emit(events.ToolCalled(Entry("assistant", "", tool=use)))

    @property
    def withdrawn(self) -> bool:
        """Whether the client cancelled the very response that is now passing a command to a body."""
        return any(each.reply.acting and each.outcome == "client_cancelled" for each in self._delivered)

    @property
    def conversing(self) -> bool:
        """Whether a reply of the conversation's own is being delivered, and not a phrase or out-of-band work."""
        reply = self._playing and self._playing.reply
        return bool(reply and reply.kept and reply.writer and not (reply.acting or reply.entry.by_engine))

    @property
    def busy(self) -> bool:
        return self.replying or self.listener.turns.open

    @property
    def audible_since(self) -> float | None:
        return self._active_at if self.aloud else None

    def hush(self) -> None:
        if self._playing:
            self._stop("client_cancelled")
        self._tell_client(events.Hushed())

    def recast(self) -> None:
        self.discard()
        self.ready_made = None
        self._tell_client(events.CharacterChanged())

    def greet(self, greeting: Reply) -> bool:
        """Other clients and robots speak only when they are spoken to."""
        if self._client_can_pause:
            self._tasks.start(self._announce(lambda: greeting, unless_overtaken=True))
        return self._client_can_pause

    def cancel(self) -> None:
        if not self._playing:
            raise BadInput("There is no response to cancel.", code="response_cancel_not_active")
        self._stop("client_cancelled")

    def truncate(self, item_id: str, played_s: float) -> None:
        playback = next((playback for playback in self._delivered if playback.reply.entry.id == item_id), None)
        if not playback or not playback.rate:
            raise BadInput("That is not the id of a recent spoken reply.", code="conversation_item_not_found")
        if playback is self._playing:
            self._stop("client_cancelled")
        playback.truncate(played_s)
        self._conversation.read_ahead(self.scene)

    def add(self, entry: Entry) -> None:
        entry.body = self.door.name
        self._conversation.add(entry)
        self._active_at = asyncio.get_running_loop().time()
        self._tasks.start(self._report_unsaved())
        self.ready_made = self._marks = None

    @property
    def replying(self) -> bool:
        return self._playing is not None

    @property
    def interruptible(self) -> bool:
        return self._playing is not None and self.allows_interruption

    def is_interrupted_by(self, heard: Transcript) -> bool:
        if not (playing := self._playing):
            return True
        asked = playing.ending and playing.reply.script.said.endswith("?")
        return interrupts(heard, self._conversation.language_of(heard), playing.recent_words, answer_expected=asked)

    def pause(self, paused: bool) -> None:
        if paused == self._paused:
            return
        self._paused = paused
        self.listener.microphone.echo.paused = paused and self._client_can_pause
        self._tell_client(events.ReplyPaused(paused))
        if self._playing and paused:
            self._playing.pause(client_holds=self._client_can_pause)
        elif self._playing:
            self._playing.resume()

    def yield_turn(self) -> None:
        if self.interruptible and self.listener.turns.automatic:
            self._stop("turn_detected")

    async def prepare(self, text: str) -> None:
        self.discard()
        reply = self._conversation.draft(self.scene, text, max_tokens=self.max_tokens, toolbelt=self.toolbelt)
        playback = self._playback(reply, self.output_rate if self.aloud else None)
        self._draft = (playback, self.scene)
        await playback.ready.wait()

    def discard(self) -> None:
        if self._draft:
            self._draft[0].stop("turn_detected")
            self._draft = None

    def answer(self, heard: events.Heard, failure: ModelFailed | None, marks: dict[str, float]) -> None:
        self._tell_client(heard)
        if heard.entry.text:
            self.add(heard.entry)
        else:
            phrases = self._conversation.language.phrases
            self.ready_made = self._conversation.phrase(phrases.failed if failure else phrases.not_understood)
        if failure:
            self._tell_client(events.Fault(failure))
        self._marks = marks
        if self.answers_itself and self.listener.turns.automatic:
            self.yield_turn()
            if playing := self._playing:
                self._tasks.start(self._respond_after(playing))
            else:
                self.respond()

    @property
    def _playing(self) -> Playback | None:
        return self._delivered[-1] if self._delivered and not self._delivered[-1].ended.is_set() else None

    def _playback(self, reply: Reply, rate: int | None) -> Playback:
        return Playback(self._conversation, reply, rate, self._emit, self._tasks, self.door)

    def _release(self, playback: Playback, marks: dict[str, float]) -> None:
        self._delivered.append(playback)
        self.listener.microphone.echo.flush()
        playback.release(marks, paced=self.listener.open)

    def _tell(self, text: str) -> None:
        self._tasks.start(self._announce(partial(self._conversation.report, text)))

    async def _announce(self, reply: Callable[[], Reply], *, unless_overtaken: bool = False) -> None:
        """At the first moment when neither side is speaking."""
        entries = self._conversation.history.entries
        while self.busy:
            await asyncio.sleep(LULL_POLL_S)
        if unless_overtaken and self._conversation.history.entries is not entries:
            return
        self._play_now(reply())

    def _play_now(self, reply: Reply) -> Playback:
        playback = self._playback(reply, self.output_rate if self.aloud else None)
        self._release(playback, {"asked": asyncio.get_running_loop().time()})
        return playback

    async def _report_unsaved(self) -> None:
        if fault := await self._conversation.unsaved():
            self._tell_client(events.Fault(fault))

    async def _respond_after(self, playing: Playback) -> None:
        await playing.ended.wait()
        if not self._playing:
            self.respond()

    def _take_draft(self, scene: str, rate: int | None) -> Playback | None:
        """The draft, if it answers exactly what is now to be answered."""
        if not self._draft or not (entries := self._conversation.history.in_prompt):
            return None
        playback, drafted_for = self._draft
        drafted = (list(playback.reply.follows[-1:]), playback.reply.heard, drafted_for, playback.rate)
        if self.ready_made or drafted != (entries[-2:-1], entries[-1].text, scene, rate):
            return None
        self._draft = None
        return playback

    def _stop(self, outcome: events.Outcome) -> None:
        if self._playing:
            self._playing.stop(outcome)
        self.pause(False)
        for body in self._worn:
            body.stop_swaying()
        if self._client_can_pause or outcome == "turn_detected":
            self.listener.microphone.echo.flush()
        self._conversation.read_ahead(self.scene)

    def _tell_client(self, event: events.Event) -> None:
        self._client(event)
        if self._conversation.watchers and isinstance(event, events.ReplyAudio):
            event = events.ReplyAudio(Sound(event.samples, self.output_rate).at(SPEAKING_RATE))
        for watcher in list(self._conversation.watchers):
            watcher(self.door, event)

    def _emit(self, event: events.Event) -> None:
        if isinstance(event, events.ToolCalled) and event.entry.tool:
            if event.entry.tool.for_body or (self._playing and self._playing.reply.kept):
                self._conversation.history.add(event.entry)
        elif isinstance(event, events.ReplyEnded):
            self._conversation.stir()
        self._tell_client(event)
        if isinstance(event, events.ReplyAudio):
            if self.listener.open:
                self.listener.microphone.echo.play(soxr.resample(event.samples, self.output_rate, HEARING_RATE, "QQ"))
            for body in self._worn:
                body.sway(event.samples, self.output_rate)
        elif isinstance(event, events.ReplyEmotion) and self.conversing:
            for body in self._worn:
                body.express(event.name)

    @property
    def _worn(self) -> list[Body]:
        """A call that is no body's own speaks for them all."""
        return [body for body in self._conversation.bodies if self.door.body in (None, body.id)]
