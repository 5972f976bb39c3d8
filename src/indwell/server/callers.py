"""A request reaches the profile that its credential opens, and no other."""

from typing import Annotated

from fastapi import Depends
from starlette.requests import HTTPConnection

from indwell.app.companion import Companion
from indwell.app.resident import Resident


async def caller_of(connection: HTTPConnection) -> Resident:
    companion: Companion = connection.app.state.companion
    return await companion.resident(connection.scope["credential"].profile)


Caller = Annotated[Resident, Depends(caller_of)]
