"""Faults that heal by themselves."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

from indwell.errors import IndwellError, Unavailable
from indwell.tasks import abandonable

T = TypeVar("T")
RETRY_S = 1.0
DEVICE_DEADLINE_S = 20


class Faults:
    """Tells of each change in a part's state once, however often it is found."""

    def __init__(self, tell: Callable[[str, str, bool], None]) -> None:
        """`tell` gets the part, a sentence, and whether it is a fault."""
        self._tell = tell
        self._told: dict[str, str] = {}

    def found(self, part: str, message: str, *, fault: bool = True) -> None:
        known = message in self._told.values()  # The voice and the camera lose the server together.
        self._told[part] = message
        if not known:
            self._tell(part, message, fault)

    def well(self, part: str, message: str) -> None:
        self.found(part, message, fault=False)

    async def keep(
        self, part: str, attempt: Callable[[], Awaitable[None]], soft: type[IndwellError] = Unavailable
    ) -> None:
        """Try again after every `soft` failure, until cancelled."""
        while True:
            try:
                await attempt()
            except soft as error:
                self.found(part, str(error))
            await asyncio.sleep(RETRY_S)


async def blocking(work: Callable[[], T], device: str) -> T:
    """A driver may never return from a device that was pulled out."""
    try:
        return await asyncio.wait_for(abandonable(work), DEVICE_DEADLINE_S)
    except TimeoutError as error:
        raise Unavailable(f"The {device} does not answer. Plug it in again.") from error
