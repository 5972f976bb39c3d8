"""The gateway over real sockets, with the emulator or a bare client at the other end."""

import asyncio
import json
import re
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import numpy as np
import pytest
from support.bodies import PERSON, added, bare, emulated, ended, mover_in, received, seen, until
from support.servers import in_own_network

from indwell.bodies.actions import Step
from indwell.bodies.ainekio import frames
from indwell.bodies.ainekio.emulator.faults import GARBAGE
from indwell.bodies.roster import Entry
from indwell.bodies.words import Reader
from indwell.errors import BadInput
from indwell.work import movement

DONE = ("completed", "")
BIG_STILL = b"\xff\xd8" + bytes(256 * 1024 - 4) + b"\xff\xd9"
ROOT = Path(__file__).parents[2]


@pytest.fixture
async def mover(tmp_path):
    async with mover_in(tmp_path) as mover:
        yield mover


@asynccontextmanager
async def worn(mover, robot_id="rex", **options):
    body, token = await added(mover, robot_id)
    async with emulated(mover.bodies.gateway.urls[0], robot_id, token, **options) as robot:
        await until(lambda: body.connected and "photo" in body.actions)
        yield body, robot


async def closed_with(socket):
    await asyncio.wait_for(socket.wait_closed(), 20)
    return socket.close_code


def tone(seconds):
    return (0.3 * np.sin(np.arange(round(16_000 * seconds)) / 5)).astype(np.float32)


@pytest.mark.parametrize("servos", [8, 12])
async def test_the_body_completes_everything_that_is_offered(mover, servos):
    args = {
        "turn": {"direction": "right", "steps": 2},
        "face": {"expression": "love"},
        "plan": {"frames": [[100, [4500] * servos]], "end": "hold"},
    }
    async with worn(mover, servos=servos, pace=500) as (body, robot):
        offered = [action.name for action in body.actions.values() if not action.continuous]
        assert {"sit", "walk", "turn", "wave", "plan", "photo"} <= set(offered) and "look" not in offered
        for name in offered:
            assert await ended(await mover.ask(body, [Step(name, args.get(name, {}))], PERSON)) == [DONE], name
        assert len(seen(robot, "motion_started")) == len(offered) - 2
        assert body.still.startswith(b"\xff\xd8") and len(seen(robot, "connected")) == 1


async def test_only_what_a_body_declares_is_offered(mover):
    body, token = await added(mover)
    parts = {"motion": True, "speaker": False, "microphone": False, "camera": False}
    features = ["body_capabilities_v1", "body_commands_v1"]
    for hello, offered in [
        ({"features": features[:1], "capabilities": parts}, []),
        (
            {"features": features, "capabilities": parts | {"commands": ["stand", "left", "hop"]}},
            ["stand", "turn", "hop"],
        ),
        ({"features": features, "capabilities": parts | {"motion": False, "commands": ["stand", "face"]}}, ["face"]),
    ]:
        async with bare(mover, token, model="v2-12servo", **hello) as socket:
            await socket.recv()
            assert list(body.actions) == offered and body.speaker is None


async def test_the_handshake_turns_away_what_it_should(mover):
    _, token = await added(mover)
    for arguments, code in [
        ({"token": "wrong"}, 4001),
        ({"token": token, "id": "nobody"}, 4001),
        ({"token": token, "ver": 2}, 4002),
        ({"token": token, "fw": 7}, 1002),
        ({"token": token, "path": "/robot?x=1"}, 1008),
    ]:
        async with bare(mover, **arguments) as socket:
            assert await closed_with(socket) == code


async def test_a_token_is_replaced_rotated_revoked_and_never_stored(mover, tmp_path):
    body, token = await added(mover)
    async with bare(mover, token) as first:
        await first.recv()
        async with bare(mover, token) as second:
            assert await closed_with(first) == 4000 and body.connected
            rotated = mover.bodies.issue_token(body)
            assert await closed_with(second) == 4001
    async with bare(mover, token) as old, bare(mover, rotated) as new:
        assert await closed_with(old) == 4001 and json.loads(await new.recv())["t"] == "welcome"
        mover.bodies.change(body, token_digest="")
        assert await closed_with(new) == 4001
    assert not any(rotated.encode() in path.read_bytes() for path in tmp_path.rglob("*.json*"))


