"""A profile's memory, for async code. One thread does all of its work, in the order it was asked for."""

import asyncio
import errno
import sqlite3
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Concatenate, ParamSpec, TypeVar

from indwell.errors import IndwellError, Unavailable
from indwell.memory.distilling import distil
from indwell.memory.indexer import Embeds
from indwell.memory.library import Changes, Library
from indwell.models.arbiter import LULL_S, Arbiter, Urgency
from indwell.models.encoders import Reader
from indwell.profiles import Profile
from indwell.tasks import Tasks

P = ParamSpec("P")
T = TypeVar("T")
WATCH_EVERY_S = 2
EMBEDDED_PER_STEP = 32


class Memory:
    def __init__(
        self, profile: Profile, language: str, arbiter: Arbiter, embedder: Embeds | None, reader: Reader | None
    ) -> None:
        self.on_change: Callable[[Changes], None] = lambda changes: None
        self.faults: dict[str, str] = {}
        """What the owner should know of, by where it was met."""
        self._profile = profile
        self._open = partial(Library, profile.folder, language, embedder, reader)
        self._arbiter = arbiter
        self._library: Library | None = None
        self._thread = ThreadPoolExecutor(1, "memory")
        self._tasks = Tasks()
        self._asked_at = float("-inf")
        self._upkeep_fault: IndwellError | None = None
        self._work_to_do = asyncio.Event()

    def start_upkeep(self) -> None:
        self._tasks.start(self._keep_up())

    def check_upkeep(self) -> None:
        """For whoever waits for upkeep to finish."""
        if self._upkeep_fault:
            raise self._upkeep_fault

    async def close(self) -> None:
        """Work that was asked for is finished first."""
        await self._tasks.close()
        await asyncio.wrap_future(self._thread.submit(self._close_library))
        self._thread.shutdown()

    def run(self, job: Callable[Concatenate[Library, P], T], *args: P.args, **kwargs: P.kwargs) -> asyncio.Future[T]:
        """The job sees the vault's latest edits. It runs even if nobody waits for it."""
        self._asked_at = time.monotonic()
        self._work_to_do.set()
        return self._submit(lambda library: job(self._synced(library), *args, **kwargs))

    def peek(self, job: Callable[[Library], T]) -> asyncio.Future[T]:
        """For a job that reads only the store, and so need not wait for the index to load."""
        return self._submit(job)

    def _submit(self, job: Callable[[Library], T]) -> asyncio.Future[T]:
        loop = asyncio.get_running_loop()
        return asyncio.shield(loop.run_in_executor(self._thread, self._do, job, loop))

    def _do(self, job: Callable[[Library], T], loop: asyncio.AbstractEventLoop) -> T:
        try:
            self._profile.check_present()
        except Unavailable:
            self._close_library()  # When the drive returns, its files have to be opened again.
            raise
        try:
            self._library = self._library or self._open()
            return job(self._library)
        except (sqlite3.Error, OSError) as error:
            raise self._explained(error) from error
        finally:
            if self._library and (changes := self._library.changes) != Changes():
                self._library.changes = Changes()
                loop.call_soon_threadsafe(self.on_change, changes)

    def _synced(self, library: Library) -> Library:
        """Reading goes on when the vault's edits cannot be saved."""
        faults = {}
        try:
            library.store.check_writable()
            library.sync_vault()
        except (sqlite3.Error, OSError, Unavailable) as error:
            faults["store"] = str(error if isinstance(error, Unavailable) else self._explained(error))
        self.faults = faults | {name: str(error) for name, error in library.unreadable.items()}
        return library

    def _explained(self, error: sqlite3.Error | OSError) -> Unavailable:
        code, folder = getattr(error, "sqlite_errorcode", 0), self._profile.folder
        if code == sqlite3.SQLITE_FULL or getattr(error, "errno", 0) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            return Unavailable(
                f"The disk that holds {folder} is full. Free some space and try again.", code="disk_full"
            )
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            return Unavailable(
                f"memory.db in {folder} is damaged. Move it away, then restore a backup.", code="damaged"
            )
        return Unavailable(f"Cannot use the memory in {folder}: {error}. Check the disk's free space and permissions.")

    def _close_library(self) -> None:
        if library := self._library:
            self._library = None
            library.close()

    async def _keep_up(self) -> None:
        def step(library: Library) -> bool:
            indexer = self._synced(library).indexer
            indexer.embed_some(EMBEDDED_PER_STEP)
            # Facts can wait for a lull: a step of theirs would hold up the next search.
            return indexer.backlog > 0 or (time.monotonic() - self._asked_at > LULL_S and distil(library))

        while True:
            self._work_to_do.clear()
            try:
                # Loading the index takes no turn at the cores: a voice would wait for all of it.
                await self._submit(lambda library: self._synced(library).indexer)
                while await self._arbiter.run(Urgency.BACKGROUND, partial(self._submit, step)):
                    self._upkeep_fault = None
            except IndwellError as error:
                self._upkeep_fault = error
                self.faults = self.faults | {"store": str(error)}
            else:
                self._upkeep_fault = None
            with suppress(TimeoutError):
                await asyncio.wait_for(self._work_to_do.wait(), WATCH_EVERY_S)
