import asyncio
import json
from collections import Counter
from contextlib import asynccontextmanager

import httpx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner
from websockets.asyncio.server import serve

from indwell.bodies.ainekio import frames
from indwell.bodies.ainekio.emulator import Emulator, Faults
from indwell.bodies.ainekio.emulator.board import Close, Record
from indwell.bodies.ainekio.emulator.core import Core
from indwell.bodies.ainekio.messages import check
from indwell.cli.emulate import emulate
from indwell.errors import BadInput
from indwell.home import Home

WELCOME = {"t": "welcome", "ver": 1, "epoch": 4, "profile": "home", "command_deadline_v1": True}
LOUD = np.full(320, 2000, "<i2").tobytes()
SPEECH = frames.encode(frames.SPEAKER, 0, LOUD)
STOP, SNAP = {"t": "stop"}, {"t": "snap"}
START, END, CANCEL = ({"t": "tts", "op": op} for op in ("start", "end", "cancel"))
CALIBRATE = {"t": "mode", "name": "calibrate"}
NARROW = {"t": "limits", "id": 0, "min": 80, "center": 90, "max": 100, "invert": False}
SLEEP = {"t": "state", "name": "sleep", "sleep_s": 60}


def intent(name, **fields):
    return {"t": "intent", "name": name, **fields}


WAVE, ONWARD = intent("emote", asset="wave"), intent("walk", dir="fwd", steps=0, speed=40)


class Bench:
    """A core on a hand-driven clock. Each step returns, in words, what the body said besides its heartbeat."""

    def __init__(self, servos=8, welcome=WELCOME, **settings):
        self.later, self.now, self.seq, self.outputs = servos == 12, 0.0, 0, []
        self.core = Core(0, servos=servos, **settings)
        self.connect(welcome)

    def connect(self, welcome=WELCOME):
        self.said(self.core.greet("rex", "key", self.now))
        return self.receive(json.dumps(welcome))

    def said(self, outputs):
        self.outputs += outputs
        words = [f"close {each.code}" for each in outputs if isinstance(each, Close)]
        messages = [check(each, later=self.later) for each in outputs if isinstance(each, dict)]
        spoken = [" ".join(str(m[key]) for key in ("t", "seq", "code", "name") if key in m) for m in messages]
        return [each for each in spoken if each not in ("ping", "pong", "status", "event imu")] + words

    def receive(self, data):
        return self.said(self.core.receive(data, self.now))

    def send(self, command):
        self.seq += 1
        stamp = {"epoch": 4, "deadline_ms": int(self.now * 1000) + 900} if self.later else {}
        return self.receive(json.dumps({"seq": self.seq} | stamp | command))

    def wait(self, seconds):
        end, said = self.now + seconds, []
        while self.now < end:
            self.now = min(end, self.now + 1)
            said += self.receive('{"t":"pong"}')
        return said

    def battery(self, volts):
        return self.said(self.core.set_battery(volts, self.now)) + self.wait(0.1)

    def hear(self, pcm, seconds):
        return self.said(self.core.hear(pcm, self.now)) + self.wait(seconds)

    def frames(self):
        return [frames.decode(each, later=self.later) for each in self.outputs if isinstance(each, bytes)]

    def records(self, what):
        return [each.details for each in self.outputs if isinstance(each, Record) and each.what == what]


both = pytest.mark.parametrize("servos", [8, 12])


@both
def test_a_motion_takes_its_time_and_refuses_a_second(servos):
    bench = Bench(servos, pace=2)
    assert bench.send(WAVE) + bench.wait(1.5) + bench.send(WAVE) == ["ack 1", "nak 2 busy"]
    assert bench.wait(0.1) == ["done 1"]


@both
@pytest.mark.parametrize(("stop", "reply"), [(STOP, "ack 3"), (STOP | {"seq": 1}, "nak 1 stale")])
def test_a_stop_ends_motion_and_sound_even_when_stale(servos, stop, reply):
    bench = Bench(servos)
    bench.send(WAVE), bench.send(START)
    assert bench.send(stop) == [reply, "cancelled 1 stop", "cancelled 2 stop"]


