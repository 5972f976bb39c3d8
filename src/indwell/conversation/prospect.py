"""The turn as it would be if the user stopped now: judged, and answered in a draft that nobody hears yet."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any

from indwell.tasks import Tasks

EAGER_BELOW_S = 0.3
"""Whisper mostly knows the last word before it is over. If the turn could end this soon, the draft starts at once."""


class Prospect:
    def __init__(
        self,
        text: str,
        judge: Callable[[], Coroutine[Any, Any, float]],
        draft: Callable[[], Coroutine[Any, Any, None]],
        tasks: Tasks,
    ) -> None:
        self.text = text
        self._draft = draft
        self._tasks = tasks
        self._drafting: asyncio.Task[None] | None = None
        self._judging = tasks.start(self._judge(judge))

    async def wait_s(self) -> float:
        """The silence after which it would be a whole turn."""
        return await asyncio.shield(self._judging)

    async def drafted(self) -> None:
        await asyncio.shield(self._start_draft())

    def abandon(self) -> None:
        for task in filter(None, [self._judging, self._drafting]):
            task.cancel()

    async def _judge(self, judge: Callable[[], Coroutine[Any, Any, float]]) -> float:
        if (wait_s := await judge()) < EAGER_BELOW_S:
            self._start_draft()
        return wait_s

    def _start_draft(self) -> asyncio.Task[None]:
        self._drafting = self._drafting or self._tasks.start(self._draft())
        return self._drafting
