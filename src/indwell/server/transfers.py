"""Moving memories in and out: import, export, backup and restore."""

import asyncio
import hashlib
import json
import tomllib
from collections.abc import AsyncIterator
from dataclasses import asdict
from pathlib import PurePosixPath
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request
from starlette.responses import JSONResponse, Response, StreamingResponse

from indwell import audio
from indwell.app.companion import Companion
from indwell.app.resident import Resident
from indwell.errors import BadInput, IndwellError
from indwell.hearing.utterance import transcribe_in_parts
from indwell.home import write_private
from indwell.memory import archive, formats
from indwell.memory.merging import merge
from indwell.memory.records import Record, key_of
from indwell.profiles import SETTINGS_NAME, Person
from indwell.server.callers import Caller
from indwell.server.keys import OWNER
from indwell.server.problems import describe

REPORT_EVERY_S = 0.1
Step = dict[str, Any]


def routes(companion: Companion) -> APIRouter:
    router = APIRouter(prefix="/api")

    @router.post("/memory/import")
    async def import_file(
        request: Request, caller: Caller, name: Annotated[str, Query(max_length=255)], progress: bool = False
    ) -> Response:
        """The body is the file. With `progress`, the answer is JSON Lines that end with the result or an error."""
        caller.check_private()
        steps = _import(companion, caller, name, await request.body())
        if progress:
            return StreamingResponse(_as_lines(steps), media_type="application/x-ndjson")
        return JSONResponse([step async for step in steps][-1])

    @router.get("/memory/export")
    async def export(caller: Caller) -> Response:
        """Everything, as JSON Lines that import takes back."""
        records = await caller.memory.run(lambda library: library.store.find("TRUE ORDER BY row"))
        text = await asyncio.to_thread("".join, (f"{formats.export_line(record)}\n" for record in records))
        return _download(text.encode(), "memories.jsonl", "application/x-ndjson")

    @router.get("/backup")
    async def backup(request: Request, caller: Caller) -> Response:
        """The profile; for the owner, the home's settings and packs too."""
        beside = [companion.home.config, companion.home.packs] if request.scope["credential"] == OWNER else []
        content = await caller.memory.run(lambda library: archive.write_archive(library.folder, beside))
        return _download(content, "indwell-backup.zip", "application/zip")

    @router.post("/restore")
    async def restore(request: Request, caller: Caller) -> Step:
        """The body is a backup. It is merged with what is here."""
        caller.check_private()
        profile, home = await asyncio.to_thread(archive.read_archive, await request.body())
        if takes_settings := caller.person == Person() and SETTINGS_NAME in profile:
            _check_settings(profile[SETTINGS_NAME])
        merged = await caller.memory.run(archive.restore, profile)
        if request.scope["credential"] == OWNER:
            own = (companion.home.config.name, companion.home.packs.name)
            archive.add_missing(companion.home.folder, {name: home[name] for name in home if name.split("/")[0] in own})
        if takes_settings and caller.person == Person():
            write_private(caller.profile.folder / SETTINGS_NAME, profile[SETTINGS_NAME])
        await caller.refresh(always=True)
        return asdict(merged)

    return router


def _check_settings(content: bytes) -> None:
    """A profile whose settings cannot be read answers no request."""
    try:
        Person.model_validate(tomllib.loads(content.decode("utf-8-sig")))
    except (ValueError, RecursionError) as error:
        remedy = "To restore all else, first run `indwell profile set --name NAME`."
        raise BadInput(f"The backup's {SETTINGS_NAME} is not valid, so nothing was restored. {remedy}") from error


async def _import(companion: Companion, caller: Resident, name: str, content: bytes) -> AsyncIterator[Step]:
    if PurePosixPath(name).suffix.lower() in audio.SUFFIXES:
        sound = await asyncio.to_thread(audio.decode, content, formats.MAX_RECORDING_S)
        digest, records = hashlib.sha256(content).hexdigest(), list[Record]()
        async for text, until_s in transcribe_in_parts(companion.ears, sound):
            for passage in formats.passages(text):
                records.append(Record("note", passage, key_of(digest, len(records)), conversation=name))
            yield {"stage": "listening", "done": round(until_s), "total": round(sound.seconds)}
    else:
        records = await asyncio.to_thread(formats.read_records, name, content, caller.person.name)
    if not records:
        raise BadInput(f"{name} holds nothing to remember. Check that it is the right file.", code="empty_import")
    merged = await caller.memory.run(merge, records)
    while left := await caller.memory.peek(lambda library: library.indexer.backlog):
        yield {"stage": "indexing", "done": max(0, merged.added - left), "total": merged.added}
        await asyncio.sleep(REPORT_EVERY_S)
        caller.memory.check_upkeep()
    yield asdict(merged)


async def _as_lines(steps: AsyncIterator[Step]) -> AsyncIterator[str]:
    try:
        async for step in steps:
            yield f"{json.dumps(step)}\n"
    except IndwellError as error:
        yield f"{json.dumps({'error': describe(error)})}\n"


def _download(content: bytes, name: str, media_type: str) -> Response:
    return Response(content, media_type=media_type, headers={"Content-Disposition": f'attachment; filename="{name}"'})
