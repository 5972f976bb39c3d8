"""Who may use the processor next.

llama.cpp's threads wait for each other by spinning, so one busy neighbour slows it fivefold. Model work is
therefore cut into short steps, which take turns here, most urgent first.
"""

import asyncio
import itertools
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, TypeVar

T = TypeVar("T")


class Urgency(IntEnum):
    HEARING = 0
    """The user's newest words, which decide whether anything else is still wanted."""
    VOICE = 1
    REPLY = 2
    AHEAD = 3
    """Work that only saves time later."""
    BACKGROUND = 4
    """Work that no turn needs. It waits for a lull: between two steps of a turn it would delay the second."""


LULL_S = 1.0


@dataclass(order=True)
class _Claim:
    urgency: Urgency
    arrival: int
    cores: int = field(compare=False)
    granted: asyncio.Future[None] = field(compare=False)


class Arbiter:
    def __init__(self, cores: int) -> None:
        self.cores = cores
        self._free = cores
        self._busy_at = float("-inf")
        self._waiting: list[_Claim] = []
        self._arrivals = itertools.count()
        self._running: set[asyncio.Future[Any]] = set()

    async def run(self, urgency: Urgency, step: Callable[[], Awaitable[T]], *, cores: int | None = None) -> T:
        """Run the step when its cores (all, unless given) are free.

        A step that has begun keeps its cores until it ends, even if the caller is cancelled: the model is still busy.
        """
        clock = asyncio.get_running_loop().time
        while urgency is Urgency.BACKGROUND and (wait_s := self._busy_at + LULL_S - clock()) > 0:
            await asyncio.sleep(wait_s)
        if urgency is not Urgency.BACKGROUND:
            self._busy_at = clock()
        claim = _Claim(urgency, next(self._arrivals), min(cores or self.cores, self.cores), asyncio.Future())
        self._waiting.append(claim)
        self._grant()
        try:
            await claim.granted
        except asyncio.CancelledError:
            self._release(0 if claim.granted.cancelled() else claim.cores)
            raise

        def finished(task: asyncio.Future[T]) -> None:
            self._running.discard(task)
            if not task.cancelled():
                task.exception()  # An abandoned step's failure concerns nobody.
            self._release(claim.cores)

        task = asyncio.ensure_future(step())
        self._running.add(task)
        task.add_done_callback(finished)
        await asyncio.wait([task])
        return task.result()

    def is_awaited(self, urgency: Urgency) -> bool:
        """Whether work that is at least this urgent waits for the cores."""
        return any(claim.urgency <= urgency for claim in self._waiting)

    async def drain(self) -> None:
        if self._running:
            await asyncio.wait(self._running)

    def _release(self, cores: int) -> None:
        self._free += cores
        self._grant()

    def _grant(self) -> None:
        self._waiting = sorted(claim for claim in self._waiting if not claim.granted.cancelled())
        while self._waiting and self._waiting[0].cores <= self._free:
            claim = self._waiting.pop(0)
            self._free -= claim.cores
            claim.granted.set_result(None)
