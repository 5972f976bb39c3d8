"""Order, expiry and holds, as the body sees them, on a virtual clock."""

import asyncio

import pytest
from support.bodies import AUTOMATIC, PERSON, ended, mover_in

from indwell.bodies.actions import Step
from indwell.errors import BadInput, Unavailable
from indwell.outcomes import Outcome

pytestmark = pytest.mark.looptime
SIT, WAVE, BOW = Step("sit"), Step("wave"), Step("bow")
DONE = ("completed", "")


@pytest.fixture
async def mover(tmp_path):
    async with mover_in(tmp_path, "Rex", "Bo", virtual_clock=True) as mover:
        yield mover


@pytest.fixture
def rex(mover):
    return mover.bodies.get("rex")


async def test_one_command_at_a_time_for_each_body_and_a_person_goes_first(mover, rex):
    rex.takes_s = 0.5
    first = await mover.ask(rex, [SIT], AUTOMATIC)
    await asyncio.sleep(0.1)
    rest = await mover.ask(rex, [BOW], AUTOMATIC) + await mover.ask(rex, [WAVE], PERSON)
    other = await mover.ask(bo := mover.bodies.get("bo"), [WAVE], PERSON)
    assert await ended(first + rest + other) == [DONE] * 4
    assert rex.wire == ["sit", "wave", "bow"]
    assert [at - rex.times[0] for at in rex.times + bo.times] == pytest.approx([0, 0.5, 1, 0.1])


async def test_a_movement_expires_after_two_seconds_but_a_later_step_does_not(mover, rex):
    rex.takes_s = 30
    sequence = await mover.ask(rex, [SIT, WAVE, BOW], PERSON)
    waiting = await mover.ask(rex, [Step("dance")], PERSON)
    await asyncio.sleep(1.9)
    assert [record.state for record in sequence + waiting] == ["running", "queued", "queued", "queued"]
    await asyncio.sleep(0.2)
    assert (waiting[0].state, waiting[0].outcome.reason) == ("expired", "busy")
    assert await ended(sequence) == [DONE] * 3
    assert rex.wire == ["sit", "wave", "bow"]


@pytest.mark.parametrize(("away_s", "outcome"), [(1.5, DONE), (2.5, ("expired", "not_connected"))])
async def test_a_movement_waits_two_seconds_for_its_body(mover, rex, away_s, outcome):
    rex.plug(False)
    records = await mover.ask(rex, [SIT], PERSON)
    await asyncio.sleep(away_s)
    rex.plug(True)
    assert await ended(records) == [outcome]
    assert bool(rex.wire) == (outcome == DONE)


@pytest.mark.parametrize(("away_s", "second"), [(55, DONE), (65, ("expired", "long_gap"))])
async def test_a_sequence_does_not_resume_after_a_minute(mover, rex, away_s, second):
    rex.takes_s = 1
    records = await mover.ask(rex, [SIT, WAVE], PERSON)
    await asyncio.sleep(0.5)
    rex.plug(False)
    await asyncio.sleep(away_s)
    rex.plug(True)
    assert await ended(records) == [DONE, second]


async def test_a_clock_that_jumps_back_does_not_keep_a_movement_alive(mover, rex):
    rex.plug(False)
    records = await mover.ask(rex, [SIT], PERSON)
    mover.queue.clock = lambda: -3600
    rex.plug(True)
    assert (await ended(records))[0][0] == "expired"


async def test_a_stop_reaches_the_wire_at_once_cancels_the_rest_and_holds(mover, rex):
    rex.takes_s = 10
    records = await mover.ask(rex, [SIT, WAVE], PERSON) + await mover.ask(rex, [BOW], PERSON)
    await asyncio.sleep(1)
    mover.bodies.stop({})
    assert rex.wire == ["sit", "stop"]
    asked_again = await mover.ask(rex, [Step("dance")], PERSON)
    assert await ended(records + asked_again) == [("cancelled", "stopped")] * 3 + [DONE]
    mover.bodies.stop({})
    assert await ended(await mover.ask(rex, [WAVE], AUTOMATIC)) == [("cancelled", "held")]
    assert await ended(await mover.ask(rex, [Step("photo")], PERSON)) == [DONE]
    assert await ended(await mover.ask(rex, [WAVE], AUTOMATIC)) == [("cancelled", "held")]
    assert rex.wire == ["sit", "stop", "dance", "stop", "photo"]


async def test_neither_an_older_request_nor_a_repeated_id_lifts_a_hold(mover, rex):
    await ended(await mover.ask(rex, [SIT], PERSON, "once"))
    stops = mover.bodies.stops
    mover.bodies.stop({})
    assert await ended(await mover.ask(rex, [WAVE], PERSON, stops=stops)) == [("cancelled", "held")]
    await mover.ask(rex, [SIT], PERSON, "once")
    assert await ended(await mover.ask(rex, [WAVE], AUTOMATIC)) == [("cancelled", "held")]