def test_silence_ends_the_motion_and_leaves_nothing_to_do():
    bench = Bench()
    bench.send(intent("walk", dir="back", steps=2))
    assert bench.said(bench.core.advance(4.01)) == ["close 1011"]
    assert bench.records("motion_ended") == [{"seq": 1, "epoch": 4, "how": "failsafe"}]
    assert bench.core.deadline is None


@pytest.mark.parametrize(
    ("before", "command", "code"),
    [
        ([], intent("fly"), "unknown"),
        ([], ONWARD, "malformed"),
        ([], intent("look", yaw=0, pitch=0), "busy"),
        ([], intent("emote", asset="moonwalk"), "asset_missing"),
        ([], NARROW, "mode"),
        ([], END, "busy"),
        ([], {"t": "wake", "enabled": True, "model": "ainekio"}, "busy"),
        ([], {"t": "cam", "on": True, "fps": 11, "res": "VGA"}, "profile"),
        ([{"t": "profile", "name": "tether"}], {"t": "mic", "on": True, "gate": "open"}, "profile"),
        ([CALIBRATE, NARROW], {"t": "motion_plan", "map": 1, "frames": [[100, [10_001] * 8]], "end": "hold"}, "limit"),
        ([WAVE], CALIBRATE, "busy"),
        ([START], SLEEP, "busy"),
    ],
)
def test_refusals(before, command, code):
    bench = Bench()
    assert [bench.send(each)[0][:3] for each in before] == ["ack"] * len(before)
    assert bench.send(command)[-1] == f"nak {bench.seq} {code}"


def test_a_low_battery_locks_movement_and_a_flat_one_sleeps_until_charged():
    bench = Bench()
    assert bench.battery(6.9) + bench.send(WAVE) == ["event battery_warn", "nak 1 unsafe"]
    assert bench.send(intent("neutral")) + bench.battery(7.0) + bench.send(WAVE) == ["ack 2", "done 2", "ack 3"]
    assert bench.battery(6.7) == ["event battery_cutoff", "close 1000"]
    assert bench.records("motion_ended")[-1]["how"] == "battery"
    bench.battery(7.1)
    assert bench.core.body.state == "deep-sleep"
    assert bench.battery(7.2) + bench.connect() == ["event boot", "event brownout_recovered"]


def test_it_idles_and_sleeps_and_wakes():
    bench = Bench()
    for action, state in [(61, "idle"), (SNAP, "active"), (SLEEP, "deep-sleep"), (61, "failsafe")]:
        bench.send(action) if isinstance(action, dict) else bench.wait(action)
        assert bench.core.body.state == state


def test_speech_plays_out_before_it_is_done():
    bench = Bench()
    bench.send(intent("face", expr="love")), bench.send(START), bench.receive(SPEECH), bench.wait(0.07)
    assert bench.core.body.face == "talk_love"
    assert bench.receive(SPEECH) + bench.send(END) + bench.wait(0.02) == ["ack 3", "done 2"]
    assert bench.records("speech_ended") == [{"seq": 2, "how": "done", "frames": 2, "underruns": 2}]
    assert list(bench.core.body.speaker.played) == [LOUD * 2]


def test_the_speaker_holds_twenty_five_frames():
    bench = Bench()
    bench.send(START)
    replies = [bench.receive(SPEECH) for _ in range(28)]
    assert replies == [[]] * 25 + [["event tts_overflow", "cancelled 1 overflow"], ["event tts_orphan"], []]


def test_the_gate_adds_pre_roll_and_hang_over():
    bench = Bench()
    assert bench.hear(bytes(640 * 9) + LOUD * 3, 1) == ["event vad_open", "event vad_close"]
    assert [frame.payload == LOUD for frame in bench.frames()] == [False] * 5 + [True] * 3 + [False] * 10


