"""Listing, downloading, trying and choosing voices."""

import asyncio
from typing import Annotated

from fastapi import APIRouter
from pydantic import BaseModel, Field, StringConstraints
from starlette.responses import Response

from indwell.app.companion import Companion
from indwell.errors import BadInput
from indwell.server.callers import Owner, Visitor
from indwell.settings import LanguageCode, VoiceChoice
from indwell.speaking.voices import Candidate, VoiceStatus
from indwell.speaking.voices.listing import EngineView, list_engines

MAX_SAMPLE_CHARACTERS = 500


class Overview(BaseModel):
    engines: list[EngineView]
    chosen: dict[str, VoiceChoice]
    loaded: list[VoiceStatus]
    notices: list[str]


class Download(VoiceChoice):
    language: LanguageCode | None = None


class Sample(Download):
    text: Annotated[str, StringConstraints(min_length=1, max_length=MAX_SAMPLE_CHARACTERS)]
    pack: str | None = Field(default=None, description="Hear this pack's voice, in place of backend and voice.")


async def _voice_of(companion: Companion, pack_id: str, language: str) -> Candidate:
    pack = await asyncio.to_thread(companion.library.get, pack_id)
    if not (choice := pack.character(language).voice):
        raise BadInput(f"{pack.name} has no voice for '{language}'. Give it one under [voice].", code="not_found")
    return companion.voices.casting.carried_or_named(choice, language, may_be_online=False)


def routes(companion: Companion) -> APIRouter:
    router = APIRouter(prefix="/api/voices")
    voices = companion.voices

    @router.get("")
    async def overview() -> Overview:
        engines = await asyncio.to_thread(list_engines, voices)
        return Overview(engines=engines, chosen=voices.casting.chosen, loaded=voices.status(), notices=voices.notices)

    @router.post("/download", dependencies=[Owner])
    async def download(asked: Download) -> VoiceChoice:
        """Answers when the voice is on disk."""
        await voices.download(candidate := voices.casting.named(asked, asked.language or companion.settings.language))
        return candidate.choice

    @router.post("/sample")
    async def sample(asked: Sample, profile: Visitor) -> Response:
        """For the owner, the voice is downloaded first if need be."""
        usual = companion.settings.language
        if asked.pack:
            candidate = await _voice_of(companion, asked.pack, asked.language or usual)
        else:
            candidate = voices.casting.named(asked, asked.language or usual, may_be_online=not profile)
        if profile and not voices.shelf.has(candidate):
            raise BadInput(f"{candidate.label} is not downloaded. Ask the owner to download it.", code="owner_only")
        sound = await voices.sample(candidate, asked.text, asked.language or candidate.language or usual)
        return Response(sound.wav(), media_type="audio/wav")

    @router.put("/chosen/{language}", dependencies=[Owner])
    async def choose(language: LanguageCode, asked: VoiceChoice) -> VoiceChoice:
        """Downloads it first. If that fails, the earlier choice stays."""
        await voices.download(candidate := voices.casting.named(asked, language))
        voices.choose(language, candidate)
        return candidate.choice

    @router.delete("/chosen/{language}", status_code=204, dependencies=[Owner])
    async def forget(language: LanguageCode) -> None:
        voices.choose(language, None)

    return router
