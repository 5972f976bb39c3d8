"""One client's session: its requests, carried out on a call."""

from collections.abc import Callable

from indwell.audio import HEARING_RATE, MAX_UTTERANCE_S, Sound, from_pcm
from indwell.conversation import events
from indwell.conversation.call import Call
from indwell.conversation.history import Entry, new_id
from indwell.conversation.prompt import checked_message, checked_scene
from indwell.conversation.service import Conversation
from indwell.conversation.turn import hear_recording
from indwell.errors import BadInput, IndwellError
from indwell.server.realtime import requests
from indwell.server.realtime.wire import Json, Wire, text_item


class RealtimeSession:
    def __init__(self, conversation: Conversation, deliver: Callable[[Json], None], *, extensions: bool) -> None:
        self._conversation = conversation
        self._wire = Wire(deliver, extensions=extensions)
        self._call = Call(
            conversation, self._wire.tell, client_can_pause=extensions, body="page" if extensions else "realtime"
        )
        self._id = new_id("sess")
        self._session = requests.Session()
        self._system_items: list[str] = []
        self._announce("session.created")

    async def close(self) -> None:
        await self._call.close()

    async def receive(self, frame: str | bytes) -> None:
        """A bad request is answered with an error event, and changes nothing."""
        event: Json = {}
        try:
            await self._carry_out(requests.parse(event := requests.read_frame(frame)))
        except IndwellError as error:
            self._wire.error(error, event.get("event_id"))

    async def _carry_out(self, request: requests.Request) -> None:
        call = self._call
        match request:
            case requests.AppendAudio(audio=pcm):
                await call.listener.hear(from_pcm(pcm))
            case requests.UpdateSession(session=changes):
                self._configure(self._session.updated(changes), self._system_items)
                self._announce("session.updated")
            case requests.Command(type="input_audio_buffer.commit"):
                await call.listener.commit()
            case requests.Command(type="input_audio_buffer.clear"):
                call.listener.clear()
                self._wire.send("input_audio_buffer.cleared")
            case requests.Command():
                call.cancel()
            case requests.CreateItem(item=item):
                await self._add(item)
            case requests.NameItem(type="conversation.item.delete", item_id=item_id):
                self._conversation.drop(self._entry(item_id))
                self._wire.send("conversation.item.deleted", item_id=item_id)
            case requests.NameItem(item_id=item_id):
                self._wire.send("conversation.item.retrieved", item=text_item(self._entry(item_id)))
            case requests.TruncateItem(item_id=item_id, audio_end_ms=end_ms):
                call.truncate(item_id, end_ms / 1000)
                self._wire.send("conversation.item.truncated", item_id=item_id, content_index=0, audio_end_ms=end_ms)
            case requests.CreateResponse(response=options):
                self._respond(options or requests.ResponseOptions())

    def _announce(self, kind: str) -> None:
        identity = {"id": self._id, "object": "realtime.session", "model": self._conversation.character.id}
        self._wire.send(kind, session=self._session.model_dump() | identity)

    def _configure(self, session: requests.Session, system_items: list[str]) -> None:
        call, detection = self._call, session.audio.input.turn_detection
        scene = checked_scene("\n\n".join([session.instructions or "", *system_items]))
        self._session, self._system_items = session, system_items
        if scene != call.scene:
            call.scene = scene
            self._conversation.read_ahead(scene)
        call.aloud = "audio" in session.output_modalities
        call.max_tokens = _limit(session.max_output_tokens)
        call.output_rate = session.audio.output.format.hertz
        call.answers_itself = not detection or detection.create_response is not False
        call.allows_interruption = not detection or detection.interrupt_response is not False
        call.listener.configure(session.audio.input.format.hertz, automatic=detection is not None)

    async def _add(self, item: requests.Item) -> None:
        entry = Entry(item.role, item.text, item.id or new_id("item"))
        if pcm := b"".join(part.audio for part in item.content):
            sound = Sound(from_pcm(pcm), self._session.audio.input.format.hertz)
            if sound.seconds > MAX_UTTERANCE_S or item.role != "user":
                raise BadInput(f"Audio must be the user's, and at most {MAX_UTTERANCE_S // 60} minutes long.")
            heard = await hear_recording(self._conversation, Sound(sound.at(HEARING_RATE), HEARING_RATE))
            entry.text = checked_message(f"{entry.text} {heard.text}")
            self._call.add(entry)
            self._wire.heard(events.Heard(entry, heard.language, sound.seconds))
            return
        entry.text = checked_message(entry.text)
        if item.role == "system":
            self._configure(self._session, [*self._system_items, entry.text])
        else:
            self._call.add(entry)
        self._wire.added(text_item(entry))

    def _entry(self, item_id: str) -> Entry:
        for entry in self._conversation.history.entries:
            if entry.id == item_id:
                return entry
        raise BadInput("The conversation has no item with that id.", code="conversation_item_not_found")

    def _respond(self, options: requests.ResponseOptions) -> None:
        earlier = [
            Entry(item.role, checked_message(item.text)) for item in options.input or () if item.role != "system"
        ]
        scene = self._call.scene if options.instructions is None else options.instructions
        orders = [item.text for item in options.input or () if item.role == "system"]
        self._wire.metadata = options.metadata
        try:
            self._call.respond(
                checked_scene("\n\n".join([scene, *orders])),
                aloud=None if options.output_modalities is None else "audio" in options.output_modalities,
                max_tokens=_limit(options.max_output_tokens),
                earlier=None if options.input is None else earlier,
                kept=options.conversation != "none",
            )
        finally:
            self._wire.metadata = None


def _limit(max_tokens: int | str | None) -> int | None:
    return max_tokens if isinstance(max_tokens, int) else None
