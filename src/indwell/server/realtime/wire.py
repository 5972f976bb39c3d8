"""A call's events as the dialect's. No I/O."""

from base64 import b64encode
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from indwell.audio import to_pcm
from indwell.conversation import events
from indwell.conversation.history import Entry, new_id
from indwell.errors import IndwellError
from indwell.server.problems import describe

Json = dict[str, Any]
_STATUS: dict[events.Outcome, tuple[str, str | None]] = {
    "completed": ("completed", None),
    "out_of_tokens": ("incomplete", "max_output_tokens"),
    "turn_detected": ("cancelled", "turn_detected"),
    "client_cancelled": ("cancelled", "client_cancelled"),
    "failed": ("failed", None),
}


def _ms(seconds: float) -> int:
    return round(1000 * seconds)


def timeline(visemes: list[tuple[str, float]]) -> list[Json]:
    return [{"at_ms": _ms(at_s), "viseme": viseme} for viseme, at_s in visemes]


def memories(used: dict[str, str]) -> list[dict[str, str]]:
    return [{"key": key, "text": text} for key, text in used.items()]


def _item(item_id: str, role: str, status: str, *content: Json) -> Json:
    return {
        "id": item_id,
        "object": "realtime.item",
        "type": "message",
        "role": role,
        "status": status,
        "content": content,
    }


def item_of(entry: Entry) -> Json:
    """An image is not sent back."""
    if use := entry.tool:
        facts = {"id": entry.id, "object": "realtime.item", "status": "completed", "call_id": use.id}
        if entry.role == "assistant":
            return facts | {"type": "function_call", "name": use.name, "arguments": use.arguments}
        return facts | {"type": "function_call_output", "output": use.output}
    text = {"type": "output_text" if entry.role == "assistant" else "input_text", "text": entry.text}
    pictured = entry.image or (entry.role == "user" and not entry.text)
    content = [text] * bool(entry.text or not pictured) + [{"type": "input_image"}] * bool(pictured)
    return _item(entry.id, entry.role, "completed", *content)


@dataclass
class _Response:
    conversation_id: str | None
    """None if it is out of band."""
    metadata: dict[str, str] | None = None
    item_id: str = ""
    """Of its message, if it has one."""
    aloud: bool = False
    calls: list[Json] = field(default_factory=list)
    id: str = field(default_factory=lambda: new_id("resp"))
    text: str = ""

    @property
    def position(self) -> Json:
        return {"response_id": self.id, "item_id": self.item_id, "output_index": 0, "content_index": 0}

    def content(self, prefix: str = "") -> Json:
        return (
            {"type": f"{prefix}audio", "transcript": self.text}
            if self.aloud
            else {"type": f"{prefix}text", "text": self.text}
        )

    def described(self, status: str, **rest: Any) -> Json:
        facts = {"output_modalities": ["audio" if self.aloud else "text"], "metadata": self.metadata, "output": []}
        return {
            "id": self.id,
            "object": "realtime.response",
            "status": status,
            "conversation_id": self.conversation_id,
            **facts,
            **rest,
        }