def test_the_microphone_is_deaf_during_speech_and_just_after():
    bench = Bench()
    bench.hear(LOUD * 200, 0.1)
    assert bench.send(START) + bench.wait(1) == ["ack 1", "event vad_close"]
    assert bench.send(CANCEL) + bench.wait(0.79) == ["ack 2", "cancelled 1 stop"]
    assert bench.wait(0.05) == ["event vad_open"]


def test_stills_are_whole_or_chunked_and_one_too_large_fails():
    still = b"\xff\xd8" + bytes(130_000) + b"\xff\xd9"
    eight, twelve = Bench(), Bench(12, still=still)
    assert eight.send(SNAP) == twelve.send(SNAP) == ["ack 1", "cam_meta", "done 1"]
    assert [frame.kind for frame in eight.frames()] == [frames.CAMERA]
    assert list(map(frames.Assembler().add, twelve.frames()))[-1].payload == still
    assert Bench(still=still).send(SNAP) == ["ack 1", "cancelled 1 overflow"]


def test_twelve_servos_insist_on_epoch_deadline_and_valid_messages():
    bench = Bench(12)
    assert bench.send(WAVE | {"epoch": 3}) + bench.send(WAVE | {"deadline_ms": 0}) == ["nak 1 stale", "nak 2 stale"]
    assert bench.receive("{") == Bench(12).receive(b"\x10") == ["close 1002"]
    assert not Bench(12, welcome=WELCOME | {"command_deadline_v1": False}).core.linked


def test_a_continuous_walk_ends_at_speed_zero():
    bench = Bench(12)
    assert bench.send(ONWARD) + bench.wait(30) + bench.send(ONWARD | {"update": 9}) == ["ack 1", "nak 2 busy"]
    assert bench.send(ONWARD | {"update": 1, "speed": 0}) + bench.wait(1) == ["ack 3", "done 1"]


def test_twelve_servo_calibration_reports_its_joints():
    bench = Bench(12)
    change = {"t": "calibration", "op": "set", "id": 5, "channel": 5, "home_us": 1600, "invert": True}
    assert bench.send(change) + bench.send(CALIBRATE) == ["nak 1 mode", "ack 2"]
    assert bench.send(change) == ["ack 3", "calibration_status 3"]
    assert (bench.outputs[-1]["dirty"], bench.outputs[-1]["joints"][5]["home_us"]) == (True, 1600)


FINISHING = [WAVE, SNAP, START, intent("sit"), intent("say", asset="greeting_1"), intent("face", expr="sad")]
ACK_ONLY = [STOP, END, CANCEL, CALIBRATE, CALIBRATE | {"name": "normal"}, NARROW, {"t": "state", "name": "doze"}]
ACK_ONLY += [{"t": "mic", "on": True, "gate": "open"}, {"t": "cam", "on": True, "fps": 2, "res": "QVGA"}]


