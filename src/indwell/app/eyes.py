"""Seeing while Indwell runs: the cameras' owners and the vision model."""

import asyncio
from collections.abc import Callable, Coroutine
from functools import partial
from importlib.util import find_spec
from typing import Any

from indwell.app.wardrobe import Wardrobe
from indwell.bodies.actions import Step
from indwell.bodies.body import Body
from indwell.errors import Unavailable
from indwell.home import Home
from indwell.models.arbiter import Arbiter
from indwell.models.catalogue import catalogue
from indwell.models.store import Store
from indwell.models.vision import EmbeddedVision, RemoteVision
from indwell.seeing.cameras import Camera
from indwell.seeing.owners import supply, supply_webcam
from indwell.seeing.questions import asks_to_see
from indwell.seeing.sight import Sight
from indwell.seeing.webcam import NO_OPENCV, Webcam
from indwell.settings import Settings
from indwell.tasks import Tasks
from indwell.work.movement import Asker

WEBCAM, PHOTO = "webcam", "photo"
LATE_STILL_S = 2
"""A picture that is sent in pieces may arrive after the word that it was taken."""
Owner = Callable[[Camera], Coroutine[Any, Any, None]]


class Eyes:
    def __init__(self, settings: Settings, home: Home, store: Store, arbiter: Arbiter, wardrobe: Wardrobe) -> None:
        self.sight = Sight(self._joined)
        self._settings = settings
        self._home = home
        self._store = store
        self._arbiter = arbiter
        self._wardrobe = wardrobe
        self._webcam = Webcam(settings.seeing.webcam)
        self._lacks_opencv = bool(settings.seeing.webcam) and not find_spec("cv2")
        self._owned: dict[str, tuple[Camera, asyncio.Task[None]]] = {}
        self._tasks = Tasks()

    @property
    def notices(self) -> list[str]:
        model, mounted_on = self.sight.model, self._settings.seeing.body
        notices = list(model.notices) if isinstance(model, EmbeddedVision) else []
        if webcam := self.sight.cameras.all.get(WEBCAM):
            notices += filter(None, [NO_OPENCV if self._lacks_opencv else webcam.fault])
        if mounted_on and mounted_on not in self._wardrobe.bodies.all:
            notices.append(f"The webcam is mounted on '{mounted_on}', which is no body. Correct seeing.body.")
        return notices

    async def run(self, tier: str) -> None:
        """From when the other models are loaded until it is cancelled."""
        seeing, watchers = self._settings.seeing, self._wardrobe.bodies.watchers
        names = list(dict.fromkeys(catalogue().tiers[each].vision for each in catalogue().tiers_from(tier)))
        model = self.sight.model = (
            RemoteVision(seeing)
            if seeing.url
            else EmbeddedVision(names, self._store, self._arbiter, self._home.logs, seeing.timeout_s)
        )
        watchers.append(self._follow)
        try:
            self._place_webcam()
            for body in self._wardrobe.bodies.all.values():
                self._follow(body)
            if self._wardrobe.serving:  # The first turn would otherwise wait for the rules to be compiled.
                await asyncio.to_thread(asks_to_see, "")
            await asyncio.Future()
        finally:
            watchers.remove(self._follow)
            for camera_id in list(self._owned):
                self._place(camera_id, None)
            await self._tasks.close()
            await model.close()

    def _follow(self, body: Body) -> None:
        camera_id, wanted = f"{body.id}:{PHOTO}", None
        if self._wardrobe.bodies.all.get(body.id) is body and body.connected and PHOTO in body.actions:
            camera = Camera(camera_id, body.entry.profile, body.id, "stills")
            wanted = camera, partial(supply, grab=partial(self._photo, body), rest=partial(asyncio.sleep, 0))
        self._place(camera_id, wanted)
        if body.id == self._settings.seeing.body:
            self._place_webcam()

    def _place_webcam(self) -> None:
        seeing = self._settings.seeing
        body = self._wardrobe.bodies.all.get(seeing.body or "")
        camera = Camera(WEBCAM, body.entry.profile if body else self._settings.profile, seeing.body or None, "webcam")
        if seeing.webcam:
            self._place(WEBCAM, (camera, partial(supply_webcam, webcam=self._webcam)))

    def _place(self, camera_id: str, wanted: tuple[Camera, Owner] | None) -> None:
        """A camera that passes to another profile is a new camera, so that no reader keeps it."""
        if known := self._owned.get(camera_id):
            if wanted and wanted[0].profile == known[0].profile:
                return
            self._owned.pop(camera_id)[1].cancel()
            self.sight.cameras.remove(known[0])
        if wanted:
            camera, owner = wanted
            self.sight.cameras.put(camera)
            self._owned[camera_id] = camera, self._tasks.start(owner(camera))

    async def _photo(self, body: Body) -> bytes:
        before, asker = body.stills_taken, Asker(body.entry.profile, "sight", person=False)
        [record] = await self._wardrobe.mover.ask(body, [Step(PHOTO)], asker)
        await record.ended.wait()
        if record.state == "completed" and body.stills_taken == before:
            await body.still_arrived.wait(LATE_STILL_S)
        if body.still and body.stills_taken != before:
            return body.still
        reason = record.outcome and record.outcome.reason
        raise Unavailable(f"{body.entry.name} took no picture ({reason or record.state}). Check its camera.")

    def _joined(self, body_id: str, began_at: float) -> bytes | None:
        return body.still_with(began_at) if (body := self._wardrobe.bodies.all.get(body_id)) else None
