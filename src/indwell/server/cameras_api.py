"""Cameras and their feeds."""

import asyncio
from collections.abc import Callable
from contextlib import aclosing, suppress
from typing import Annotated

from fastapi import APIRouter, WebSocket, WebSocketDisconnect
from pydantic import BaseModel, Field, StringConstraints, ValidationError
from starlette.responses import Response

from indwell.app.companion import Companion
from indwell.bodies.roster import BodyId
from indwell.documents import explain
from indwell.errors import BadInput
from indwell.seeing.cameras import MAX_PER_SECOND, Camera, Kind
from indwell.server.callers import Visitor
from indwell.server.keys import Credential
from indwell.server.problems import problem
from indwell.tasks import Tasks

FEED_PATH = "/api/cameras/feed"
MAX_FRAME_BYTES = 2 * 1024**2
MAX_FAULT_CHARS = 300
MAX_FEEDS_PER_PLACE = 8
RECHECK_S = 1
REPLACED, REVOKED = 4000, 4001


class CameraView(BaseModel):
    id: str
    kind: Kind
    profile: str
    body: str | None
    per_second: float = Field(description="How many frames are being asked of it. At 0 nobody is looking.")
    fault: str | None


class Question(BaseModel, extra="forbid"):
    question: str = Field(default="", max_length=1000)
    camera: str | None = Field(default=None, description="Unset: the one that a conversation would use.")


class Answer(BaseModel):
    camera: str
    answer: str


class _Feed(BaseModel):
    name: BodyId = "camera"
    body: BodyId | None = None
    screen: bool = False


class _Fault(BaseModel):
    fault: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


def routes(companion: Companion) -> APIRouter:
    router, sight = APIRouter(), companion.eyes.sight

    @router.get("/api/cameras")
    async def cameras(profile: Visitor) -> list[CameraView]:
        return [CameraView.model_validate(camera, from_attributes=True) for camera in sight.cameras.of(profile)]

    @router.get("/api/cameras/{camera_id}/still", response_class=Response)
    async def still(camera_id: str, profile: Visitor) -> Response:
        """One JPEG, taken now and not kept."""
        return Response((await sight.cameras.get(camera_id, profile).fresh()).jpeg, media_type="image/jpeg")

    @router.post("/api/cameras/look")
    async def look(asked: Question, profile: Visitor) -> Answer:
        """What a camera sees now. It is no part of the conversation, and nothing is remembered."""
        if asked.camera:
            camera = sight.cameras.get(asked.camera, profile)
        else:
            camera = sight.camera_for(profile or companion.settings.profile, None, asked.question)
        sight.prepare()
        jpeg = (await camera.fresh()).jpeg
        async with aclosing(sight.describe(camera.profile, jpeg, asked.question, companion.language.code)) as pieces:
            return Answer(camera=camera.id, answer=" ".join([piece.strip() async for piece in pieces]))

    @router.websocket(FEED_PATH)
    async def feed(socket: WebSocket) -> None:
        try:
            camera = sight.cameras.add(_camera_of(socket, companion))
        except BadInput as error:
            await socket.send_denial_response(problem(error, 400))
            return

        def is_allowed() -> bool:
            mounted = companion.wardrobe.bodies.all.get(camera.body or "")
            in_place = not camera.body or bool(mounted and mounted.entry.profile == camera.profile)
            return in_place and socket.scope.get("is_admitted", lambda: True)()

        try:
            await _serve(socket, camera, is_allowed)
        finally:
            sight.cameras.remove(camera)

    return router


def _camera_of(socket: WebSocket, companion: Companion) -> Camera:
    credential: Credential = socket.scope["credential"]
    try:
        asked = _Feed.model_validate(dict(socket.query_params))
    except ValidationError as error:
        raise BadInput(f"The feed's address is wrong. {explain(error.errors()[0])}") from error
    profile = credential.profile or companion.settings.profile
    if body := credential.body or asked.body:
        profile = companion.wardrobe.bodies.get(body, credential.profile).entry.profile
    camera = Camera(f"{body or profile}:{asked.name}", profile, body, "screen" if asked.screen else "feed")
    beside = [each for each in companion.eyes.sight.cameras.of(profile) if each.body == body and each.id != camera.id]
    if len(beside) >= MAX_FEEDS_PER_PLACE:
        raise BadInput(f"{body or profile} has {MAX_FEEDS_PER_PLACE} cameras already. Turn one off.", code="conflict")
    return camera


async def _serve(socket: WebSocket, camera: Camera, is_allowed: Callable[[], bool]) -> None:
    async def ask() -> None:
        told = None
        with suppress(WebSocketDisconnect, RuntimeError):  # The client has left.
            while not camera.gone and is_allowed():
                if told == camera.per_second:
                    await camera.need_changed.wait(RECHECK_S)
                else:
                    await socket.send_json({"per_second": (told := camera.per_second)})
            await socket.close(REPLACED if camera.gone else REVOKED)

    async def take() -> None:
        while (message := await socket.receive())["type"] == "websocket.receive":
            _take(camera, message.get("bytes"), message.get("text"))
            # A client that floods is held back by the socket's own flow control.
            await asyncio.sleep(0.5 / MAX_PER_SECOND)

    await socket.accept()
    tasks = Tasks()
    try:
        await asyncio.wait([tasks.start(ask()), tasks.start(take())], return_when=asyncio.FIRST_COMPLETED)
    finally:
        await tasks.close()


def _take(camera: Camera, jpeg: bytes | None, text: str | None) -> None:
    if len(jpeg or text or "") > MAX_FRAME_BYTES:
        camera.fail(f"The camera sent more than {MAX_FRAME_BYTES // 1024**2} MiB at once. Lower its resolution.")
    elif jpeg is not None:
        camera.publish(jpeg)
    else:
        with suppress(ValidationError):  # A later client may have more to say.
            fault = _Fault.model_validate_json(text or "").fault[:MAX_FAULT_CHARS]
            camera.fail("".join(filter(str.isprintable, fault)))
