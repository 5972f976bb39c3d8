"""Work that several may wait for, and that goes on when one of them gives up."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable

from indwell.errors import IndwellError
from indwell.tasks import Tasks

Work = Callable[[], Awaitable[object]]


class SharedWork:
    def __init__(self) -> None:
        self._tasks = Tasks()
        self._running: dict[Hashable, asyncio.Task[IndwellError | None]] = {}

    def __contains__(self, key: Hashable) -> bool:
        return key in self._running

    def start(self, key: Hashable, work: Work) -> asyncio.Task[IndwellError | None]:
        """Unless it is running already."""

        async def outcome() -> IndwellError | None:
            try:
                await work()
            except IndwellError as error:
                return error
            finally:
                del self._running[key]
            return None

        if key not in self._running:
            self._running[key] = self._tasks.start(outcome())
        return self._running[key]

    async def finish(self, key: Hashable, work: Work) -> None:
        if error := await asyncio.shield(self.start(key, work)):
            raise error

    def cancel(self, key: Hashable) -> None:
        self._running[key].cancel()

    async def close(self) -> None:
        await self._tasks.close()
