"""The microphone and the speaker, as a Realtime client."""

import asyncio
import json
from base64 import b64encode
from collections.abc import Callable
from contextlib import AsyncExitStack
from functools import partial

from websockets.asyncio.client import ClientConnection

from indwell.errors import Unavailable
from indwell.relay.cleaning import Cleaner
from indwell.relay.devices import Choice, DeviceStream
from indwell.relay.faults import Faults, blocking
from indwell.relay.link import Link
from indwell.relay.orders import Orders
from indwell.relay.pcm import RATE, Pcm, Stream
from indwell.relay.recorded import FILE, Recorder, Recording, path_in
from indwell.relay.replies import Json, Replies
from indwell.tasks import together

POLL_S = 0.01
_FORMAT = {"format": {"type": "audio/pcm", "rate": RATE}}
SESSION = {"type": "session.update", "session": {"type": "realtime", "audio": {"input": _FORMAT, "output": _FORMAT}}}


def needs_cancelling(microphone: str, speaker: str) -> bool:
    """Not behind a Reachy's own canceller: a second one only garbles interruptions."""
    return not microphone.startswith(FILE) and not all("reachy" in name.lower() for name in (microphone, speaker))


class _DeviceLost(Exception):
    """Carries a device's fault past the loop that reconnects."""


class Voice:
    def __init__(self, link: Link, orders: Orders, faults: Faults) -> None:
        self._link = link
        self._orders = orders
        self._faults = faults
        self._replies = Replies()
        self._microphone = Choice("microphone", orders.microphone)
        self._speaker = Choice("speaker", orders.speaker)

    async def run(self) -> None:
        """Until cancelled, or until something is wrong that only the owner can put right."""
        files: dict[str, Stream] = {}
        if path := path_in(self._orders.microphone):
            files["microphone"] = Recording(path)
        if path := path_in(self._orders.speaker):
            files["speaker"] = Recorder(path, self._replies.take)
        try:
            await self._faults.keep("devices", partial(self._with_devices, files))
        finally:
            for stream in files.values():
                stream.close()

    async def _with_devices(self, files: dict[str, Stream]) -> None:
        """The server is called only while both work, so that it never speaks to nobody."""
        async with AsyncExitStack() as stack:

            async def opened(choice: Choice, source: Callable[[int], Pcm] | None = None) -> Stream:
                stream = await blocking(lambda: DeviceStream(choice.find(), source), "sound system")
                stack.push_async_callback(blocking, stream.close, "sound system")
                return stream

            microphone = files.get("microphone") or await opened(self._microphone)
            speaker = files.get("speaker") or await opened(self._speaker, self._replies.take)
            self._faults.well("devices", f"The microphone is '{microphone.name}' and the speaker '{speaker.name}'.")
            try:
                await self._faults.keep("server", partial(self._converse, microphone, speaker))
            except _DeviceLost as lost:
                raise Unavailable(str(lost)) from lost

    async def _converse(self, microphone: Stream, speaker: Stream) -> None:
        async with self._link.open("/v1/realtime", extensions="indwell") as socket:
            await socket.send(json.dumps(SESSION))
            try:
                await together(self._follow(socket), self._pass_on(socket, microphone, speaker))
            finally:
                self._replies.forget()

    async def _follow(self, socket: ClientConnection) -> None:
        while True:
            event: Json = json.loads(await socket.recv())
            if event["type"] == "session.updated":
                self._faults.well("server", f"Connected to Indwell at {self._link.origin}.")
            elif event["type"] == "error" and event["error"]["code"] != "microphone_silent":
                self._faults.found("answer", f"Indwell says: {event['error']['message']}", fault=False)
            for request in self._replies.handle(event):
                await socket.send(json.dumps(request))

    async def _pass_on(self, socket: ClientConnection, microphone: Stream, speaker: Stream) -> None:
        if (cancels := self._orders.echo_cancellation) is None:
            cancels = needs_cancelling(microphone.name, speaker.name)
        cleaner = Cleaner(echo_cancellation=cancels, far_field=self._orders.far_field)
        zeros = f"The microphone '{microphone.name}' gives only zeros. Check that it is unmuted, and its cable."
        _read(microphone, speaker)  # What was said while nobody listened is not sent late.
        while True:
            await asyncio.sleep(POLL_S)
            if len(pcm := cleaner.clean(*_read(microphone, speaker))):
                audio = b64encode(pcm.astype("<i2").tobytes()).decode()
                await socket.send(json.dumps({"type": "input_audio_buffer.append", "audio": audio}))
            if cleaner.dead:
                self._faults.found("microphone", zeros)
            elif cleaner.alive:
                self._faults.well("microphone", "Listening.")


def _read(microphone: Stream, speaker: Stream) -> tuple[Pcm, Pcm]:
    try:
        return microphone.read(), speaker.read()
    except Unavailable as error:
        raise _DeviceLost(error) from error
