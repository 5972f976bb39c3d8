"""A Reachy Mini body against the real daemon, simulated."""

import asyncio
import json
import math
import random
from contextlib import asynccontextmanager
from itertools import pairwise, product

import numpy as np
import pytest
from support.bodies import AUTOMATIC, PERSON, ended, mover_in, until
from support.reachy import Tap, simulated, unreachable
from websockets.asyncio.client import connect

from indwell.bodies.actions import Step
from indwell.bodies.body import Bearing
from indwell.bodies.reachy.mix import MAX_STEP, Mix
from indwell.bodies.reachy.pose import HIGHEST, LOWEST, LYING, MAX_TWIST, UPRIGHT, Pose
from indwell.bodies.reachy.robot import Reachy
from indwell.bodies.roster import Entry
from indwell.errors import BadInput

DONE = [("completed", "")]
PATIENCE_S = 90


@pytest.fixture(scope="module")
def daemon():
    with simulated(awake=False) as running:
        yield running


@pytest.fixture
def tap(daemon):
    with Tap(daemon) as tapped:
        yield tapped


def entry(body_id="mini", **options):
    return Entry(id=body_id, kind="reachy", name=body_id, profile="default", options=options)


@asynccontextmanager
async def worn(folder, tap, **options):
    async with mover_in(folder) as mover:
        body = await mover.bodies.add(entry(url=tap.url, **options))
        await until(lambda: body.connected and not body.obstacle(), PATIENCE_S)

        async def do(name, asker=PERSON, **args):
            return await ended(await mover.ask(body, [Step(name, args)], asker))

        yield mover, body, do


def head(daemon, axis):
    return math.degrees(daemon.state()["head_pose"][axis])


async def grown(items, by):
    wanted = len(items) + by
    await until(lambda: len(items) >= wanted, PATIENCE_S)


async def sent_between_polls(tap):
    """Counted from a whole poll later, so that what was already on the wire has arrived."""
    await grown(tap.requests, 3)
    before = len(tap.messages)
    await grown(tap.requests, 2)
    return len(tap.messages) - before


async def test_wake_look_emotion_and_nap(tmp_path, daemon, tap):
    daemon.http.post("motors/set_mode/disabled").raise_for_status()
    async with worn(tmp_path, tap) as (_, body, do):
        assert body.report()["asleep"]
        assert await do("welcome", AUTOMATIC) == [("rejected", "asleep")]

        assert await do("wake") == DONE
        assert (daemon.state()["control_mode"], body.report()["asleep"]) == ("enabled", False)
        assert await do("look", yaw=70, pitch=10) == DONE
        await until(lambda: [round(head(daemon, axis)) for axis in ("yaw", "pitch")] == [70, 10])

        emotion, pitches = asyncio.create_task(do("emotion", emotion="surprised")), []
        await until(lambda: pitches.append(body.report()["pose"]["pitch"]) or emotion.done(), PATIENCE_S)
        assert (emotion.result(), min(pitches) < 7) == (DONE, True)

        assert await do("nap") == DONE
        assert daemon.state()["head_pose"]["z"] == pytest.approx(-0.044, abs=0.007)
        assert daemon.state()["control_mode"] == "disabled"
    assert unreachable(daemon.python, tap.targets()) == []


async def test_gaze_emotion_and_speech_at_once_are_all_taken(tmp_path, daemon, tap):
    async with worn(tmp_path, tap) as (_, body, do):
        assert await do("wake") == DONE
        since, logged = len(tap.messages), len(daemon.log.read_text())
        emotion = asyncio.create_task(do("emotion", emotion="happy"))
        while not emotion.done():
            body.gaze(Bearing(-0.3, -0.5, asyncio.get_running_loop().time()))
            body.sway(np.full(2400, 0.5, np.float32), 24_000)
            await asyncio.sleep(0.1)
        assert emotion.result() == DONE
        assert (head(daemon, "yaw") > 10, head(daemon, "pitch") < -10) == (True, True)
    targets = tap.targets(since)
    assert all(pose.in_range for pose in targets)
    assert max(before.distance(after, MAX_STEP) for before, after in pairwise(targets)) < 1.001
    assert unreachable(daemon.python, targets) == []
    assert "WARNING" not in daemon.log.read_text()[logged:]


