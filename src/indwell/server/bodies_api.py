"""Adding, watching, driving and stopping bodies."""

from dataclasses import asdict
from typing import Annotated

from fastapi import APIRouter, FastAPI, Request
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from indwell.app.companion import Companion
from indwell.bodies.actions import Step
from indwell.bodies.ainekio.robot import Ainekio
from indwell.bodies.roster import BodyId, BodyName, Entry, Network, Policy
from indwell.bodies.speech import Delivery
from indwell.conversation.announcer import say_through
from indwell.conversation.embodiment import Verdict
from indwell.conversation.prompt import checked_message
from indwell.documents import explain
from indwell.errors import BadInput
from indwell.server.body_views import Json, describer
from indwell.server.callers import Owner, Visitor, asker_of
from indwell.server.pairing_api import gateway_token
from indwell.server.say_api import Said
from indwell.server.work_api import WorkView, view_of
from indwell.work.items import ID_PATTERN
from indwell.work.movement import MAX_STEPS

STOP_PATH = "/api/stop"
Word = Annotated[str, Field(min_length=1, max_length=128)]


class NewBody(BaseModel):
    """Any other field is a setting of that kind of body."""

    model_config = ConfigDict(extra="allow")

    kind: Word
    id: BodyId
    name: BodyName | None = None
    profile: Word | None = None
    virtual: bool = Field(default=False, description="Run an emulator of it inside Indwell.")


class BodyChanges(BaseModel, extra="forbid"):
    name: BodyName | None = None
    profile: Word | None = None
    policy: Json = {}
    options: Json = {}


class StepRequest(BaseModel, extra="forbid"):
    name: Word
    args: Json | None = None

    @property
    def step(self) -> Step:
        return Step(self.name, self.args or {})


class _Keyed(BaseModel, extra="forbid"):
    id: str | None = Field(default=None, pattern=ID_PATTERN, description="Sent again, it never acts again.")


class ActionRequest(_Keyed, StepRequest):
    pass


class SequenceRequest(_Keyed):
    steps: list[StepRequest] = Field(min_length=2, max_length=MAX_STEPS)


class Words(BaseModel, extra="forbid"):
    text: str


def with_stop(app: FastAPI, companion: Companion) -> ASGIApp:
    """The route is declared for the schema's sake, and reached without passing through the framework."""

    @app.post(STOP_PATH)
    async def stop(request: Request) -> Response:
        """Stops every body and all speech. It needs no model, profile or disk, and any token may ask."""
        reached = companion.wardrobe.bodies.stop(asker_of(request).facts)
        companion.hush()
        return JSONResponse({"stopped": [body.id for body in reached]})

    async def stop_first(scope: Scope, receive: Receive, send: Send) -> None:
        is_stop = (scope.get("method"), scope["path"]) == ("POST", STOP_PATH)
        await (await stop(Request({**scope, "app": app})) if is_stop else app)(scope, receive, send)

    return stop_first


def driving_routes(companion: Companion) -> APIRouter:
    """A profile's token reaches the bodies that are bound to that profile."""
    router = APIRouter(prefix="/api/bodies")
    wardrobe, bodies, described = companion.wardrobe, companion.wardrobe.bodies, describer(companion)

    @router.post("/{body_id}/actions", status_code=202)
    async def act(body_id: str, asked: ActionRequest, profile: Visitor, request: Request) -> WorkView:
        """Answers once the action is saved. The same id with other content is 409."""
        body = wardrobe.usable(body_id, profile)
        [record] = await wardrobe.mover.ask(body, [asked.step], asker_of(request), asked.id)
        return view_of(record, companion)

    @router.post("/{body_id}/sequences", status_code=202)
    async def act_in_turn(body_id: str, asked: SequenceRequest, profile: Visitor, request: Request) -> list[WorkView]:
        """Each step waits for the one before to complete. Their ids are `id.1`, `id.2` and so on."""
        steps = [each.step for each in asked.steps]
        records = await wardrobe.mover.ask(wardrobe.usable(body_id, profile), steps, asker_of(request), asked.id)
        return [view_of(record, companion) for record in records]

    @router.get("")
    async def listed(profile: Visitor) -> Response:
        return JSONResponse([described(body) for body in bodies.of(profile)])

    @router.get("/{body_id}")
    async def one(body_id: str, profile: Visitor) -> Json:
        return described(bodies.get(body_id, profile))

    @router.post("/{body_id}/say")
    async def say(body_id: str, words: Words, profile: Visitor, request: Request) -> Delivery | Said:
        """Answers when the speech is over. A Reachy or a satellite answers as `POST /api/say` does."""
        body = bodies.get(body_id, profile)
        conversation = await companion.conversation_of(body.entry.profile)
        if body.takes_callers:
            said = await conversation.announcer.say(checked_message(words.text), body.id, kept=False)
            bodies.audit.write("spoke", body.id, state=said.state, **asker_of(request).facts)
            return Said(id=said.id, state=said.state)
        delivery = await say_through(body, conversation, checked_message(words.text))
        bodies.audit.write("spoke", body.id, **asdict(delivery), **asker_of(request).facts)
        return delivery

    @router.get("/{body_id}/still")
    async def still(body_id: str, profile: Visitor) -> Response:
        if not (jpeg := bodies.get(body_id, profile).still):
            raise BadInput("That body has sent no still. Ask it for a photo.", code="not_found")
        return Response(jpeg, media_type="image/jpeg")

    return router