@both
@given(st.lists(st.sampled_from([*FINISHING, ONWARD, *ACK_ONLY]) | st.floats(0, 2) | st.integers(1, 30), max_size=25))
def test_every_command_ends_in_one_way_and_motions_never_overlap(servos, steps):
    bench, finishing = Bench(servos), {}
    for step in [*steps, STOP]:
        if isinstance(step, dict):
            bench.send(step)
            finishing[bench.seq] = step not in ACK_ONLY
        elif isinstance(step, float):
            bench.hear(LOUD, step)
        else:
            [bench.receive(SPEECH) for _ in range(step)]
    for seq, finishes in finishing.items():
        replies = " ".join(each["t"] for each in bench.outputs if isinstance(each, dict) and each.get("seq") == seq)
        assert replies in (("nak", "ack done", "ack cancelled", "ack nak") if finishes else ("nak", "ack"))
    motions = [each.what for each in bench.outputs if isinstance(each, Record) and each.what.startswith("motion")]
    assert motions == ["motion_started", "motion_ended"] * (len(motions) // 2)
    assert all(bench.frames())


@asynccontextmanager
async def dialled(answer=WELCOME, **settings):
    """An emulator, the connections that it makes, and its task."""
    sockets = asyncio.Queue()

    async def greet(socket):
        await socket.recv()
        await socket.send(json.dumps(answer))
        sockets.put_nowait(socket)
        await socket.wait_closed()

    async with asyncio.timeout(20), serve(greet, "127.0.0.1", 0, max_queue=None) as server:
        url = f"ws://127.0.0.1:{server.sockets[0].getsockname()[1]}/robot"
        emulator = Emulator(url, "rex", "key", reconnect_s=0.01, **settings)
        task = asyncio.create_task(emulator.run())
        try:
            yield emulator, sockets, task
        finally:
            task.cancel()
            await asyncio.wait([task])


@pytest.mark.parametrize(
    ("faults", "expected"),
    [(Faults(), "ack done"), (Faults(reorder=1, late_s=30), "done ack"), (Faults(duplicate=1), "ack ack done done")],
)
async def test_replies_on_a_real_socket(faults, expected):
    async with dialled(faults=faults) as (_, sockets, _):
        socket, replies = await sockets.get(), []
        await socket.send(json.dumps(intent("sit", seq=1)))
        while len(replies) < len(expected.split()):
            if "seq" in (reply := json.loads(await socket.recv())):
                replies.append(reply["t"])
        assert replies == expected.split()


async def test_it_comes_back_after_each_lost_link():
    async with dialled(faults=Faults(seed=1, drop_link=1, late_s=0.01)) as (emulator, sockets, _):
        for _ in range(6):
            await (await sockets.get()).send(json.dumps(WAVE | {"seq": 1}))
        await sockets.get()
        counts = Counter(record["what"] for record in emulator.records)
        assert counts["disconnected"] == 6 > counts["motion_started"] == counts["motion_ended"] > 0


async def test_twelve_servos_report_their_attitude_and_hear_on_a_real_socket():
    async with dialled(servos=12) as (emulator, sockets, _):
        socket, awaited = await sockets.get(), {"imu", "vad_open", "vad_close"}
        await emulator.connected.wait()
        await emulator.hear(np.full(700, 0.5, np.float32))
        while awaited:
            if isinstance(data := await socket.recv(), str):
                awaited.discard(check(json.loads(data), later=True).get("name"))


async def test_a_refused_token_ends_the_run():
    async with dialled({"t": "err", "code": "auth"}) as (_, _, task):
        with pytest.raises(BadInput, match="token"):
            await task


def expect_remedy(arguments, remedy):
    with pytest.raises(BadInput, match=remedy):
        CliRunner().invoke(emulate, arguments.split(), catch_exceptions=False, env={"INDWELL_ROBOT_TOKEN": None})


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        ("", "not running"),
        ("--servos 9", "8 or 12"),
        ("--pace nan", "above 0"),
        ("--battery -1", "8 volts"),
        ("--fault late", "name=number"),
        ("--fault lose=2", "0 to 1"),
        ("--audio absent.wav", "no file"),
        ("--token key --url nowhere", "ws://"),
    ],
)
def test_a_mistake_on_the_command_line_gets_a_remedy(arguments, remedy):
    expect_remedy(arguments, remedy)


def test_only_the_default_id_is_given_a_new_token(monkeypatch):
    asked = []

    async def post(_, path, **request):
        asked.append(path)
        if path == "/api/bodies":
            raise BadInput("It exists.", code="body_exists")
        return httpx.Response(200, json={"token": "key", "url": "nowhere"})

    monkeypatch.setattr(Home, "server_url", lambda _: "http://127.0.0.1")
    monkeypatch.setattr(httpx.AsyncClient, "post", post)
    expect_remedy("--id rex", "--token")
    expect_remedy("", "ws://")
    assert asked == ["/api/bodies", "/api/bodies", "/api/bodies/ainekio-emulator-01/token"]
