"""Literal speech: words that pass no model and are read as no command, said once nobody is speaking."""

import asyncio
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from indwell.audio import HEARING_RATE
from indwell.bodies.body import Body
from indwell.bodies.speech import Delivery
from indwell.conversation.history import new_id
from indwell.conversation.reply import Reply
from indwell.errors import BadInput, IndwellError
from indwell.speaking.speech import speak

if TYPE_CHECKING:
    from indwell.conversation.service import Attendee, Conversation

State = Literal["waiting", "speaking", "completed", "interrupted", "cancelled", "expired", "failed"]
LULL_S = 1.5
"""A shorter silence is someone drawing breath to answer."""
POLL_S = 0.1
MAX_WAITING = 16
REMEMBERED = 256


@dataclass
class Announcement:
    id: str
    state: State = "waiting"
    fingerprint: int | None = None
    """Of what was asked. None if it was cancelled before it arrived."""
    task: asyncio.Task[None] | None = field(default=None, repr=False)

    @property
    def open(self) -> bool:
        return self.state in ("waiting", "speaking")


class Announcer:
    def __init__(self, conversation: "Conversation") -> None:
        self._conversation = conversation
        self._known: dict[str, Announcement] = {}
        self._open: list[Announcement] = []

    async def say(
        self, text: str, body: str | None = None, *, wait_s: float = 60, kept: bool = True, key: str | None = None
    ) -> Announcement:
        """Returns when it is over. A `key` that was used or cancelled before says nothing again."""
        fingerprint = hash((text, body))
        if not (announcement := self._known.get(key or "")):
            if len(self._open) >= MAX_WAITING:
                raise BadInput(f"{MAX_WAITING} announcements are waiting already. Send fewer.", code="too_many")
            if not self._conversation.phrase(text).script.said.strip():
                raise BadInput("There is nothing in that text that can be said aloud.")
            self._outlet(body)
            self._open.append(
                announcement := self._remember(Announcement(key or new_id("say"), "waiting", fingerprint))
            )
            announcement.task = self._conversation.tasks.start(self._deliver(announcement, text, body, wait_s, kept))
            announcement.task.add_done_callback(lambda _: self._close(announcement))
        elif announcement.fingerprint not in (None, fingerprint):
            raise BadInput(f"The id '{announcement.id}' was used for other words. Choose a new id.", code="conflict")
        if announcement.task:
            await asyncio.wait([announcement.task])
        return announcement

    def cancel(self, key: str) -> Announcement:
        """A cancel that overtakes its request holds all the same, and one that comes late touches nothing else."""
        announcement = self._known.get(key) or self._remember(Announcement(key, "cancelled"))
        if announcement.open and announcement.task:
            announcement.state = "cancelled"
            announcement.task.cancel()
        return announcement

    def hush(self) -> None:
        for announcement in self._open:
            self.cancel(announcement.id)

    async def _deliver(
        self, announcement: Announcement, text: str, body: str | None, wait_s: float, kept: bool
    ) -> None:
        conversation, clock = self._conversation, asyncio.get_running_loop().time
        deadline = clock() + wait_s
        while self._open[0] is not announcement or conversation.quiet_s < LULL_S or conversation.moving:
            if clock() >= deadline:
                announcement.state = "expired"
                return
            await asyncio.sleep(POLL_S)
        try:
            outlet, announcement.state = self._outlet(body), "speaking"
            reply = conversation.report(text, literal=True) if kept else conversation.phrase(text)
            announcement.state = await self._play(outlet, reply)
        except IndwellError:
            announcement.state = "failed"

    async def _play(self, outlet: "Attendee | Body", reply: Reply) -> State:
        if isinstance(outlet, Body):
            return "completed" if (await say_through(outlet, self._conversation, reply)).completed else "interrupted"
        outcome = await outlet.play(reply)
        return outcome if outcome in ("completed", "failed") else "interrupted"

    def _outlet(self, body_id: str | None) -> "Attendee | Body":
        """Unless a body is named, whatever was last spoken through."""
        speakers = {body.id: body for body in self._conversation.bodies if body.connected and body.speaker}
        calls = [call for call in self._conversation.calls if call.audible_since is not None]
        calls = [call for call in calls if body_id in (None, call.door.body)]
        if call := max(calls, key=lambda call: call.audible_since or 0, default=None):
            return speakers.get(call.door.body or "", call)
        if body := next((body for body in speakers.values() if body_id in (None, body.id)), None):
            return body
        where = f"'{body_id[:64]}' has no loudspeaker connected" if body_id else "No loudspeaker is connected"
        raise BadInput(f"{where}. Open the page, connect a robot or run `indwell audio use`.", code="no_speaker")

    def _remember(self, announcement: Announcement) -> Announcement:
        self._known[announcement.id] = announcement
        if len(self._known) > REMEMBERED:
            del self._known[next(key for key, each in self._known.items() if each not in self._open)]
        return announcement

    def _close(self, announcement: Announcement) -> None:
        self._open.remove(announcement)
        if announcement.open:
            announcement.state = "cancelled"


async def say_through(body: Body, conversation: "Conversation", words: str | Reply) -> Delivery:
    """The words as they are, outside the conversation."""
    if not (body.connected and body.speaker):
        raise BadInput(f"{body.entry.name} is not connected, or has no loudspeaker.", code="conflict")
    speech, reply = body.speaker.begin(), conversation.phrase(words) if isinstance(words, str) else words
    conversation.own_voice.delay(speech, speech.delivery)
    try:
        async for piece in speak(reply.script, conversation.voice_of(reply), HEARING_RATE):
            if speech.delivery.done():
                break
            speech.write(piece.samples)
            conversation.own_voice.sounds(reply.script, speech, len(piece.samples) / HEARING_RATE)
        speech.end()
        delivery = await asyncio.shield(speech.delivery)
    except BaseException:
        speech.cancel()
        raise
    if conversation.wake:
        conversation.wake.invite(body.id)
    return delivery
