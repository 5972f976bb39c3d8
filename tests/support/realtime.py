"""The official SDK as a Realtime client. The SDK itself checks nothing, so every event is validated here."""

import json
from base64 import b64decode, b64encode
from contextlib import contextmanager

from openai import OpenAI
from openai.types.realtime import RealtimeServerEvent
from pydantic import TypeAdapter

from indwell.audio import Sound, from_pcm, to_pcm
from support.servers import TOKEN

TIMEOUT_S = 180
_EVENT = TypeAdapter(RealtimeServerEvent)


def sdk(server):
    return OpenAI(base_url=f"{server.url}/v1", api_key=TOKEN, max_retries=0)


class Client:
    def __init__(self, connection):
        self.sdk = connection
        self.socket = connection._connection  # The SDK can neither send a broken frame nor wait with a deadline.
        self.events = []
        self.open_response = None

    def until(self, kind):
        """The next event of this type. An error that was not asked for fails at once."""
        while (event := self.next()).type != kind:
            assert event.type != "error", event.error
        return event

    def next(self):
        raw = json.loads(self.socket.recv(TIMEOUT_S))
        event = _EVENT.validate_python(raw)
        assert event.type == raw["type"]
        if event.type == "response.created":
            assert self.open_response is None
            self.open_response = event.response.id
        elif event.type == "response.done":
            assert event.response.id == self.open_response
            self.open_response = None
        elif event.type.startswith("response."):
            assert event.response_id == self.open_response
        self.events.append(event)
        return event

    def of(self, kind):
        return [event for event in self.events if event.type == kind]

    def update(self, **session):
        self.sdk.session.update(session={"type": "realtime", **session})
        return self.until("session.updated").session

    def write(self, text, role="user", **options):
        return self.add({"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]}, **options)

    def add(self, item, **options):
        self.sdk.conversation.item.create(item=item, **options)
        return self.until("conversation.item.done").item

    def ask(self, text, **options):
        self.write(text)
        return self.respond(**options)

    def refusal(self, **event):
        """The code of the error that this event earns."""
        self.socket.send(json.dumps(event))
        while (answer := self.next()).type != "error":
            pass
        return answer.error.code

    def say(self, sound):
        for start in range(0, len(sound.samples), sound.rate // 10):
            pcm = to_pcm(sound.samples[start : start + sound.rate // 10])
            self.sdk.input_audio_buffer.append(audio=b64encode(pcm).decode())

    def respond(self, **options):
        self.sdk.response.create(response=options)
        return self.until("response.done").response

    def sound(self, response, rate=24_000):
        deltas = [event.delta for event in self.of("response.output_audio.delta") if event.response_id == response.id]
        return Sound(from_pcm(b"".join(map(b64decode, deltas))), rate)


@contextmanager
def realtime(server):
    with sdk(server) as client, client.realtime.connect(model="wren") as connection:
        client = Client(connection)
        client.until("session.created")
        yield client
        client.update()  # Whatever is still on its way is validated too.
        assert client.open_response is None


def calls_of(response):
    return [item for item in response.output if item.type == "function_call"]


def text_of(response):
    (content,) = response.output[0].content
    return content.transcript if content.type == "output_audio" else content.text