async def test_epochs_rise_across_connections_and_restarts(tmp_path):
    epochs = []
    for run in range(3):
        async with mover_in(tmp_path, virtual_clock=True) as mover:
            token = (await added(mover))[1] if not run else mover.bodies.issue_token(mover.bodies.get("rex"))
            for _ in range(2):
                async with bare(mover, token) as socket:
                    epochs.append(json.loads(await socket.recv())["epoch"])
    assert epochs == sorted(set(epochs))


async def test_a_silent_body_is_dropped_and_its_command_is_unknown(mover):
    body, token = await added(mover)
    async with bare(mover, token) as socket:
        await socket.recv()
        assert await ended(await mover.ask(body, [Step("sit")], PERSON)) == [("unknown", "link_lost")]
        assert await closed_with(socket) == 1011
    async with bare(mover, token) as socket:
        assert [json.loads(await socket.recv())["t"] for _ in range(2)] == ["welcome", "ping"]


async def test_garbage_and_huge_stills_harm_no_link(mover):
    async with worn(mover, servos=12, still=BIG_STILL) as (body, robot), worn(mover, "bo") as (other, bystander):
        for garbage in (*GARBAGE, "[" * 100_000, '{"t":"stop","seq":1}', '{"t":"ack","seq":99}'):
            robot.send_raw(garbage)
        assert await ended(await mover.ask(body, [Step("photo")], PERSON)) == [DONE]
        assert body.still == BIG_STILL and len(seen(robot, "connected")) == 1
        robot.send_raw(bytes(frames.MAX_MESSAGE_BYTES + 1))
        await until(lambda: len(seen(robot, "connected")) == 2)
        assert await ended(await mover.ask(other, [Step("wave")], PERSON)) == [DONE]
        assert len(seen(bystander, "connected")) == 1


async def test_the_battery_refuses_and_then_cuts_off(mover):
    async with worn(mover, pace=1) as (body, robot):
        walk = await mover.ask(body, [Step("walk")], PERSON)
        await until(lambda: robot.moving)
        robot.set_battery(6.5)
        assert await ended(walk) == [("failed", "battery")]
        robot.set_battery(8)
        await until(lambda: body.connected and len(seen(robot, "connected")) == 2)
        robot.set_battery(6.9)
        await asyncio.sleep(0.5)
        assert await ended(await mover.ask(body, [Step("wave")], PERSON)) == [("rejected", "battery")]
        assert {"battery_warn", "battery_cutoff"} <= {line["event"] for line in mover.bodies.audit.newest_first()}


async def test_a_continuous_walk_is_brought_to_rest_when_nobody_renews_it(mover, monkeypatch):
    monkeypatch.setattr(movement, "LEASE_S", 0.2)
    async with worn(mover, servos=12) as (body, robot):
        assert await ended(await mover.ask(body, [Step("keep_walking")], PERSON)) == [("completed", "owner_gone")]
        walk, finish = received(robot, "intent")
        assert (walk["steps"], finish["update"], finish["speed"]) == (0, walk["seq"], 0)
        assert not robot.moving and not received(robot, "stop")


async def test_speech_is_paced_to_the_buffer_and_can_be_cancelled(mover):
    async with worn(mover) as (body, robot):
        whole, cut = body.speaker.begin(), body.speaker.begin()
        for speech, seconds in ((whole, 1.51), (cut, 20)):
            speech.write(tone(seconds))
            speech.end()
        assert (await whole.delivery).completed and robot.played[0].startswith(whole.pcm)
        await asyncio.sleep(0.5)
        cut.cancel()
        delivery = await cut.delivery
        assert (delivery.completed, delivery.synthesised_s) == (False, 20) and 0 < delivery.played_s < 10
        assert [each["how"] for each in seen(robot, "speech_ended")] == ["done", "stop"] and not received(robot, "stop")


