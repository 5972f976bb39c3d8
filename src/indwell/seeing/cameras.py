"""Each camera has one owner, which publishes its latest frame."""

import asyncio
from collections.abc import AsyncGenerator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

from indwell.errors import BadInput, Unavailable
from indwell.seeing.images import bounded
from indwell.tasks import Signal

Kind = Literal["webcam", "feed", "screen", "stills"]

MAX_PER_SECOND = 15
FRESH_PER_SECOND = 4
"""Asked of an owner while a still is wanted. One frame is used; more come only if that one is slow to arrive."""
PATIENCE_S = 8
STILLS_PATIENCE_S = 15
"""A robot's photo waits its turn, and a client's camera tool may take ten seconds."""


@dataclass(frozen=True)
class Frame:
    jpeg: bytes
    at: float
    """When it arrived, on the event loop's clock."""


class Camera:
    """Readers say what they need by waiting for frames. The owner follows `per_second`, and publishes."""

    def __init__(self, camera_id: str, profile: str, body: str | None = None, kind: Kind = "feed") -> None:
        self.id = camera_id
        self.profile = profile
        self.body = body
        """The body that it is mounted on."""
        self.kind = kind
        self.watches_room = kind in ("webcam", "feed")
        """Whether it streams, and shows the room and not a screen."""
        self.fault: str | None = None
        """Why its owner last got no frame, until it gets one."""
        self.gone = False
        self.need_changed = Signal()
        self._needs: list[float] = []
        self._latest: Frame | None = None
        self._news = Signal()

    @property
    def per_second(self) -> float:
        """How many frames are needed. At 0 the owner lets go of the device."""
        return min(max(self._needs, default=0), MAX_PER_SECOND)

    def publish(self, jpeg: bytes) -> None:
        """It is checked only if it is used, and kept only while someone reads."""
        self.fault = None
        if self._needs:
            self._latest = Frame(jpeg, asyncio.get_running_loop().time())
            self._news.announce()

    def fail(self, sentence: str) -> None:
        self.fault, self._latest = sentence, None
        self._news.announce()

    def close(self) -> None:
        self.gone = True
        self.fail("The camera was turned off.")
        self.need_changed.announce()

    async def fresh(self) -> Frame:
        """Taken after it was asked for. Raises `Unavailable`."""
        if not self.gone and (arrived := await self._next()) and (frame := await self._checked(arrived)):
            return frame
        raise Unavailable(self.fault or "The camera gave no picture. Try again.", code="no_picture")

    async def frames(self, per_second: float) -> AsyncGenerator[Frame]:
        """Always the newest. It waits out a fault, and ends when the camera goes."""
        clock, seen = asyncio.get_running_loop().time, self._latest
        with self._needing(per_second):
            while not self.gone:
                if not self._latest or self._latest is seen:
                    await self._news.wait()
                    continue
                # A little early, so that a frame which comes on time is not passed over.
                seen, due = self._latest, clock() + 0.8 / per_second
                if (frame := await self._checked(seen)) and not self.gone:
                    yield frame
                await asyncio.sleep(due - clock())

    async def _next(self) -> Frame | None:
        with self._needing(FRESH_PER_SECOND):
            try:
                async with asyncio.timeout(STILLS_PATIENCE_S if self.kind == "stills" else PATIENCE_S):
                    await self._news.wait()
            except TimeoutError:
                self.fault = self.fault or "No picture came in time. Check that the camera is on and connected."
                return None
            return self._latest

    async def _checked(self, frame: Frame) -> Frame | None:
        try:
            return Frame(await asyncio.to_thread(bounded, frame.jpeg), frame.at)
        except BadInput as error:
            self.fault = f"The camera sent a frame that cannot be used. {error}"
            return None

    @contextmanager
    def _needing(self, per_second: float) -> Iterator[None]:
        self._needs.append(per_second)
        self.need_changed.announce()
        try:
            yield
        finally:
            self._needs.remove(per_second)
            if not self._needs:
                self._latest = None
            self.need_changed.announce()


class Cameras:
    def __init__(self) -> None:
        self.all: dict[str, Camera] = {}
        """Oldest first."""
        self.changed = Signal()

    def add(self, camera: Camera) -> Camera:
        """An owner that comes back replaces itself: its old connection may be dead without anyone knowing."""
        known = self.all.get(camera.id, camera)
        if (known.profile, known.body, known.kind) != (camera.profile, camera.body, camera.kind):
            raise BadInput(f"The camera name '{camera.id}' is taken. Choose another.", code="conflict")
        return self.put(camera)

    def put(self, camera: Camera) -> Camera:
        """In place of whatever has its id."""
        if known := self.all.get(camera.id):
            self.remove(known)
        self.all[camera.id] = camera
        self.changed.announce()
        return camera

    def remove(self, camera: Camera) -> None:
        camera.close()
        if self.all.get(camera.id) is camera:
            del self.all[camera.id]
            self.changed.announce()

    def of(self, profile: str | None) -> list[Camera]:
        return [camera for camera in self.all.values() if profile in (None, camera.profile)]

    def get(self, camera_id: str, profile: str | None) -> Camera:
        """Given a `profile`, only one of its own."""
        if (camera := self.all.get(camera_id)) and profile in (None, camera.profile):
            return camera
        raise BadInput(f"There is no camera '{camera_id[:64]}'. `indwell camera list` shows them.", code="not_found")

    def serving(self, profile: str, body: str | None, *, screen: bool = False) -> Camera | None:
        """The best for someone who speaks to this body. A body has only its own: the rest look at other rooms."""
        usable = [camera for camera in reversed(self.of(profile)) if body in (None, camera.body)]
        return min(
            usable,
            key=lambda camera: (camera.body != body, (camera.kind == "screen") != screen, camera.kind == "stills"),
            default=None,
        )