@pytest.mark.parametrize("by", ["owner", "evidence"])
async def test_an_unknown_outcome_ends_its_sequence_and_blocks_all_but_a_person(mover, rex, by):
    rex.outcomes = [Outcome("unknown", "link_lost")]
    records = await mover.ask(rex, [SIT, WAVE], PERSON)
    assert await ended(records) == [("unknown", "link_lost"), ("cancelled", "earlier_step")]
    assert await ended(await mover.ask(rex, [BOW], PERSON)) == [DONE]
    assert await ended(await mover.ask(rex, [WAVE], AUTOMATIC)) == [("rejected", "unreconciled")]
    if by == "owner":
        await mover.resolve(records[0], "completed", PERSON)
    else:
        rex.commands[0].reconcile(Outcome("completed"))
        await asyncio.sleep(0.1)
    assert records[0].state == "completed"
    assert await ended(await mover.ask(rex, [WAVE], AUTOMATIC)) == [DONE]
    assert rex.wire == ["sit", "bow", "wave"]


async def test_a_process_that_has_lost_its_home_sends_nothing(mover, rex, tmp_path):
    (tmp_path / "lock").unlink()
    (tmp_path / "lock").touch()
    assert await ended(await mover.ask(rex, [SIT], PERSON)) == [("rejected", "not_owned")]
    assert not rex.wire


async def test_a_continuous_walk_ends_when_its_owner_stops_asking(mover, rex):
    rex.takes_s = 500
    [record] = await mover.ask(rex, [Step("keep_walking")], PERSON)
    for _ in range(10):
        await asyncio.sleep(2)
        assert mover.renew(record.item.id)
    await asyncio.sleep(3.1)
    assert (record.state, record.outcome.reason) == ("completed", "owner_gone")


async def test_cancelling_stops_the_body_only_if_it_is_moving(mover, rex):
    rex.takes_s = 10
    [running], [waiting] = await mover.ask(rex, [SIT], PERSON), await mover.ask(rex, [WAVE], PERSON)
    await asyncio.sleep(0.1)
    await mover.queue.cancel(waiting)
    assert (waiting.state, rex.wire) == ("cancelled", ["sit"])
    await mover.queue.cancel(running)
    assert (running.state, rex.wire) == ("cancelled", ["sit", "stop"])


@pytest.mark.parametrize(
    ("step", "code"),
    [
        (Step("servo", {"id": 1, "deg": 20}), "raw_servo"),
        (Step("look"), "not_offered"),
        (Step("walk", {"steps": 11}), "bad_args"),
        (Step("walk", {"steps": True}), "bad_args"),
        (Step("turn"), "bad_args"),
        (Step("wave", {"deg": 3}), "bad_args"),
    ],
)
async def test_a_sequence_with_one_bad_step_is_refused_whole(mover, rex, step, code):
    with pytest.raises(BadInput) as refusal:
        await mover.ask(rex, [SIT, step], PERSON)
    assert refusal.value.code == code
    assert not rex.moving and not await mover.queue.latest(5)


async def test_the_queue_is_bounded(mover, rex):
    rex.plug(False)
    with pytest.raises(BadInput, match="waiting already"):
        for _ in range(100):
            await mover.ask(rex, [SIT], PERSON)


async def test_a_stop_of_one_body_holds_no_other(mover, rex):
    stops = mover.bodies.stops
    mover.bodies.stop({}, [mover.bodies.get("bo")])
    assert await ended(await mover.ask(rex, [WAVE], PERSON, stops=stops)) == [DONE]


async def test_a_body_that_fails_to_stop_keeps_no_other_from_it(mover, rex):
    rex.stop = lambda: 1 / 0
    assert mover.bodies.stop({}) == [bo := mover.bodies.get("bo")] and bo.wire == ["stop"]
    assert await ended(await mover.ask(rex, [WAVE], AUTOMATIC)) == [("cancelled", "held")]


async def test_nothing_is_accepted_during_shutdown(mover, rex):
    rex.takes_s, rex.stop = 1, lambda: None
    await mover.ask(rex, [SIT], PERSON)
    await asyncio.sleep(0.1)
    closing = asyncio.create_task(mover.close())
    await asyncio.sleep(0.1)
    with pytest.raises(Unavailable):
        await mover.ask(mover.bodies.get("bo"), [WAVE], PERSON)
    await closing


async def test_a_body_that_changes_hands_is_stopped_and_forgets_its_still(mover, rex):
    rex.takes_s, rex.still = 60, b"a picture"
    records = await mover.ask(rex, [SIT, WAVE], PERSON)
    await asyncio.sleep(1)
    mover.bodies.change(rex, profile="kim")
    assert await ended(records) == [("cancelled", "stopped")] * 2 and not rex.still


async def test_single_actions_are_not_mistaken_for_the_steps_of_a_sequence(mover, rex):
    for key, step in (("job.1", SIT), ("job.2", WAVE)):
        await ended(await mover.ask(rex, [step], PERSON, key))
    with pytest.raises(BadInput, match="used for another action"):
        await mover.ask(rex, [SIT, WAVE], PERSON, "job")
