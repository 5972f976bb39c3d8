"""The real store."""

import asyncio
import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from support.bodies import AUTOMATIC, PERSON, ended, full_disk, mover_in, until

from indwell.bodies import audit
from indwell.bodies.actions import Step
from indwell.errors import BadInput, Unavailable
from indwell.outcomes import Outcome
from indwell.work.movement import Asker

SIT, WAVE, WALK = Step("sit"), Step("wave"), Step("walk", {"steps": 1})
TESTS = Path(__file__).parents[1]
DYING = """
import asyncio, os, sys
from pathlib import Path
from support.bodies import PERSON, mover_in, until
from indwell.bodies.actions import Step

async def main(folder, moment):
    async with mover_in(Path(folder), "Rex") as mover:
        rex = mover.bodies.get("rex")
        rex.takes_s = 60 if moment == "in flight" else 0.05
        first, _ = await mover.ask(rex, [Step("sit"), Step("wave")], PERSON, "pair")
        await until(lambda: rex.wire)
        if moment != "in flight":
            rex.plug(False)
            await first.ended.wait()
        if moment == "after a stop":
            mover.bodies.stop({})
        os._exit(0)

asyncio.run(main(*sys.argv[1:]))
"""


def die(folder, moment):
    subprocess.run([sys.executable, "-c", DYING, str(folder), moment], cwd=TESTS, check=True, timeout=60)


async def test_an_id_acts_once_however_often_and_whenever_it_is_sent(tmp_path):
    async with mover_in(tmp_path, "Rex", "Bo") as mover:
        rex = mover.bodies.get("rex")
        answers = await asyncio.gather(*(mover.ask(rex, [WALK], PERSON, "one") for _ in range(10)))
        await ended(answers[0])
        await ended(await mover.ask(rex, [SIT, WAVE], PERSON, "two"))
        assert rex.wire == ["walk", "sit", "wave"]
    async with mover_in(tmp_path) as mover:
        rex, bo = mover.bodies.all.values()
        [record] = await mover.ask(rex, [Step("walk", {"direction": "forward"})], PERSON, "one")
        assert (record.state, record.outcome.reference) == ("completed", "puppet/1")
        assert list(record.outcome.stages) == ["queued", "sent", "acknowledged", "completed"]
        for body, steps, key in [
            (rex, [Step("walk", {"steps": 2})], "one"),
            (bo, [WALK], "one"),
            (rex, [WALK, WALK], "one"),
            (rex, [SIT], "two"),
            (rex, [SIT, WAVE, WAVE], "two"),
        ]:
            with pytest.raises(BadInput, match="used for another action"):
                await mover.ask(body, steps, PERSON, key)
        assert not rex.wire and not bo.wire


@pytest.mark.parametrize(
    ("moment", "states", "wire"),
    [
        ("in flight", ["unknown", "cancelled"], []),
        ("between steps", ["completed", "completed"], ["wave"]),
        ("after a stop", ["completed", "cancelled"], []),
    ],
)
async def test_what_a_crash_leaves(tmp_path, moment, states, wire):
    die(tmp_path, moment)
    async with mover_in(tmp_path) as mover:
        records = [await mover.queue.get(f"pair.{number}") for number in (1, 2)]
        await until(lambda: all(record.outcome for record in records))
        assert [record.state for record in records] == states
        assert mover.bodies.get("rex").wire == wire


async def test_resolving_an_unknown_step_does_not_revive_its_sequence(tmp_path):
    die(tmp_path, "in flight")
    async with mover_in(tmp_path, run=False) as mover:
        mover.bodies.get("rex").plug(False)
        await mover.resolve(await mover.queue.get("pair.1"), "completed", PERSON)
    async with mover_in(tmp_path) as mover:
        assert await ended([await mover.queue.get("pair.2")]) == [("cancelled", "earlier_step")]
        assert not mover.bodies.get("rex").wire


async def test_a_step_that_is_resumed_after_a_crash_counts_as_moving(tmp_path):
    die(tmp_path, "between steps")
    async with mover_in(tmp_path) as mover:
        (rex := mover.bodies.get("rex")).takes_s = 60
        await until(lambda: rex.wire)
        assert rex.moving


async def test_a_caller_that_leaves_during_the_saving_does_not_keep_the_body_busy(tmp_path):
    async with mover_in(tmp_path, "Rex") as mover:
        rex = mover.bodies.get("rex")
        asking = asyncio.create_task(mover.ask(rex, [SIT, WAVE], PERSON))
        while not rex.moving:
            await asyncio.sleep(0)
        asking.cancel()
        await until(lambda: not rex.moving, 10)
        assert await ended(await mover.ask(rex, [WALK], PERSON)) == [("completed", "")]


async def test_a_failure_that_is_too_late_to_retry_stays_a_failure(tmp_path):
    async with mover_in(tmp_path, "Rex") as mover:
        rex = mover.bodies.get("rex")
        rex.outcomes, rex.takes_s = [Outcome("failed", "fault")], 2.1
        assert await ended(await mover.ask(rex, [Step("photo")], PERSON)) == [("failed", "fault")]