def test_the_whole_range_is_reachable_and_so_is_the_way_down_and_up(daemon):
    chance, poses = random.Random(1), []
    for values in product(
        *zip(LOWEST[1:6], HIGHEST[1:6], strict=True), (-MAX_TWIST, 0, MAX_TWIST), range(-125, 126, 25)
    ):
        *neck, twist, yaw = values
        poses.append(Pose(yaw, *neck, yaw - twist).clamped())
    poses += [Pose(*map(chance.uniform, LOWEST, HIGHEST)).clamped() for _ in range(3000)]
    lying, rising = Mix(UPRIGHT), Mix(LYING)
    lying.lie_down()
    rising.look(0, 0)
    poses += [*iter(lying.step, None), *iter(rising.step, None)]
    beyond = UPRIGHT._replace(height=100)
    assert unreachable(daemon.python, [*poses, beyond]) == [beyond]


async def test_it_holds_still_after_a_stop_and_yields_to_others(tmp_path, daemon, tap):
    async with worn(tmp_path, tap) as (mover, body, do):
        assert await do("look", yaw=0, pitch=0) == DONE
        dancing = asyncio.create_task(do("dance"))
        await until(lambda: body.report()["doing"])
        mover.bodies.stop({})
        assert await dancing == [("cancelled", "stopped")]
        assert await sent_between_polls(tap) == 0

        assert await do("ignore_face") == DONE
        tap.answers["daemon/robot-app-lock-status"] = {"state": "local_app", "holder_name": "radio"}
        await until(lambda: body.obstacle() == "other_app")
        assert (body.report()["held_by"], await sent_between_polls(tap)) == ("radio", 0)
        tap.answers.clear()
        await until(lambda: not body.obstacle(), PATIENCE_S)

        # A move that is started on the socket is listed nowhere, so only the read-back gives it away.
        async with connect(f"ws://127.0.0.1:{daemon.port}/ws/sdk", proxy=None, close_timeout=0) as other:
            turned = UPRIGHT._replace(yaw=-40).target()
            await other.send(json.dumps({"type": "goto_target", "duration": 2, **turned}))
            await until(lambda: body.obstacle() == "other_motion", PATIENCE_S)
        await until(lambda: not body.obstacle(), PATIENCE_S)
        await grown(tap.messages, 10)
        assert tap.targets()[-1].yaw == pytest.approx(-40, abs=3)


async def test_it_recovers_from_a_killed_daemon_and_repeats_nothing(tmp_path, daemon, tap, caplog):
    tap.answers |= {"volume/current": {"volume": 90}, "volume/set": {}}
    async with worn(tmp_path, tap, volume=40) as (mover, body, do):
        await until(lambda: ("POST", "volume/set") in tap.requests)
        dancing = asyncio.create_task(do("dance"))
        await until(lambda: body.report()["doing"])
        daemon.kill()
        assert await dancing == [("unknown", "link_lost")]
        await until(lambda: not body.connected and body.report()["fault"])

        since = len(tap.messages)
        await asyncio.to_thread(daemon.start, awake=False)
        await until(lambda: body.connected and not body.obstacle(), PATIENCE_S)
        await sent_between_polls(tap)
        assert (tap.messages[since:], body.report()["fault"], body.report()["asleep"]) == ([], None, True)
        assert await do("wake") == DONE
        assert tap.requests.count(("POST", "volume/set")) == 1
        assert sum(record.name.endswith("reachy.link") for record in caplog.records) == 1

        twin = await mover.bodies.add(entry("twin", url=tap.url))
        assert "Another body" in await until(lambda: twin.report()["fault"])


async def test_an_unplugged_robot_is_a_fault_that_clears_by_itself(tmp_path, tap, monkeypatch):
    for name in ("HTTP_PROXY", "ALL_PROXY", "WS_PROXY"):
        monkeypatch.setenv(name, f"{tap.url}/no-proxy")
    tap.answers["daemon/status"] = {"state": "error", "error": "No response from the motors."}
    async with mover_in(tmp_path) as mover:
        body = await mover.bodies.add(entry(url=tap.url))
        assert "No response from the motors" in await until(lambda: body.report()["fault"])
        assert not body.connected
        tap.answers.clear()
        await until(lambda: body.connected, PATIENCE_S)
    assert {method for method, _ in tap.requests} == {"GET"}


async def test_an_address_is_tidied_or_refused(tmp_path):
    async with mover_in(tmp_path) as mover:
        for url in ("", "ftp://127.0.0.1", "127.0.0.1:99999", "http://a@127.0.0.1", "127.0.0.1/api", "robot.invalid"):
            with pytest.raises(BadInput, match="daemon"):
                await mover.bodies.add(entry(url=url))
    assert Reachy.Options(url=" Reachy-Mini.local/ ").url == "http://reachy-mini.local:8000"
    assert Reachy.Options(url="http://[::1]:81").url == "http://[::1]:81"