class Wire:
    def __init__(self, deliver: Callable[[Json], None], *, extensions: bool) -> None:
        """The `indwell.*` events are sent only to a client that asks for `extensions`: strict ones reject them."""
        self._deliver = deliver
        self._extensions = extensions
        self._conversation_id = new_id("conv")
        self._response: _Response | None = None
        self._next: _Response | None = None

    @property
    def response_id(self) -> str | None:
        return self._response.id if self._response else None

    def expect(self, metadata: dict[str, str] | None, *, kept: bool) -> None:
        """The response that starts next is one that the client asked for."""
        self._next = _Response(self._conversation_id if kept else None, metadata)

    def nothing(self) -> None:
        self._done(self._open(), "completed")

    def send(self, kind: str, **fields: Any) -> None:
        if self._extensions or not kind.startswith("indwell."):
            self._deliver({"type": kind, "event_id": new_id("event"), **fields})

    def error(self, error: IndwellError, caused_by: object = None) -> None:
        self.send(
            "error", error=describe(error) | {"event_id": caused_by[:512] if isinstance(caused_by, str) else None}
        )

    def added(self, entry: Entry) -> None:
        self.send("conversation.item.added", item=(item := item_of(entry)))
        self.send("conversation.item.done", item=item)

    def tell(self, event: events.Event) -> None:
        match event:
            case events.SpeechStarted(item_id, at_s):
                self.send("input_audio_buffer.speech_started", item_id=item_id, audio_start_ms=_ms(at_s))
            case events.SpeechStopped(item_id, at_s):
                self.send("input_audio_buffer.speech_stopped", item_id=item_id, audio_end_ms=_ms(at_s))
            case events.HeardSoFar(item_id, text):
                self.send("indwell.transcript.partial", item_id=item_id, text=text)
            case events.Heard():
                self.send("input_audio_buffer.committed", item_id=event.entry.id)
                self.heard(event)
            case events.HeardNothing():
                self.send("input_audio_buffer.cleared")
            case events.ReplyStarted(item_id, aloud):
                self._start(self._open(item_id, aloud=aloud))
            case events.ReplyPaused(paused):
                self.send("indwell.playback.pause" if paused else "indwell.playback.resume")
            case events.ReplyKept(entry):
                self.send("indwell.text.kept", item_id=entry.id, text=entry.text)
            case events.ToolCalled(entry) if self._response:
                self._call(self._response, entry)
            case events.ToolCalled(entry):
                self._call(alone := self._open(), entry)
                self._done(alone, "completed", output=alone.calls)
            case events.ReplyEnded() if self._response:
                self._end(self._response, event)
            case events.Hushed():
                self.send("indwell.stopped")
            case events.CharacterChanged():
                self.send("indwell.character")
            case events.Attention(awake):
                self.send("indwell.attention", awake=awake)
            case events.Fault(error):
                self.error(error)
            case _ if self._response:
                self._stream(self._response, event)

    def heard(self, heard: events.Heard) -> None:
        item = _item(heard.entry.id, "user", "completed", {"type": "input_audio", "transcript": heard.entry.text})
        self.send("conversation.item.added", item=item)
        self.send(
            "conversation.item.input_audio_transcription.completed",
            item_id=heard.entry.id,
            content_index=0,
            transcript=heard.entry.text,
            language=heard.language or None,
            usage={"type": "duration", "seconds": round(heard.seconds, 2)},
        )
        self.send("conversation.item.done", item=item)

    def _open(self, item_id: str = "", *, aloud: bool = False) -> _Response:
        response = replace(self._next or _Response(self._conversation_id), item_id=item_id, aloud=aloud)
        self._response, self._next = response, None
        self.send("response.created", response=response.described("in_progress"))
        return response

    def _done(self, response: _Response, status: str, **rest: Any) -> None:
        self._response = None
        self.send("response.done", response=response.described(status, **rest))

    def _call(self, response: _Response, entry: Entry) -> None:
        item = item_of(entry)
        place = {"response_id": response.id, "output_index": len(response.calls) + bool(response.item_id)}
        named = {**place, "item_id": entry.id, "call_id": item["call_id"]}
        response.calls.append(item)
        self.send("response.output_item.added", **place, item=item | {"status": "in_progress", "arguments": ""})
        self.send("response.function_call_arguments.delta", **named, delta=item["arguments"])
        self.send("response.function_call_arguments.done", **named, name=item["name"], arguments=item["arguments"])
        self.send("response.output_item.done", **place, item=item)

    def _start(self, response: _Response) -> None:
        item = _item(response.item_id, "assistant", "in_progress")
        self.send("response.output_item.added", response_id=response.id, output_index=0, item=item)
        self.send("response.content_part.added", **response.position, part=response.content())

    def _stream(self, response: _Response, event: events.Event) -> None:
        ids = {"response_id": response.id, "item_id": response.item_id}
        match event:
            case events.ReplyAudio(samples):
                self.send("response.output_audio.delta", **response.position, delta=b64encode(to_pcm(samples)).decode())
            case events.ReplyWords(said):
                response.text += said
                self.send("response.output_audio_transcript.delta", **response.position, delta=said)
            case events.ReplyText(shown):
                self.send("indwell.text.delta", **ids, delta=shown)
                if not response.aloud:
                    response.text += shown
                    self.send("response.output_text.delta", **response.position, delta=shown)
            case events.ReplyVisemes(visemes):
                self.send("indwell.visemes", **ids, visemes=timeline(visemes))
            case events.ReplyEmotion(name, at_s):
                self.send("indwell.emotion", **ids, emotion=name, at_ms=_ms(at_s))
            case events.ReplyMemories(used):
                self.send("indwell.memories", **ids, memories=memories(used))
            case events.ReplyLatency(stages_s):
                stages = [{"name": name, "ms": _ms(seconds)} for name, seconds in stages_s.items()]
                self.send("indwell.latency", **ids, total_ms=_ms(sum(stages_s.values())), stages=stages)

    def _end(self, response: _Response, ended: events.ReplyEnded) -> None:
        if response.aloud:
            self.send("response.output_audio.done", **response.position)
            self.send("response.output_audio_transcript.done", **response.position, transcript=response.text)
        else:
            self.send("response.output_text.done", **response.position, text=response.text)
        status, reason = _STATUS[ended.outcome]
        whole = status == "completed"
        item = _item(response.item_id, "assistant", "completed" if whole else "incomplete", response.content("output_"))
        details = {"type": status, "reason": reason, "error": describe(ended.failure) if ended.failure else None}
        self.send("response.content_part.done", **response.position, part=response.content())
        self.send("response.output_item.done", response_id=response.id, output_index=0, item=item)
        self._done(response, status, status_details=None if whole else details, output=[item, *response.calls])
