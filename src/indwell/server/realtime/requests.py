"""What a client may send. Unknown fields are ignored, because clients send many that only OpenAI uses."""

import json
from base64 import b64decode
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, TypeAdapter, ValidationError, field_serializer
from pydantic_core import from_json

from indwell.audio import HEARING_RATE, SPEAKING_RATE
from indwell.conversation.prompt import checked_scene
from indwell.documents import explain
from indwell.errors import BadInput

MAX_EVENT_BYTES = 15 * 1024 * 1024
MAX_TOOLS = 128
MAX_TOOL_CHARACTERS = 8000
MAX_SCHEMA_CHARACTERS = 32_000


def _decode_pcm(text: object) -> bytes:
    if not isinstance(text, str):
        raise ValueError("audio must be base64 text")
    if len(pcm := b64decode(text, validate=True)) % 2:
        raise ValueError("16-bit PCM has an even number of bytes")
    return pcm


def _decode_image(url: object) -> bytes:
    header, _, data = str(url).partition(",")
    if not (header.startswith("data:") and header.endswith(";base64")):
        raise ValueError("an image must be a base64 data: URL, since Indwell fetches nothing")
    return b64decode(data)


def _checked_schema(schema: dict[str, Any]) -> dict[str, Any]:
    """It is sent back with every update of the session, and on to a model."""
    if len(json.dumps(schema, allow_nan=False)) > MAX_SCHEMA_CHARACTERS:
        raise ValueError(f"a tool's parameters may take at most {MAX_SCHEMA_CHARACTERS} characters")
    return schema


Id = Annotated[str, Field(max_length=100)]
Pcm = Annotated[bytes, BeforeValidator(_decode_pcm)]
Instructions = Annotated[str, AfterValidator(checked_scene)]
Modalities = list[Literal["text", "audio"]]
MaxTokens = Annotated[int, Field(ge=1)] | Literal["inf"]


class Format(BaseModel):
    type: Literal["audio/pcm"] = "audio/pcm"
    rate: Literal[16000, 24000] | None = 24000

    @property
    def hertz(self) -> int:
        """The Reachy Mini app sends null, and means 16 kHz."""
        return self.rate or HEARING_RATE

    @field_serializer("rate")
    def _as_the_sdk_accepts(self, rate: int | None) -> int | None:
        return rate if rate == SPEAKING_RATE else None


class TurnDetection(BaseModel):
    type: Literal["semantic_vad", "server_vad"] = "semantic_vad"
    create_response: bool | None = True
    interrupt_response: bool | None = True


class AudioInput(BaseModel):
    format: Format = Format()
    turn_detection: TurnDetection | None = TurnDetection()


class AudioOutput(BaseModel):
    format: Format = Format()


class Audio(BaseModel):
    input: AudioInput = AudioInput()
    output: AudioOutput = AudioOutput()


class Tool(BaseModel):
    type: Literal["function"] = "function"
    name: str = Field(min_length=1, max_length=128)
    description: str | None = Field(default=None, max_length=MAX_TOOL_CHARACTERS)
    parameters: Annotated[dict[str, Any], AfterValidator(_checked_schema)] | None = None

    @property
    def for_model(self) -> dict[str, Any]:
        parameters = self.parameters or {"type": "object", "properties": {}}
        function = {"name": self.name, "description": self.description or "", "parameters": parameters}
        return {"type": "function", "function": function}


class NamedTool(BaseModel):
    type: Literal["function"] = "function"
    name: str = Field(max_length=128)


Tools = Annotated[list[Tool], Field(max_length=MAX_TOOLS)]
ToolChoice = Literal["auto", "none", "required"] | NamedTool


class Session(BaseModel):
    type: Literal["realtime"] = "realtime"
    instructions: str | None = ""
    output_modalities: Modalities = ["audio"]
    max_output_tokens: MaxTokens | None = "inf"
    audio: Audio = Audio()
    tools: Tools | None = []
    tool_choice: ToolChoice | None = "auto"

    def updated(self, changes: dict[str, Any]) -> "Session":
        try:
            return Session.model_validate(_merged(self.model_dump(), changes))
        except ValidationError as error:
            raise BadInput(f"The session is unchanged. {explain(error.errors()[0])}") from error


def _merged(old: Any, new: Any) -> Any:
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return new
    return old | {key: _merged(old.get(key), value) for key, value in new.items()}