async def test_the_latest_work_of_a_quiet_body_is_found_in_a_busy_home(tmp_path):
    async with mover_in(tmp_path, "Rex", "Bo") as mover:
        rex, bo = mover.bodies.all.values()
        await ended(await mover.ask(rex, [SIT], PERSON, "quiet"))
        await ended(await mover.ask(bo, [SIT], Asker("kim", "api"), "kims"))
        await ended(await mover.ask(bo, [WAVE] * 3, PERSON, "busy"))
        for wanted, ids in [
            (lambda resource, owner: resource == "body:rex", ["quiet"]),
            (lambda resource, owner: resource == "body:rex" or owner == "kim", ["kims", "quiet"]),
            (lambda resource, owner: False, []),
        ]:
            assert [record.item.id for record in await mover.queue.latest(2, wanted)] == ids


async def test_work_from_one_second_is_listed_newest_first(tmp_path):
    async with mover_in(tmp_path, "Rex") as mover:
        for key in "bdac":
            await ended(await mover.ask(mover.bodies.get("rex"), [SIT], PERSON, key))
        assert [record.item.id for record in await mover.queue.latest(4)] == list("cadb")


async def test_an_unknown_outcome_blocks_across_restarts_until_it_is_resolved(tmp_path):
    async with mover_in(tmp_path, "Rex") as mover:
        (rex := mover.bodies.get("rex")).outcomes = [Outcome("unknown", "link_lost")]
        await ended(await mover.ask(rex, [SIT], PERSON, "lost"))
    for outcome in (("rejected", "unreconciled"), ("completed", "")):
        async with mover_in(tmp_path) as mover:
            assert await ended(await mover.ask(mover.bodies.get("rex"), [WAVE], AUTOMATIC)) == [outcome]
            for record in list(mover.queue.unknown.values()):
                await mover.resolve(record, "failed", PERSON)
            assert (await mover.queue.get("lost")).state == "failed"


async def test_a_command_without_the_server_starts_no_recovery_and_can_cancel(tmp_path):
    die(tmp_path, "between steps")
    async with mover_in(tmp_path, run=False) as mover:
        with pytest.raises(Unavailable, match="Only a running Indwell"):
            await mover.ask(mover.bodies.get("rex"), [SIT], PERSON)
        record = await mover.queue.get("pair.2")
        assert record.state == "queued"
        await mover.queue.cancel(record)
        assert not mover.bodies.get("rex").wire
    async with mover_in(tmp_path) as mover:
        await asyncio.sleep(2)  # Recovery has then come and gone.
        assert (await mover.queue.get("pair.2")).state == "cancelled"
        assert not mover.bodies.get("rex").wire


async def test_only_what_is_harmless_is_retried_and_only_so_often(tmp_path):
    async with mover_in(tmp_path, "Rex") as mover:
        (rex := mover.bodies.get("rex")).outcomes = [Outcome("failed", "fault")] * 5
        for step in (SIT, Step("photo"), Step("photo")):
            await ended(await mover.ask(rex, [step], PERSON))
        assert rex.wire == ["sit"] + ["photo"] * 5
        assert [record.state for record in await mover.queue.latest(3)] == ["completed", "failed", "failed"]


async def test_on_a_full_disk_stop_works_and_nothing_new_moves(tmp_path):
    async with mover_in(tmp_path, "Rex") as mover:
        (rex := mover.bodies.get("rex")).takes_s = 60
        records = await mover.ask(rex, [SIT, WAVE], PERSON, "pair")
        await until(lambda: rex.wire)
        with full_disk():
            with pytest.raises(Unavailable, match="Nothing moves"):
                await mover.ask(rex, [WALK], PERSON)
            mover.bodies.stop({})
            assert [state for state, _ in await ended(records)] == ["cancelled", "cancelled"]
        assert (await mover.queue.get("pair.1")).state == "cancelled"
        assert rex.wire == ["sit", "stop"]
        rex.takes_s = 0
        assert await ended(await mover.ask(rex, [WALK], PERSON)) == [("completed", "")]
    async with mover_in(tmp_path) as mover:
        record = await mover.queue.get("pair.2")
        await until(lambda: record.outcome)
        assert record.state != "completed" and not mover.bodies.get("rex").wire


async def test_a_store_from_a_newer_version_is_left_alone(tmp_path):
    with closing(sqlite3.connect(tmp_path / "work.db")) as database:
        database.execute("PRAGMA user_version=2")
    with pytest.raises(Unavailable, match="newer Indwell"):
        async with mover_in(tmp_path):
            pass


def test_the_audit_log_is_bounded_and_keeps_the_newest(tmp_path, monkeypatch):
    monkeypatch.setattr(audit, "FILE_BYTES", 1000)
    with closing(audit.Audit(tmp_path / "audit.jsonl")) as log:
        for number in range(500):
            log.write("asked", "rex\n", id=number)
        kept = [line["id"] for line in log.newest_first()]
    assert kept == list(range(499, 499 - len(kept), -1)) and len(kept) > 30
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) <= 5000


@pytest.mark.parametrize("faults", ["none", "links", "replies"])
def test_kills_and_bad_links_repeat_and_lose_nothing(faults):
    script = TESTS.parent / "benchmarks" / "at_most_once.py"
    command = [sys.executable, script, "--kills", "12", "--requests", "30", "--faults", faults, "--seed", "1"]
    finished = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    assert json.loads(finished.stdout)["kills"] == 12
