"""Items as DBOS workflows, on SQLite. The names of the workflow and its steps are part of the stored format."""

import asyncio
import json
import logging
import secrets
import sqlite3
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from typing import Any, ClassVar, Protocol

from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer, SetWorkflowID, WorkflowStatus
from sqlalchemy.exc import SQLAlchemyError

from indwell.errors import Unavailable
from indwell.outcomes import Outcome
from indwell.work.items import Item, Record, Wanted

FORMAT = 1
Json = dict[str, Any]
CUT_OFF = Outcome("unknown", "restarted")
_FAULTS = (SQLAlchemyError, sqlite3.Error, OSError)
_NEWEST_FIRST = """
SELECT workflow_uuid,
    json_extract(inputs, '$.positionalArgs[0].resource'), json_extract(inputs, '$.positionalArgs[0].owner')
FROM workflow_input ORDER BY rowid DESC
"""
_first_runs: dict[str, str] = {}
log = logging.getLogger(__name__)


class Runner(Protocol):
    async def claim(self, item: Item) -> Outcome | None:
        """Wait until it may start, or say how it ends instead."""

    async def perform(self, item: Item) -> Outcome:
        """Called at most once for each claim, and only after that claim is on disk."""

    def finish(self, item: Item, outcome: Outcome, *, saved: bool) -> None: ...


class _NeedsReview(Exception):
    """Ends a workflow whose outcome is unknown, so that its status alone finds it among all the rest."""


@DBOS.workflow(name="item", max_recovery_attempts=None)
async def _workflow(stored: Json, steps: list[Json]) -> Json:
    """`steps` holds the first claim, if that was saved together with the item."""
    item, runner, steps = Item.model_validate(stored), Store.runner, list(steps)
    # This differs on every run on purpose. A replay gets the earlier run's claim back, and so knows not to act on it.
    run, outcome = _first_runs.pop(item.id, None) or secrets.token_hex(8), Outcome("failed", "not_saved")

    async def claim() -> Json:
        nonlocal outcome
        if not (ended := await runner.claim(item)):
            return {"run": run}
        return asdict(outcome := ended)

    async def perform() -> Json:
        nonlocal outcome
        return asdict(outcome := await runner.perform(item) if steps[-1]["run"] == run else CUT_OFF)

    try:
        while not (saved := _ending_of(item, steps)):
            step = perform if steps and "run" in steps[-1] else claim
            steps.append(await DBOS.run_step_async({"name": step.__name__}, step))
    except Exception as error:
        log.error("Work could not be recorded: %s", getattr(error, "orig", error))
        runner.finish(item, outcome, saved=False)
        raise
    runner.finish(item, saved, saved=True)
    if saved.state == "unknown":
        raise _NeedsReview
    return asdict(saved)


def _ending_of(item: Item, steps: Sequence[Json]) -> Outcome | None:
    """Steps alternate: a claim or a refusal to start, then what came of the claim."""
    if not steps or "run" in steps[-1]:
        return None
    retries = steps[-1]["state"] == "failed" and len(steps) in range(2, 2 * item.attempts, 2)
    return None if retries else Outcome(**steps[-1])


