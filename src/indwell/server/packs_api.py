"""Listing, sharing and editing characters. Plain functions run in a thread, since they all touch the disk."""

import asyncio
import io
from pathlib import Path, PurePosixPath
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import APIRouter, Query, Request
from pydantic import BaseModel
from starlette.responses import FileResponse, JSONResponse, Response

from indwell.app.companion import Companion
from indwell.errors import BadInput
from indwell.packs import Pack
from indwell.packs.appearance import BUILT_IN_FACE, BUILT_IN_NAME
from indwell.packs.archives import MAX_PACK_BYTES, write_zip
from indwell.packs.contents import MIB
from indwell.packs.editing import Changes, Editor, details, media_name, summary
from indwell.packs.installing import Installer, Outcome
from indwell.packs.manifest import id_from, json_schema
from indwell.server.callers import Owner, Visitor

Json = dict[str, Any]
_MEDIA_TYPES = {
    ".png": "image/png",
    ".webp": "image/webp",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".gif": "image/gif",
    ".vrm": "model/gltf-binary",
    ".svg": "text/plain",  # So that a stranger's drawing can never run as a page of this origin.
}


class NewPack(BaseModel, extra="forbid"):
    name: str
    id: str | None = None


class PackAddress(BaseModel, extra="forbid"):
    url: str
    id: str | None = None
    replace: bool = False


def routes(companion: Companion) -> APIRouter:
    router = APIRouter(prefix="/api")
    for group in (_reading_routes, _sharing_routes, _editing_routes):
        router.include_router(group(companion))
    return router


def _marked(facts: Json, pack: Pack, companion: Companion) -> Json:
    """By id, since an edited copy of a bundled pack takes its place."""
    return facts | {"active": pack.folder == companion.pack.folder or (pack.valid and pack.id == companion.pack.id)}


def _reading_routes(companion: Companion) -> APIRouter:
    router = APIRouter()

    @router.get("/pack-schema")
    def schema() -> Json:
        """The JSON Schema of pack.toml."""
        return json_schema()

    @router.get("/packs")
    def listed() -> Response:
        return JSONResponse([_marked(summary(pack), pack, companion) for pack in companion.library.all()])

    @router.get("/packs/{pack_id}")
    def one(pack_id: str, profile: Visitor) -> Response:
        """A pack that lost its id to another is reached by its folder's name."""
        facts = _marked(details(pack := companion.library.find(pack_id)), pack, companion)
        return JSONResponse(facts | {"source": None} if profile else facts)

    @router.get("/packs/{pack_id}/files/{path:path}")
    def file(pack_id: str, path: str) -> Response:
        """Only pictures and rigs."""
        if not (media_type := _MEDIA_TYPES.get(PurePosixPath(path).suffix.lower())):
            raise BadInput("Only a pack's pictures and rigs are served. Export it for the rest.", code="not_found")
        if path == BUILT_IN_NAME:
            return FileResponse(BUILT_IN_FACE, media_type=media_type)
        pack = companion.library.find(pack_id)
        # A bundled pack may be standing in for the user's broken copy of it.
        contents = (companion.pack if pack_id == companion.pack.id and not pack.valid else pack).contents
        return FileResponse(contents.path(contents.require(path)), media_type=media_type)

    @router.get("/packs/{pack_id}/export")
    def export(pack_id: str) -> Response:
        pack = companion.library.find(pack_id)
        write_zip(pack.contents, pack.id, archive := io.BytesIO())
        disposition = f"attachment; filename*=utf-8''{quote(pack.id, safe='')}.zip"
        return Response(archive.getbuffer(), media_type="application/zip", headers={"Content-Disposition": disposition})

    return router


def _sharing_routes(companion: Companion) -> APIRouter:
    router = APIRouter(prefix="/packs", dependencies=[Owner])
    installer = Installer(companion.library)

    @router.post("", status_code=201)
    def new(asked: NewPack) -> Outcome:
        return installer.new(asked.name, asked.id)

    @router.post("/import", status_code=201)
    async def import_file(request: Request, name: Annotated[str, Query(max_length=255)] = "character") -> Outcome:
        """The body is a zipped pack or a character card. It takes an id that is free."""
        with installer.scratch() as scratch:
            upload = await _receive(request, scratch / (id_from(name) or "character"), MAX_PACK_BYTES)
            return await asyncio.to_thread(installer.import_file, upload)

    @router.post("/install", status_code=201)
    def install(asked: PackAddress) -> Outcome:
        if not (url := asked.url.strip()).startswith("https://"):
            raise BadInput("Give the https:// address of a git repository, or upload the pack as a zip.")
        return installer.install(url, pack_id=asked.id, replace=asked.replace, transports=("https",))

    @router.post("/{pack_id}/update")
    def update(pack_id: str) -> Outcome:
        return installer.update(companion.library.find(pack_id))

    @router.delete("/{pack_id}")
    def remove(pack_id: str) -> Outcome:
        """Its folder is kept among the backups."""
        return installer.remove(companion.library.find(pack_id), companion.pack)

    return router


def _editing_routes(companion: Companion) -> APIRouter:
    """Each answers as `GET /api/packs/{id}` does. A bundled pack is first copied among the user's."""
    router = APIRouter(prefix="/packs/{pack_id}", dependencies=[Owner])
    editor = Editor(installer := Installer(companion.library))

    def shown(pack: Pack) -> Response:
        return JSONResponse(_marked(details(pack), pack, companion))

    @router.put("")
    def change(pack_id: str, changes: Changes) -> Response:
        return shown(editor.change(pack_id, changes))

    @router.put("/files/{path:path}")
    async def put_file(pack_id: str, path: str, request: Request) -> Response:
        """The body is a sprite, a rig, a portrait or a part of a Piper voice."""
        name, limit = media_name(path)
        with installer.scratch() as scratch:
            upload = await _receive(request, scratch / PurePosixPath(name).name, limit)
            return await asyncio.to_thread(lambda: shown(editor.put_file(pack_id, name, upload)))

    @router.delete("/files/{path:path}")
    def delete_file(pack_id: str, path: str) -> Response:
        return shown(editor.delete_file(pack_id, path))

    return router


async def _receive(request: Request, path: Path, limit: int) -> Path:
    too_large = BadInput(f"{path.name} is larger than {limit // MIB} MiB. Use a smaller one.")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    with path.open("wb") as file:
        async for piece in request.stream():
            if file.tell() + len(piece) > limit:
                raise too_large
            await asyncio.to_thread(file.write, piece)
    return path
