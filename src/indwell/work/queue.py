"""The one queue. Each item is a workflow from the moment it is accepted, and waits here for its resource.

DBOS's own queues are polled, cannot expire an item that is still waiting, and free a resource when an item is
cancelled even though its step runs on. None of that will do for a body.
"""

import asyncio
import logging
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from indwell.errors import BadInput, Unavailable
from indwell.outcomes import Outcome
from indwell.tasks import Signal
from indwell.work.items import Item, Record, Wanted, next_of

if TYPE_CHECKING:
    from indwell.work.store import Store

MAX_WAITING = 64
"""For one resource."""
ENDING_S = 3
log = logging.getLogger(__name__)


class Worker(Protocol):
    """Does one type of item."""

    def refusal(self, item: Item) -> Outcome | None:
        """Asked while it waits, and again with nothing awaited between the answer and `perform`."""

    def obstacle(self, item: Item) -> str:
        """What it has to wait for, if anything."""

    async def perform(self, record: Record) -> Outcome: ...

    def interrupt(self, item: Item) -> None:
        """Make `perform` return soon."""

    def ended(self, record: Record, *, saved: bool) -> None: ...


class Queue:
    def __init__(self, path: Path, workers: Mapping[str, Worker], clock: Callable[[], float] = time.time) -> None:
        self.clock = clock
        self.changed = Signal()
        """Workers announce it too, when a refusal or an obstacle may have changed."""
        self.unknown: dict[str, Record] = {}
        self._path = path
        self._workers = workers
        self._store: Store | None = None
        self._live: dict[str, Record] = {}
        self._unsaved: dict[str, Record] = {}
        """Ended, but not on disk: this is the only true account of them."""
        self._running = False
        self._accepting = asyncio.Lock()

    async def open(self, *, run: bool) -> None:
        """Unless it is to `run`, stored work can be read and settled, and none of it starts."""
        async with self._accepting:
            if self._store:
                return
            store = await asyncio.to_thread(_load_store, self._path)
            unfinished = await store.unfinished()
            self.unknown = {record.item.id: record for record in unfinished if record.state == "unknown"}
            self._live = {record.item.id: record for record in unfinished if not record.outcome}
            earlier = await store.named([record.item.after for record in self._live.values() if record.item.after])
            self._link({record.item.id: record for record in earlier})
            if run:
                store.launch(self)
            self._store, self._running = store, run

    async def close(self) -> None:
        running, self._running = self._running, False
        if running:
            await self._until_ended(list(self._live.values()))
        if self._store:
            await self._store.close()
        self._store = None

    def using(self, resource: str) -> list[Record]:
        """What is queued or running there."""
        return [record for record in self._live.values() if record.item.resource == resource]

    async def get(self, item_id: str) -> Record | None:
        return self._held(item_id) or next(iter(await self._named([item_id])), None)

    async def latest(self, count: int, wanted: Wanted = lambda resource, owner: True) -> list[Record]:
        # An item that ends during the reading would otherwise look cut off.
        live = dict(self._live)
        stored = await self._store.latest(count, wanted) if self._store else []
        return [self._held(record.item.id) or live.get(record.item.id, record) for record in stored]

    async def submit(self, ids: Sequence[str], make: Callable[[list[Record]], Sequence[Item]]) -> list[Record]:
        """`make` is shown what is known under these ids, and returns what is to be saved and started beside it."""
        # If a caller left halfway, items would hold their resource with nothing to end them.
        return await asyncio.shield(self._submit(ids, make))

    def check_room(self, resource: str) -> None:
        if len(self.using(resource)) >= MAX_WAITING:
            raise BadInput(f"{MAX_WAITING} requests are waiting already. Send fewer at once.", code="too_many")

    async def cancel(self, record: Record) -> None:
        if record.outcome:
            raise BadInput(f"That work has already ended: it is {record.state}.", code="conflict")
        record.withdrawn = Outcome("cancelled", "stopped")
        if not self._running:
            return await self.settle(record, record.withdrawn)
        if record.running:
            self._workers[record.item.type].interrupt(record.item)
        self.changed.announce()
        return await self._until_ended([record])

    async def settle(self, record: Record, finding: Outcome) -> None:
        """Record what really came of it."""
        assert self._store
        if earlier := record.outcome:
            record.stages = earlier.stages | {earlier.state: earlier.stages.get(earlier.state, self.clock())}
            record.reference = earlier.reference
        await self._store.settle(record.item, finding := self._stamped(record, finding))
        self._end(record, finding, saved=True)

    async def claim(self, item: Item) -> Outcome | None:
        if not (record := self._live.get(item.id)):
            return Outcome("cancelled")  # It was settled while no server ran.
        return await self._wait_to_start(record, "restarted")

    async def perform(self, item: Item) -> Outcome:
        record, worker = self._live[item.id], self._workers[item.type]
        # Saving the claim took time: a stop may have come, or a slow disk may have made the request stale.
        if ended := await self._wait_to_start(record, "busy"):
            return ended
        try:
            outcome = await worker.perform(record)
        except Exception:
            log.exception("A worker failed")
            outcome = Outcome("unknown", "fault")
        record.failure = outcome if outcome.state == "failed" else None
        return self._stamped(record, outcome)

    def finish(self, item: Item, outcome: Outcome, *, saved: bool) -> None:
        if record := self._live.get(item.id):
            if not saved:
                self._unsaved[item.id] = record
            self._end(record, outcome, saved=saved)

    async def _submit(self, ids: Sequence[str], make: Callable[[list[Record]], Sequence[Item]]) -> list[Record]:
        async with self._accepting:
            if not (self._store and self._running):
                raise Unavailable("Only a running Indwell does work. Start it with `indwell`.", code="not_running")
            known = await self._named(ids)
            records = [Record(item, stages={"queued": item.created_at}) for item in make(known)]
            self._live |= {record.item.id: record for record in records}
            self._link({})
            # The first step is saved last, so that half a sequence never starts.
            for index in reversed(range(len(records))):
                record = records[index]
                record.running = not (self._refusal(record, "busy") or self._obstacle(record))
                try:
                    await self._store.start(record.item, claimed=record.running)
                except Unavailable:
                    for unsaved in records[: index + 1]:
                        self._end(unsaved, Outcome("failed", "not_saved"), saved=False)
                    raise
            return records + known

    async def _wait_to_start(self, record: Record, obstacle: str) -> Outcome | None:
        """Or how it ends instead. The `obstacle` is blamed if it is too late from the outset."""
        while not (ended := self._refusal(record, obstacle)):
            if not (obstacle := self._obstacle(record)):
                record.running = True
                return None
            _, closes = record.window
            await self.changed.wait(None if closes is None else closes - self.clock())
        return self._stamped(record, ended)

    def _refusal(self, record: Record, obstacle: str) -> Outcome | None:
        return self._workers[record.item.type].refusal(record.item) or record.overtaken(self.clock(), obstacle)

    def _obstacle(self, record: Record) -> str:
        is_next = next_of(self.using(record.item.resource)) is record
        return self._workers[record.item.type].obstacle(record.item) or ("" if is_next else "busy")

    def _end(self, record: Record, outcome: Outcome, *, saved: bool) -> None:
        record.outcome, record.running = outcome, False
        self._live.pop(record.item.id, None)
        self.unknown.pop(record.item.id, None)
        if outcome.state == "unknown":
            self.unknown[record.item.id] = record
        self._workers[record.item.type].ended(record, saved=saved)
        record.ended.set()
        self.changed.announce()

    async def _named(self, ids: Sequence[str]) -> list[Record]:
        held = {item_id: self._held(item_id) for item_id in ids}
        stored = {record.item.id: record for record in await self._store.named(ids)} if self._store else {}
        return [record for item_id in ids if (record := self._held(item_id) or held[item_id] or stored.get(item_id))]

    def _held(self, item_id: str) -> Record | None:
        return self._live.get(item_id) or self.unknown.get(item_id) or self._unsaved.get(item_id)

    def _link(self, ended: Mapping[str, Record]) -> None:
        for record in self._live.values():
            if record.item.after and not record.previous:
                record.previous = self._live.get(record.item.after) or ended.get(record.item.after)

    def _stamped(self, record: Record, outcome: Outcome) -> Outcome:
        stages = {"queued": record.item.created_at, **record.stages, outcome.state: self.clock()}
        return replace(outcome, reference=record.reference, stages=stages)

    async def _until_ended(self, records: Sequence[Record]) -> None:
        deadline = asyncio.get_running_loop().time() + ENDING_S
        while (left_s := deadline - asyncio.get_running_loop().time()) > 0 and not all(r.outcome for r in records):
            await self.changed.wait(left_s)


def _load_store(path: Path) -> "Store":
    from indwell.work.store import Store  # 30 MB and a quarter of a second, which a home with no body is spared.

    return Store(path)