class Store:
    """Until it is `launch`ed it only reads and settles, so opening one never starts anything."""

    runner: ClassVar[Runner]
    """DBOS is one per process."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._url = f"sqlite:///{path}"
        self._launched = False
        logging.getLogger("dbos").disabled = True  # It reports an unknown outcome with a traceback.
        with self._explained():
            database = self._database = sqlite3.connect(path, check_same_thread=False)
            [version] = database.execute("PRAGMA user_version").fetchone()
            if version > FORMAT:
                raise Unavailable(f"{path} was written by a newer Indwell. Upgrade Indwell.")
            if not version:
                database.execute("PRAGMA journal_mode=WAL")
                DBOS.migrate(self._url)
                database.execute(f"PRAGMA user_version={FORMAT}")
            self._client = DBOSClient(system_database_url=self._url, serializer=DBOSPortableJSONSerializer())

    def launch(self, runner: Runner) -> None:
        """Unfinished items are taken up again within about a second."""
        Store.runner = runner
        with self._explained():
            DBOS(
                config={
                    "name": "indwell",
                    "system_database_url": self._url,
                    # By default this is a hash of the source, and any upgrade would strand unfinished work.
                    "application_version": str(FORMAT),
                    "serializer": DBOSPortableJSONSerializer(),
                }
            )
            self._launched = True
            DBOS.launch()

    async def close(self) -> None:
        if self._launched:
            # DBOS makes its own threads the loop's default, and is about to end them.
            asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor())
            await asyncio.to_thread(DBOS.destroy)
        self._client.destroy()
        self._database.close()

    async def start(self, item: Item, *, claimed: bool) -> None:
        """Returns once the item is on disk. One that is `claimed` already is spared a second write before it starts."""
        run = _first_runs[item.id] = secrets.token_hex(8)
        with self._explained(), SetWorkflowID(item.id):
            await DBOS.start_workflow_async(_workflow, item.model_dump(), [{"run": run}] * claimed)

    async def settle(self, item: Item, outcome: Outcome) -> None:
        """A later finding, which stands in place of whatever the steps say."""
        with self._explained():
            await self._client.update_workflow_attributes_async(item.id, {"settled": asdict(outcome)})

    async def named(self, ids: Sequence[str]) -> list[Record]:
        # Nearly every id is new, and asking DBOS would take a quarter of the time that a movement needs to start.
        with self._explained():
            query = "SELECT workflow_uuid FROM workflow_status WHERE workflow_uuid IN (SELECT value FROM json_each(?))"
            known = [item_id for (item_id,) in self._database.execute(query, [json.dumps(ids)])]
        return await self._read(workflow_ids=known) if known else []

    async def latest(self, count: int, wanted: Wanted) -> list[Record]:
        def search() -> list[str]:
            # DBOS cannot search by input. A connection of its own keeps a long search out of a movement's way.
            with closing(sqlite3.connect(self._path)) as database:
                rows = database.execute(_NEWEST_FIRST)
                return list(islice((item_id for item_id, *about in rows if wanted(*about)), count))

        with self._explained():
            ids = await asyncio.to_thread(search)
        # On SQLite, DBOS stamps whole seconds, so its own order is no order at all.
        found = {record.item.id: record for record in await self._read(workflow_ids=ids)} if ids else {}
        return [found[item_id] for item_id in ids if item_id in found]

    async def unfinished(self) -> list[Record]:
        """With those whose outcome was ever unknown."""
        return await self._read(status=["PENDING", "ENQUEUED", "ERROR"])

    async def _read(self, **filters: Any) -> list[Record]:
        with self._explained():
            return await asyncio.to_thread(lambda: list(map(self._record, self._client.list_workflows(**filters))))

    def _record(self, workflow: WorkflowStatus) -> Record:
        """As it stands if no process is working on it."""
        assert workflow.input
        stored, steps = workflow.input["args"]
        item = Item.model_validate(stored)
        if known := (workflow.attributes or {}).get("settled") or workflow.output:
            return Record(item, Outcome(**known))
        steps += [step["output"] for step in self._client.list_workflow_steps(item.id) if step["output"]]
        if steps and "run" in steps[-1]:
            return Record(item, CUT_OFF)
        broken = Outcome("failed", "not_saved") if workflow.status == "ERROR" else None
        return Record(item, _ending_of(item, steps) or broken)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except _FAULTS as error:
            cause = str(getattr(error, "orig", error))
            if "malformed" in cause or "not a database" in cause:
                raise Unavailable(f"{self._path} is damaged. Delete it, which forgets all earlier work.") from error
            message = f"Cannot use {self._path}: {cause}. Nothing moves until it can be written; check the free disk."
            raise Unavailable(message, code="disk_full" if "full" in cause else "not_saved") from error
