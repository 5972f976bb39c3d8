"""The wake word."""

import asyncio

from fastapi import APIRouter, Request
from pydantic import Base64Bytes, BaseModel, Field

from indwell import audio
from indwell.app.companion import Companion
from indwell.documents import Name
from indwell.errors import BadInput, IndwellError
from indwell.hearing.wake import sources
from indwell.hearing.wake.detector import require_extra
from indwell.hearing.wake.manifest import MAX_MODEL_BYTES, Manifest, Model, Sha256
from indwell.hearing.wake.shelf import Shelf
from indwell.hearing.wake.trial import wakings_by_model, wakings_by_name
from indwell.server.callers import Owner

MAX_TRIAL_S = 1800


class WakeState(BaseModel):
    word: str | None = Field(default=None, description='A model\'s id, "name", or null while it is off.')
    phrase: str | None = Field(default=None, description="What to say.")
    follow_up_s: float
    fault: str | None = Field(default=None, description="Why open microphones are ignored.")


class WakeModel(BaseModel):
    id: str
    installed: bool = True
    phrase: str | None = None
    languages: list[str] = []
    sha256: str | None = None
    problem: str | None = None


class WakeChoice(BaseModel, extra="forbid"):
    word: Name


class WakeInstall(BaseModel, extra="forbid"):
    source: str | None = Field(default=None, description="A bundled model's id, or the address of a manifest.")
    manifest: Manifest | None = None
    model: Base64Bytes | None = Field(default=None, max_length=MAX_MODEL_BYTES)
    sha256: Sha256 | None = None
    replace: bool = False


class WakeTrial(BaseModel):
    phrase: str
    wakes_at_s: list[float]


def _view(shelf: Shelf, model_id: str) -> WakeModel:
    try:
        manifest = (model := shelf.get(model_id)).manifest
    except IndwellError as error:
        return WakeModel(id=model_id, problem=str(error))
    return WakeModel(id=model_id, phrase=manifest.wake_word, languages=manifest.trained_languages, sha256=model.sha256)


async def _model_of(asked: WakeInstall) -> Model:
    require_extra()
    match asked:
        case WakeInstall(source=None, manifest=Manifest() as manifest, model=bytes(content)):
            return Model(manifest, content)
        case WakeInstall(source=str(url), manifest=None, model=None) if sources.is_address(url):
            return await sources.from_address(url, asked.sha256)
        case WakeInstall(source=str(name), manifest=None, model=None):
            return await asyncio.to_thread(sources.from_package, name.lower())
    raise BadInput("Give either source, or both manifest and model.")


async def _try(companion: Companion, word_id: str, recording: bytes) -> WakeTrial:
    word, name = companion.wake.load(word_id), companion.character.name
    sound = await asyncio.to_thread(audio.decode, recording, MAX_TRIAL_S)
    if word.detector:
        wakings = await asyncio.to_thread(wakings_by_model, word.detector(), sound)
    else:
        wakings = await wakings_by_name(companion.ears, name, companion.language, sound)
    return WakeTrial(phrase=word.phrase or name, wakes_at_s=[round(at_s, 2) for at_s in wakings])


def routes(companion: Companion) -> APIRouter:
    router = APIRouter(prefix="/api/wake")
    wake = companion.wake

    @router.get("")
    async def state() -> WakeState:
        if not (word := wake.word):
            return WakeState(follow_up_s=wake.settings.follow_up_s)
        phrase = companion.character.name if word.by_name else word.phrase or None
        return WakeState(word=word.id, phrase=phrase, follow_up_s=wake.settings.follow_up_s, fault=word.fault or None)

    @router.put("", dependencies=[Owner])
    async def switch_on(asked: WakeChoice) -> WakeState:
        wake.use(asked.word)
        return await state()

    @router.delete("", status_code=204, dependencies=[Owner])
    async def switch_off() -> None:
        wake.use(None)

    @router.get("/models", dependencies=[Owner])
    def models() -> list[WakeModel]:
        """The installed ones, then the bundled ones that are not."""
        installed = wake.shelf.ids
        offered = [WakeModel(id=name, installed=False) for name in sources.bundled() if name not in installed]
        return [_view(wake.shelf, model_id) for model_id in installed] + offered

    @router.post("/models", status_code=201, dependencies=[Owner])
    async def install(asked: WakeInstall) -> WakeModel:
        """It does not switch the wake word on."""
        await wake.install(model := await _model_of(asked), asked.sha256, replace=asked.replace)
        return _view(wake.shelf, model.manifest.id)

    @router.delete("/models/{model_id}", status_code=204, dependencies=[Owner])
    async def remove(model_id: str) -> None:
        wake.remove(model_id.lower())

    @router.post("/test", dependencies=[Owner])
    async def test(request: Request, word: Name | None = None) -> WakeTrial:
        """The body is a recording. Nothing of it is kept."""
        if not (word := word or (wake.word.id if wake.word else None)):
            raise BadInput("The wake word is off. Say which to test: a model's id, or name.")
        return await _try(companion, word, await request.body())

    return router
