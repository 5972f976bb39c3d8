"""One client's session: its requests, carried out on a call."""

import logging
import re
from collections.abc import Callable

from indwell.audio import from_pcm
from indwell.bodies.reachy import app_tools
from indwell.conversation import events
from indwell.conversation.call import Call
from indwell.conversation.doors import Door
from indwell.conversation.history import Entry, new_id, unanswered
from indwell.conversation.prompt import checked_scene
from indwell.conversation.service import Conversation
from indwell.errors import BadInput, IndwellError
from indwell.server.realtime import items, requests
from indwell.server.realtime.wearer import Wearer
from indwell.server.realtime.wire import Json, Wire, item_of

_ASKS_FOR_GREETING = re.compile(r"\bgreet(ing)?\b|\b(start|open|begin) the conversation\b", re.IGNORECASE)
log = logging.getLogger(__name__)


class RealtimeSession:
    def __init__(
        self,
        conversation: Conversation,
        deliver: Callable[[Json], None],
        wear: Callable[[Call], Wearer],
        *,
        extensions: bool,
    ) -> None:
        self._conversation = conversation
        self._wire = Wire(deliver, extensions=extensions)
        self._call = Call(
            conversation, self._tell, client_can_pause=extensions, body="page" if extensions else "realtime"
        )
        self._wearer = wear(self._call)
        self._id = new_id("sess")
        self._session = requests.Session()
        self._orders: list[Entry] = []
        """Its system items, which belong to the scene."""
        self._opening = True
        self._result_needs_no_answer = False
        self._announce("session.created")

    async def close(self) -> None:
        self._wearer.close()
        await self._call.close()

    async def receive(self, frame: str | bytes) -> None:
        """A bad request is answered with an error event, and changes nothing."""
        event: Json = {}
        try:
            await self._carry_out(requests.parse(event := requests.read_frame(frame)))
        except IndwellError as error:
            self._wire.error(error, event.get("event_id"))
        except Exception:
            log.exception("A Realtime event could not be carried out")
            self._wire.error(IndwellError("Indwell failed on that event. Its log says why."), event.get("event_id"))

    async def _carry_out(self, request: requests.Request) -> None:
        call = self._call
        match request:
            case requests.AppendAudio(audio=pcm):
                self._wearer.hear(samples := from_pcm(pcm))
                await call.listener.hear(samples)
            case requests.UpdateSession(session=changes):
                await self._update(changes)
            case requests.Command(type="input_audio_buffer.commit"):
                await call.listener.commit()
            case requests.Command():
                call.listener.clear()
                self._wire.send("input_audio_buffer.cleared")
            case requests.CancelResponse(response_id=response_id):
                if response_id not in (None, self._wire.response_id):
                    raise BadInput("That response is not in progress.", code="response_cancel_not_active")
                call.cancel()
            case requests.CreateItem(item=item, previous_item_id=previous_id):
                await self._add(item, previous_id)
            case requests.NameItem(type="conversation.item.delete", item_id=item_id):
                self._delete(items.named(self._entries, item_id))
            case requests.NameItem(item_id=item_id):
                self._wire.send("conversation.item.retrieved", item=item_of(items.named(self._entries, item_id)))
            case requests.TruncateItem(item_id=item_id, audio_end_ms=end_ms):
                call.truncate(item_id, end_ms / 1000)
                self._wire.send("conversation.item.truncated", item_id=item_id, content_index=0, audio_end_ms=end_ms)
            case requests.CreateResponse(response=options):
                await self._respond(options or requests.ResponseOptions())

    def _announce(self, kind: str) -> None:
        identity = {"id": self._id, "object": "realtime.session", "model": self._conversation.character.id}
        self._wire.send(kind, session=self._session.model_dump() | identity)

    async def _update(self, changes: Json) -> None:
        self._configure(self._session.updated(changes), self._orders)
        try:
            if "tools" in changes or "tool_choice" in changes:
                await self._wearer.declare(self._session)
        finally:
            self._announce("session.updated")  # A robot that cannot become a body can still talk.

    def _configure(self, session: requests.Session, orders: list[Entry]) -> None:
        call, detection = self._call, session.audio.input.turn_detection
        instructions, is_app = session.instructions or "", app_tools.are_declared(t.name for t in session.tools or ())
        if is_app:
            instructions = app_tools.scene_of(instructions, self._conversation.scene_budget)
        scene = checked_scene("\n\n".join([instructions, *(order.text for order in orders)]))
        toolbelt = self._wearer.toolbelt(session.tools or [], session.tool_choice)
        self._session, self._orders = session, orders
        call.door.packet_s = app_tools.PACKET_S if is_app else Door.packet_s
        if toolbelt != call.toolbelt:
            call.toolbelt = toolbelt
            call.discard()
        if scene != call.scene:
            call.scene = scene
            self._conversation.read_ahead(scene)
        call.aloud = "audio" in session.output_modalities
        call.max_tokens = _limit(session.max_output_tokens)
        call.output_rate = session.audio.output.format.hertz
        call.answers_itself = not detection or detection.create_response is not False
        call.allows_interruption = not detection or detection.interrupt_response is not False
        call.listener.configure(session.audio.input.format.hertz, automatic=detection is not None)

    async def _add(self, item: requests.Item, previous_id: str | None) -> None:
        history = self._conversation.history
        after = None if previous_id in (None, "root") else items.named(self._entries, previous_id or "")
        match item:
            case requests.Message():
                entry = await self._add_message(item)
            case requests.FunctionCall():
                self._wire.added(entry := history.add(items.call_entry(item)))
            case requests.FunctionOutput():
                use = self._wearer.awaited(item.call_id) or items.awaiting(history.entries, item.call_id)
                self._wearer.take_output(use, item.output)
                self._wire.added(entry := history.add(items.output_entry(item, use)))
                self._result_needs_no_answer = use.for_body
            case _:
                raise BadInput("A reference can stand only in a response's input.", code="invalid_event")
        if previous_id and entry in history.entries and (not after or after in history.entries):
            history.place(entry, after)

    async def _add_message(self, item: requests.Message) -> Entry:
        made = await items.message_entry(item, self._conversation, self._session.audio.input.format.hertz)
        is_first, self._opening = self._opening, False
        if isinstance(made, events.Heard):
            self._call.add(made.entry)
            self._wire.heard(made)
            return made.entry
        if item.role == "system":
            self._configure(self._session, [*self._orders, made])
        elif is_first and self._wearer.is_reachy and _ASKS_FOR_GREETING.search(made.text):
            self._call.ready_made = self._conversation.hello()  # The app wrote that, so it is no turn of the user's.
        elif not (made.image and self._wearer.take_still(made.image)):
            self._call.add(made)
        self._wire.added(made)
        return made

    @property
    def _entries(self) -> list[Entry]:
        return [*self._orders, *self._conversation.history.entries]

    def _delete(self, entry: Entry) -> None:
        if entry in self._orders:
            self._configure(self._session, [order for order in self._orders if order is not entry])
        else:
            self._conversation.drop(entry)
        self._wire.send("conversation.item.deleted", item_id=entry.id)

    async def _respond(self, options: requests.ResponseOptions) -> None:
        session, call, kept = self._session, self._call, options.conversation != "none"
        given = await items.entries_for(options.input or (), self._conversation, session.audio.input.format.hertz)
        orders = [entry for entry in given if entry.role == "system" and not entry.tool]
        scene = call.scene if options.instructions is None else options.instructions
        scene = checked_scene("\n\n".join([scene, *(order.text for order in orders)]))
        choice = options.tool_choice or session.tool_choice
        toolbelt = self._wearer.toolbelt((session.tools if options.tools is None else options.tools) or [], choice)
        call.check_free()
        self._wire.expect(options.metadata, kept=kept)
        if kept and options.input is None:
            idle, self._result_needs_no_answer = self._result_needs_no_answer, False
            if idle and not (options.instructions or call.ready_made or self._awaits_answer):
                return self._wire.nothing()  # The engine itself tells what came of a move.
        call.respond(
            scene,
            aloud=None if options.output_modalities is None else "audio" in options.output_modalities,
            max_tokens=_limit(options.max_output_tokens),
            earlier=None if options.input is None else [entry for entry in given if entry not in orders],
            kept=kept,
            toolbelt=toolbelt,
        )
        self._wearer.restrict(options.tools, choice)
        return None

    @property
    def _awaits_answer(self) -> bool:
        return any(entry.role != "assistant" for entry in unanswered(self._conversation.history.in_prompt))

    def _tell(self, event: events.Event) -> None:
        if isinstance(event, events.Heard) and event.entry.text:
            self._wearer.understood()
        elif isinstance(event, events.ReplyEnded):
            self._wearer.restrict(None, None)
        self._wire.tell(event)


def _limit(max_tokens: int | str | None) -> int | None:
    return max_tokens if isinstance(max_tokens, int) else None
