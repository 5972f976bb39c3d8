"""The recognition models, in a child process that lives only while it is used."""

import asyncio
import importlib.util
from base64 import b64encode
from contextlib import AsyncExitStack
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from indwell.errors import Unavailable
from indwell.household.matching import GAUGES
from indwell.household.sightings import Place, Sighting
from indwell.models.sidecar import Sidecar
from indwell.models.store import Store
from indwell.profiles.household import Kind
from indwell.tasks import abandonable

PET_MODELS = ("detr-resnet-50", GAUGES["pet"].model)
TIMEOUT_S = 120
IDLE_S = 120
_SIGHTINGS = TypeAdapter(list[Sighting])


def missing_extra() -> Unavailable | None:
    if all(map(importlib.util.find_spec, ("dlib", "face_recognition_models"))):
        return None
    remedy = "Install it: `pip install 'indwell[vision]'`."
    return Unavailable(f"Recognition needs the vision extra. {remedy}", code="no_vision_extra")


class Lookout:
    def __init__(self, store: Store, logs: Path) -> None:
        self._launch = partial(Sidecar, "recognition model", "indwell.household.lookout_server", logs)
        self._store = store
        self._sidecar: Sidecar | None = None
        self._starting = asyncio.Lock()
        self._one_at_a_time = asyncio.Lock()
        self._used_at = 0.0

    def is_fetched(self, kind: Kind) -> bool:
        return kind == "person" or all(map(self._store.has, PET_MODELS))

    async def prepare(self, kind: Kind = "person") -> None:
        """It may take long, so it should come before any core is claimed."""
        if not self._sidecar and (fault := missing_extra()):
            raise fault
        for name in () if self.is_fetched(kind) else PET_MODELS:
            await abandonable(partial(self._store.fetch, name))
        await self._running()

    async def places(self, jpeg: bytes, narrowest: float) -> list[Place]:
        """Of faces, which is far cheaper than describing them."""
        return [Place(**place) for place in await self._ask("/places", jpeg, narrowest=narrowest)]

    async def face(self, jpeg: bytes, place: Place) -> Sighting:
        return _SIGHTINGS.validate_python(await self._ask("/face", jpeg, place=asdict(place)))[0]

    async def sightings(self, jpeg: bytes, kind: Kind) -> list[Sighting]:
        details = {"models": [str(self._store.folder(name)) for name in PET_MODELS]} if kind == "pet" else {}
        return _SIGHTINGS.validate_python(await self._ask(f"/{kind}", jpeg, **details))

    async def close_if_idle(self) -> None:
        idle_s = asyncio.get_running_loop().time() - self._used_at
        if idle_s > IDLE_S and not (self._one_at_a_time.locked() or self._starting.locked()):
            await self.close()

    async def close(self) -> None:
        if sidecar := self._sidecar:
            self._sidecar = None
            await sidecar.close()

    async def _running(self) -> Sidecar:
        async with self._starting, AsyncExitStack() as unless_started:
            if not self._sidecar:
                unless_started.push_async_callback((sidecar := self._launch()).close)
                await sidecar.start({})
                unless_started.pop_all()
                self._sidecar = sidecar
            self._used_at = asyncio.get_running_loop().time()
            return self._sidecar

    async def _ask(self, path: str, jpeg: bytes, **details: Any) -> Any:
        async with self._one_at_a_time:
            return await (await self._running()).post(path, {"jpeg": b64encode(jpeg).decode(), **details}, TIMEOUT_S)
