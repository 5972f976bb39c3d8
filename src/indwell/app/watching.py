"""Watching one camera for the household, in time that no turn wants."""

import asyncio
import math
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from PIL import Image

from indwell.bodies.body import Bearing, Body
from indwell.conversation.service import Conversation
from indwell.household.lookout import Lookout
from indwell.household.matching import identify, kinds_in
from indwell.household.register import Register
from indwell.household.stillness import differs, glance
from indwell.household.tracking import Tracker
from indwell.models.arbiter import Arbiter, Urgency
from indwell.seeing.cameras import Camera, Frame

T = TypeVar("T")
SEARCHES_PER_SECOND = 1
FOLLOWS_PER_SECOND = 5
WIDE_SEARCH_S = 2
"""In between, only faces about as large as those in view are looked for."""
STILL_SEARCH_S = 10
PETS_S = {True: 8, False: 30}
"""By whether something other than a face is moving."""
PETS_QUIET_S = 5
"""Looking for pets takes most of a second, which nobody who is talking should wait for."""
SPARE_CORES = 4
"""With this many, a face is followed even while a reply is being written."""


@dataclass
class _Search:
    at: float = -math.inf
    scene: Image.Image | None = None


@dataclass(frozen=True)
class Post:
    """All that a watch depends on. When any of it changes, the watch starts afresh."""

    camera: Camera
    body: Body | None
    """The one that turns to follow."""
    register: Register | None
    """Without one, faces are followed and nobody is recognised."""
    conversation: Conversation | None
    enrolled: frozenset[object]


class Watch:
    def __init__(self, post: Post, lookout: Lookout, arbiter: Arbiter) -> None:
        self._camera, self._body, self._register = post.camera, post.body, post.register
        self._kinds = kinds_in(post.register.household) if post.register else set()
        self._lookout = lookout
        self._arbiter = arbiter
        self._conversation = post.conversation
        self._tracker = Tracker()
        self._for_faces, self._for_pets = _Search(), _Search()
        self._pets: set[str] = set()
        self._suspected_pets: set[str] = set()

    async def run(self) -> None:
        """Until the camera goes. Raises `Unavailable` if a model fails."""
        await self._lookout.prepare("pet" if "pet" in self._kinds else "person")
        try:
            # The slow stream stays open throughout, or the camera's owner would let go of it at each change of pace.
            async with aclosing(self._camera.frames(SEARCHES_PER_SECOND)) as slow:
                while await self._look(slow):
                    async with aclosing(self._camera.frames(FOLLOWS_PER_SECOND)) as fast:
                        while self._hurried and await self._look(fast):
                            pass
        finally:
            if self._body:
                self._body.gaze(None)

    @property
    def _hurried(self) -> bool:
        now = asyncio.get_running_loop().time()
        return bool(self._tracker.tracks if self._body else "person" in self._kinds and self._tracker.to_check(now))

    async def _look(self, frames: AsyncGenerator[Frame]) -> bool:
        await self._in_turn(partial(asyncio.sleep, 0), light=True)  # First, so that no frame grows old in the wait.
        if not (frame := await anext(frames, None)):
            return False
        scene = await asyncio.to_thread(glance, frame.jpeg)
        if self._body or "person" in self._kinds:
            await self._find_faces(frame, scene)
        if self._register:
            if "person" in self._kinds:
                await self._check_a_face(frame, self._register)
            if "pet" in self._kinds:
                await self._find_pets(frame, scene, self._register)
            await self._register.observe(self._tracker.members | self._pets, self._camera.body)
        return True

    async def _find_faces(self, frame: Frame, scene: Image.Image) -> None:
        tracks, since_s = self._tracker.tracks, frame.at - self._for_faces.at
        if not tracks and since_s < STILL_SEARCH_S and not differs(self._for_faces.scene, scene):
            return
        narrowest = 0.7 * min(track.place.width for track in tracks) if tracks and since_s < WIDE_SEARCH_S else 0
        if not narrowest:
            self._for_faces = _Search(frame.at, scene)
        places = await self._in_turn(partial(self._lookout.places, frame.jpeg, narrowest), light=True)
        self._tracker.see(places, frame.at)
        if self._body:
            face = self._tracker.followed
            self._body.gaze(Bearing(face.right, face.down, frame.at) if face else None)

    async def _check_a_face(self, frame: Frame, register: Register) -> None:
        if track := self._tracker.to_check(frame.at):
            sighting = await self._in_turn(partial(self._lookout.face, frame.jpeg, track.place))
            [member] = identify(register.household, [sighting])
            track.learn(member.id if member else None, frame.at)

    async def _find_pets(self, frame: Frame, scene: Image.Image, register: Register) -> None:
        moving = not self._tracker.tracks and differs(self._for_pets.scene, scene)
        due = self._suspected_pets or frame.at - self._for_pets.at >= PETS_S[moving]
        if due and self._conversation and self._conversation.quiet_s >= PETS_QUIET_S:
            self._for_pets = _Search(frame.at, scene)
            sightings = await self._in_turn(partial(self._lookout.sightings, frame.jpeg, "pet"))
            named = {member.id for member in identify(register.household, sightings) if member}
            # As with a face, it takes two verdicts in a row.
            self._pets = named & (self._pets | self._suspected_pets)
            self._suspected_pets = named - self._pets

    async def _in_turn(self, step: Callable[[], Awaitable[T]], *, light: bool = False) -> T:
        if light and self._arbiter.cores >= SPARE_CORES:
            return await step()
        return await self._arbiter.run(Urgency.BACKGROUND, step, cores=1)