async def test_it_never_moves_while_it_is_deaf_or_speaks_while_it_moves(mover):
    deaf_at_start = []
    async with worn(mover, pace=10) as (body, robot):
        robot._on_record = lambda record: record["what"] == "motion_started" and deaf_at_start.append(robot.deaf)
        body.speaker.begin().write(tone(20))
        await until(lambda: robot.deaf)
        records = await mover.ask(body, [Step("wave"), Step("bow")], PERSON)
        (held := body.speaker.begin()).write(tone(0.1))
        held.end()
        assert await ended(records) == [DONE, DONE] and (await held.delivery).completed
    order = [record["what"] for record in robot.records if record["what"].startswith(("speech", "motion"))]
    assert [what.split("_")[0] for what in order] == ["speech"] * 2 + ["motion"] * 4 + ["speech"] * 2
    assert deaf_at_start == [False, False]


@pytest.mark.parametrize(
    ("servos", "move"),
    [
        (8, {"t": "servo", "id": 0, "deg": 100, "ms": 100}),
        (12, {"t": "calibration", "op": "move", "id": 0, "pulse_us": 1500}),
    ],
)
async def test_calibration_has_to_be_entered_and_keeps_actions_out(mover, servos, move, monkeypatch):
    monkeypatch.setattr(movement, "WAIT_S", 0.3)
    async with worn(mover, servos=servos) as (body, robot):
        for refused in (move, {"t": "intent", "name": "sit"}, {"t": "mode", "name": "wild"}):
            with pytest.raises(BadInput):
                await body.calibrate(refused)
        await body.calibrate({"t": "mode", "name": "calibrate"})
        await body.calibrate(move)
        assert await ended(await mover.ask(body, [Step("sit")], PERSON)) == [("expired", "calibrating")]
        await body.calibrate({"t": "mode", "name": "normal"})
        assert await ended(await mover.ask(body, [Step("sit")], PERSON)) == [DONE]
        assert len(received(robot, move["t"])) == 1


async def test_settings_reach_the_body_and_a_refusal_is_shown(mover):
    async with worn(mover) as (body, robot):
        mover.bodies.change(body, options={"link": "tether", "microphone": "wake"})
        assert "did not take" in await until(lambda: body.report()["setting_fault"])
        assert received(robot, "profile")[0]["name"] == "tether" and received(robot, "wake")[0]["enabled"]


async def test_the_port_is_open_only_while_a_robot_needs_it_and_only_on_loopback(mover):
    gateway = mover.bodies.gateway
    assert not gateway.listening
    body, _ = await added(mover)
    assert [each.getsockname()[0] for each in gateway._server.sockets] == ["127.0.0.1"]
    await mover.bodies.remove(body, {})
    assert not gateway.listening


@pytest.mark.skipif(sys.platform != "linux", reason="The LAN is tried only inside a network namespace.")
def test_a_robot_finds_the_gateway_on_the_lan_only_once_that_is_chosen(tmp_path):
    record = {"protocol": "1", "path": "/robot", "transport": "lan", "tls": "0"}
    assert in_own_network("gateway", tmp_path) == [[False, None], [True, None], [True, record], [False, None]]


async def test_the_body_in_the_manual_works(tmp_path, capsys):
    example = {}
    exec(re.search(r"```python\n(.*?)```", (ROOT / "docs" / "bodies.md").read_text(), re.S)[1], example)
    async with mover_in(tmp_path, kinds={"lamp": example["Lamp"]}) as mover:
        lamp = await mover.bodies.add(Entry(id="desk", kind="lamp", name="Desk", profile="default"))
        request = Reader(list(lamp.actions.values()), {}, "Wren", "en").read("Could you please tilt two notches?")
        assert request.clear and await ended(await mover.ask(lamp, request.steps, PERSON)) == [DONE]
    assert capsys.readouterr().out == "tilt 2\n"