def keeping_routes(companion: Companion) -> APIRouter:
    """Only the owner adds, changes and calibrates."""
    router = APIRouter(prefix="/api/bodies", dependencies=[Owner])
    wardrobe, bodies, described = companion.wardrobe, companion.wardrobe.bodies, describer(companion)

    @router.post("", status_code=201)
    async def add(new: NewBody) -> Json:
        profile = companion.profiles.get(new.profile or companion.settings.profile).id
        facts = new.model_dump(include={"id", "kind", "virtual"})
        entry = Entry(**facts, name=new.name or new.id, profile=profile, options=new.model_extra or {})
        keys = gateway_token(body := await wardrobe.add(entry), companion)
        return described(body) | keys

    @router.patch("/{body_id}")
    async def change(body_id: str, asked: BodyChanges) -> Json:
        body = bodies.get(body_id)
        changes = asked.model_dump(exclude_defaults=True)
        if asked.profile:
            changes["profile"] = companion.profiles.get(asked.profile).id
        if asked.options:
            changes["options"] = body.entry.options | asked.options
        if asked.policy:
            try:
                changes["policy"] = Policy(**body.entry.policy.model_dump() | asked.policy)
            except ValidationError as error:
                raise BadInput(f"The policy is not valid. {explain(error.errors()[0])}") from error
        bodies.change(body, **changes)
        return described(body)

    @router.delete("/{body_id}", status_code=204)
    async def remove(body_id: str, request: Request) -> None:
        await bodies.remove(bodies.get(body_id), asker_of(request).facts)

    @router.post("/{body_id}/calibration")
    async def calibrate(body_id: str, message: Json, request: Request) -> Json:
        """One of the protocol's calibration commands, without its `seq`."""
        if not isinstance(body := bodies.get(body_id), Ainekio):
            raise BadInput("That body is not calibrated through Indwell.")
        if not companion.home.still_owned():
            raise BadInput("Another Indwell has taken over this home. Use that one.", code="conflict")
        reply = await body.calibrate(message)
        bodies.audit.write("calibrated", body.id, command=message["t"], **asker_of(request).facts)
        return reply

    return router


def setup_routes(companion: Companion) -> APIRouter:
    router = APIRouter(prefix="/api")
    bodies = companion.wardrobe.bodies

    @router.get("/robot-network")
    async def network(profile: Visitor) -> Json:
        facts = {"listening": bodies.gateway.listening, "urls": bodies.gateway.urls, "owner": profile is None}
        return bodies.roster.stored.network.model_dump() | facts

    @router.put("/robot-network", dependencies=[Owner])
    async def set_network(chosen: Network) -> Json:
        await bodies.set_network(chosen)
        return await network(None)

    @router.post("/false-motion-test", dependencies=[Owner])
    async def test_model() -> Verdict:
        """Whether the language model in use may be trusted to move a body without a yes."""
        return await companion.embodiment.test_model(companion.language.code)

    return router