class Content(BaseModel):
    type: Literal["input_text", "output_text", "text", "input_audio", "output_audio", "input_image"]
    text: str | None = None
    audio: Pcm | None = None
    transcript: str | None = None
    image_url: Annotated[bytes, BeforeValidator(_decode_image)] | None = None

    @property
    def sound(self) -> bytes:
        """What is still to be transcribed."""
        return b"" if self.type == "output_audio" else self.audio or b""

    @property
    def words(self) -> str:
        """An item that the server once sent has a transcript in place of its audio."""
        return self.text or ("" if self.sound else self.transcript or "")


class Message(BaseModel):
    type: Literal["message"] = "message"
    id: Id | None = None
    role: Literal["user", "assistant", "system"]
    content: list[Content] = Field(min_length=1, max_length=100)

    @property
    def text(self) -> str:
        return "\n".join(part.words for part in self.content if part.words)


class FunctionCall(BaseModel):
    type: Literal["function_call"]
    id: Id | None = None
    call_id: Id | None = None
    name: str = Field(min_length=1, max_length=128)
    arguments: str = Field(default="{}", max_length=MAX_TOOL_CHARACTERS)


class FunctionOutput(BaseModel):
    type: Literal["function_call_output"]
    id: Id | None = None
    call_id: Id
    output: Annotated[str, AfterValidator(lambda output: output[:MAX_TOOL_CHARACTERS])]


class Reference(BaseModel):
    type: Literal["item_reference"]
    id: Id


def _typed(item: object) -> object:
    return {"type": "message"} | item if isinstance(item, dict) else item


Item = Annotated[
    Message | FunctionCall | FunctionOutput | Reference, Field(discriminator="type"), BeforeValidator(_typed)
]


class ResponseOptions(BaseModel):
    tools: Tools | None = None
    tool_choice: ToolChoice | None = None
    instructions: Instructions | None = None
    output_modalities: Modalities | None = None
    max_output_tokens: MaxTokens | None = None
    conversation: Literal["auto", "none"] | None = None
    input: list[Item] | None = Field(default=None, max_length=1000)
    metadata: dict[str, str] | None = Field(default=None, max_length=16)


class UpdateSession(BaseModel):
    type: Literal["session.update"]
    session: dict[str, Any]


class AppendAudio(BaseModel):
    type: Literal["input_audio_buffer.append"]
    audio: Pcm


class Command(BaseModel):
    type: Literal["input_audio_buffer.commit", "input_audio_buffer.clear"]


class CancelResponse(BaseModel):
    type: Literal["response.cancel"]
    response_id: str | None = None


class CreateItem(BaseModel):
    type: Literal["conversation.item.create"]
    item: Item
    previous_item_id: Id | None = None


class NameItem(BaseModel):
    type: Literal["conversation.item.delete", "conversation.item.retrieve"]
    item_id: str


class TruncateItem(BaseModel):
    type: Literal["conversation.item.truncate"]
    item_id: str
    audio_end_ms: int = Field(ge=0, le=10**9)


class CreateResponse(BaseModel):
    type: Literal["response.create"]
    response: ResponseOptions | None = None


Request = UpdateSession | AppendAudio | Command | CreateItem | NameItem | TruncateItem | CreateResponse | CancelResponse
_REQUEST: TypeAdapter[Request] = TypeAdapter(Annotated[Request, Field(discriminator="type")])


def read_frame(frame: str | bytes) -> dict[str, Any]:
    if len(frame) > MAX_EVENT_BYTES:
        message = f"An event may be at most {MAX_EVENT_BYTES // 2**20} MiB. Send audio in smaller pieces."
        raise BadInput(message, code="event_too_large")
    try:
        event = from_json(frame)
    except ValueError as error:
        raise BadInput(f"The event is not JSON: {error}.", code="invalid_json") from error
    if not isinstance(event, dict):
        raise BadInput("An event must be a JSON object with a type.", code="invalid_event")
    return event


def parse(event: dict[str, Any]) -> Request:
    try:
        return _REQUEST.validate_python(event)
    except ValidationError as error:
        if (first := error.errors()[0])["type"].startswith("union_tag") and not first["loc"]:
            kind = str(event.get("type"))[:80]
            raise BadInput(f"Indwell knows no event of type '{kind}'.", code="unknown_event") from error
        raise BadInput(explain(first), code="invalid_event") from error
