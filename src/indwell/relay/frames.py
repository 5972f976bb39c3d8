"""A camera's frames, sent only while the server asks for them."""

import asyncio
import json
from contextlib import suppress

from websockets.asyncio.client import ClientConnection

from indwell.errors import IndwellError
from indwell.relay.cameras import Camera
from indwell.relay.faults import RETRY_S, Faults, blocking
from indwell.relay.link import Link
from indwell.tasks import Signal, together

MAX_PER_SECOND = 15


class Frames:
    def __init__(self, link: Link, camera: Camera, name: str, faults: Faults) -> None:
        self._link = link
        self._camera = camera
        self._name = name
        self._faults = faults
        self._per_second = 0.0
        self._changed = Signal()

    async def run(self) -> None:
        """Until cancelled. No fault of the camera's ends the conversation."""
        await self._faults.keep("feed", self._feed, soft=IndwellError)

    async def _feed(self) -> None:
        self._per_second = 0
        try:
            async with self._link.open("/api/cameras/feed", name=self._name) as socket:
                self._faults.well("feed", f"The camera is on offer as '{self._name}'.")
                await together(self._follow(socket), self._send(socket))
        finally:
            await self._release()

    async def _follow(self, socket: ClientConnection) -> None:
        while True:
            if "per_second" in (message := json.loads(await socket.recv())):
                self._per_second = min(float(message["per_second"]), MAX_PER_SECOND)
                self._changed.announce()

    async def _send(self, socket: ClientConnection) -> None:
        """A frame is taken only once the last has left, so none grows old in a queue."""
        clock = asyncio.get_running_loop().time
        while True:
            if not self._per_second > 0:
                await self._release()
                while not self._per_second > 0:
                    await self._changed.wait()
            began, rate = clock(), self._per_second
            try:
                frame = await blocking(self._camera.grab, "camera")
            except IndwellError as error:
                self._faults.found("camera", str(error))
                await socket.send(json.dumps({"fault": str(error)}))
                await self._release()
                rest_s = RETRY_S
            else:
                self._faults.well("camera", "The camera works.")
                if self._per_second > 0:
                    await socket.send(frame)
                rest_s = began + 1 / rate - clock()
            if self._per_second == rate:
                await self._changed.wait(rest_s)

    async def _release(self) -> None:
        with suppress(IndwellError):
            await blocking(self._camera.close, "camera")
