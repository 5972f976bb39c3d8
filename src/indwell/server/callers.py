"""A request reaches the profile that its credential opens, and no other."""

from typing import Annotated

from fastapi import Depends
from starlette.requests import HTTPConnection

from indwell.app.companion import Companion
from indwell.app.resident import Resident
from indwell.errors import BadInput
from indwell.work.movement import Asker


async def caller_of(connection: HTTPConnection) -> Resident:
    companion: Companion = connection.app.state.companion
    return await companion.resident(connection.scope["credential"].profile)


async def _profile_of(connection: HTTPConnection) -> str | None:
    profile: str | None = connection.scope["credential"].profile
    return profile


async def _require_owner(connection: HTTPConnection) -> None:
    if await _profile_of(connection):
        raise BadInput("Only the owner's token may do that. `indwell token` prints it.", code="owner_only")


def asker_of(connection: HTTPConnection) -> Asker:
    profile = connection.scope["credential"].profile or connection.app.state.companion.settings.profile
    return Asker(profile, "api" if "authorization" in connection.headers else "page")


Caller = Annotated[Resident, Depends(caller_of)]
Visitor = Annotated[str | None, Depends(_profile_of)]
"""A profile's id, or None for the owner. Unlike a `Caller`, it needs neither the models nor the profile's drive."""
Owner = Depends(_require_owner)
