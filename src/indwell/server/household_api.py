"""Enrolling and forgetting people and pets."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request
from pydantic import BaseModel, Field

from indwell.app.companion import Companion
from indwell.errors import BadInput
from indwell.household import matching
from indwell.household.lookout import missing_extra
from indwell.household.register import Register
from indwell.household.sightings import Embedding, Place
from indwell.profiles.household import Household, Kind, Manners, Member, checked_name
from indwell.seeing.cameras import Camera
from indwell.seeing.images import bounded
from indwell.server.callers import Caller

CAMERA_TRIES = 5
CAMERA_PAUSE_S = 0.4


class MemberView(BaseModel):
    id: str
    name: str
    kind: Kind
    pictures: int = Field(description="How many it has learnt from. None of them is kept.")
    outdated: bool = Field(description="Enrolled with another model. A new picture puts that right.")
    here: bool = Field(description="Seen within the last minute.")

    @classmethod
    def of(cls, member: Member, register: Register) -> "MemberView":
        state = {"outdated": not matching.is_current(member), "here": register.is_here(member)}
        return cls(id=member.id, name=member.name, kind=member.kind, pictures=len(member.embeddings), **state)


class HouseholdView(BaseModel):
    members: list[MemberView]
    manners: Manners
    cameras: list[str] = Field(description="Those of this profile that show the room.")
    problem: str | None


class Seen(BaseModel):
    name: str | None = Field(description="Null is 'someone'.")
    kind: Kind
    place: Place


class Renaming(BaseModel, extra="forbid"):
    name: str


async def _register_of(request: Request, caller: Caller) -> Register:
    companion: Companion = request.app.state.companion
    return companion.welcoming.register_of(caller)


Own = Annotated[Register, Depends(_register_of)]


def _name(text: str) -> str:
    try:
        return checked_name(text)
    except ValueError as error:
        raise BadInput(str(error)) from error


async def _picture(request: Request) -> bytes:
    return await asyncio.to_thread(bounded, await request.body())


def routes(companion: Companion) -> APIRouter:
    router, cameras = APIRouter(prefix="/api/household"), companion.eyes.sight.cameras

    @router.get("")
    async def household(caller: Caller, register: Own) -> HouseholdView:
        known, fault = register.household, missing_extra()
        return HouseholdView(
            members=[MemberView.of(member, register) for member in known.members],
            manners=known.manners,
            cameras=[camera.id for camera in cameras.of(caller.profile.id) if camera.watches_room],
            problem=str(fault) if fault else None,
        )

    @router.patch("/manners")
    async def set_manners(register: Own, changes: Manners) -> Manners:
        def edit(known: Household) -> Household:
            manners = known.manners.model_copy(update=changes.model_dump(exclude_unset=True))
            return known.model_copy(update={"manners": manners})

        return (await register.change(edit)).manners

    @router.patch("/members/{member:path}")
    async def rename(register: Own, member: str, renaming: Renaming) -> MemberView:
        """By id or by name."""
        name = _name(renaming.name)
        changed = await register.change(
            lambda known: known.including(known.get(member).model_copy(update={"name": name}))
        )
        return MemberView.of(changed.get(name), register)

    @router.delete("/members/{member:path}", status_code=204)
    async def forget(register: Own, member: str) -> None:
        await register.change(lambda known: known.forgetting(frozenset([known.get(member).id])))

    router.include_router(_picture_routes(companion))
    return router


def _picture_routes(companion: Companion) -> APIRouter:
    router, welcoming = APIRouter(), companion.welcoming

    async def from_camera(camera: Camera, kind: Kind) -> Embedding:
        await welcoming.lookout.prepare(kind)
        tries = CAMERA_TRIES
        while True:
            sightings = await welcoming.sightings((await camera.fresh()).jpeg, kind)
            try:
                return matching.sole_embedding(sightings, kind)
            except BadInput:
                if not (tries := tries - 1):
                    raise
            await asyncio.sleep(CAMERA_PAUSE_S)

    @router.post("/members", status_code=201)
    async def enrol(
        request: Request,
        caller: Caller,
        register: Own,
        name: str,
        kind: Annotated[Kind | None, Query(description="Unset: as enrolled before, or else a person.")] = None,
        camera: Annotated[str | None, Query(description="To look through, in place of a body.")] = None,
    ) -> MemberView:
        """The body is one photograph. A name that is enrolled already learns from one more."""
        known = register.household.called(name := _name(name))
        chosen: Kind = kind or (known.kind if known else "person")
        if camera:
            embedding = await from_camera(companion.eyes.sight.cameras.get(camera, caller.profile.id), chosen)
        else:
            embedding = matching.sole_embedding(await welcoming.sightings(await _picture(request), chosen), chosen)
        member = (await register.change(lambda known: matching.enrolled(known, name, chosen, embedding))).get(name)
        if camera:
            register.introduce(member)
        return MemberView.of(member, register)

    @router.post("/recognise")
    async def recognise(request: Request, register: Own) -> list[Seen]:
        """The body is a photograph. Who is in it, from left to right. Nobody is greeted."""
        if not matching.kinds_in(register.household):
            raise BadInput("Nobody is enrolled. Add someone with `indwell household add`.", code="nobody_enrolled")
        found = await welcoming.recognise(register, await _picture(request))
        return [Seen(name=member.name if member else None, kind=seen.kind, place=seen.place) for seen, member in found]

    return router
