import json
import traceback
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from indwell.bodies.ainekio.messages import Malformed, check, read
from indwell.bodies.ainekio.messages.later import SHAPES


def numbered(kind, **fields):
    return {"t": kind, "seq": 41, **fields}


HELLO = {"t": "hello", "ver": 1, "fw": "bench", "id": "rex", "auth": "hunter2"}
PARTS = {"motion": True, "speaker": True, "microphone": False, "camera": False}
STATUS = {"t": "status", "vbat": 8, "rssi": -70, "state": "idle", "uptime": 9, "heap": 1, "sd": False}
STATUS |= {"cam_drops": 0, "spk_underruns": 0, "mic_drops": 0}
WALK = numbered("intent", name="walk", dir="back", steps=3)
PLAN = numbered("motion_plan", map=1, frames=[[250, [100] * 8]], end="stand")
JOINT = {"id": 11, "channel": -1, "home_us": 1400, "invert": True}
CALIBRATION = numbered("calibration_status", dirty=False, saved=True, ready=True, joints=[JOINT | {"pulse_us": 0}] * 12)
SETTINGS = numbered("robot_settings_status", revision=2, active_index=0, pending_restart=False, setup_open=False)
SETTINGS["networks"] = [{"index": 0, "ssid": "attic", "endpoint": "ws://den/robot", "open": False}]
CAM = numbered("cam", on=True, fps=3, res="VGA")
MIC = numbered("mic", on=True, gate="vad")

BOTH = [
    HELLO,
    STATUS,
    WALK,
    PLAN,
    PLAN | {"frames": [(250, [100] * 8)]},
    CAM,
    MIC,
    {"t": "nak", "code": "malformed"},
    numbered("limits", id=2, min=5, center=5.0, max=99, invert=False),
    numbered("pose_save", name="tall", servos=[[1, 3.5], [2, 4]]),
    numbered("state", name="sleep", sleep_s=60),
    numbered("stop", colour=["any", None]),
]
ONLY_LATER = [
    HELLO | {"features": [f"f{n}" for n in range(27)]},
    WALK | {"steps": 0, "gait": "crab", "dir": "side_l", "speed": 100, "update": 40, "epoch": 1, "deadline_ms": 5},
    PLAN | {"map": 2, "frames": [[60_000, [-4500] * 12]]},
    PLAN | {"control": "targets", "frames": [[1, [-1] * 8]]},
    numbered("motion_plan", map=2, control="trajectory", trajectory="sway", end="hold"),
    numbered("intent", name="face", release=True, token="mine"),
    numbered("speaker", volume_percent=0),
    numbered("calibration", op="set", **JOINT),
    numbered("balance", op="save", enabled=True),
    numbered("motion_speed", op="save", rate=0.5),
    numbered("storage", op="retry"),
    numbered("robot_settings", op="security", revision=1, robot_token="new", epoch=1, deadline_ms=9),
    CALIBRATION,
    SETTINGS,
    CAM | {"res": "FHD", "snapshot_res": "AUTO"},
    {"t": "event", "name": "idle_rest", "event_id": 1, "clock_us": 2, "seq": 0},
]
NEITHER = [
    (HELLO | {"ver": True}, "ver"),
    (HELLO | {"id": ""}, "id"),
    (HELLO | {"seq": 1}, "seq"),
    (STATUS | {"uptime": 9.0}, "uptime"),
    (STATUS | {"vbat": True}, "vbat"),
    (WALK | {"steps": "3"}, "steps"),
    (WALK | {"dir": "side_r"}, "dir"),
    (PLAN | {"frames": [["250", [100] * 8]]}, "frames"),
    (PLAN | {"frames": [[4000, [100] * 8]] * 3}, "frames"),
    (PLAN | {"map": 2}, "map|frames"),
    ({"t": "nak", "code": "busy"}, "seq"),
    (numbered("nak", code="busy", msg=None), "msg"),
    (numbered("intent", name="emote", asset="bow\n"), "asset"),
    ({"t": "intent/sit", "seq": 1}, "no t"),
]
NOT_LATER = [
    (HELLO | {"features": ["command_deadline_v1"]}, "clock_ms"),
    (HELLO | {"features": ["body_capabilities_v1"], "model": "v2-12servo"}, "capabilities"),
    (HELLO | {"features": ["body_commands_v1"]}, "commands"),
    (HELLO | {"capabilities": PARTS | {"commands": "walk"}}, "capabilities.commands"),
    (STATUS | {"capabilities": PARTS | {"motion": 1}}, "capabilities.motion"),
    (STATUS | {"capabilities": PARTS | {"reasons": {"motion": 3}}}, "capabilities.reasons"),
    (WALK | {"speed": 9, "stride": 9, "rate": 1}, "speed"),
    (WALK | {"update": 3}, "update"),
    (WALK | {"gait": "crawl", "speed": 101}, "speed"),
    (WALK | {"lateral": 1}, "lateral"),
    (MIC | {"gain_db": 7}, "gain_db"),
    (CAM | {"exposure_us": 200}, "gain_x16"),
    (numbered("motion_speed", op="save"), "rate"),
    (numbered("robot_settings", op="get", reboot=True), "only fields"),
    (CALIBRATION | {"dirty": True}, "dirty"),
    (SETTINGS | {"wifi_password": "x"}, "only fields"),
    ({"t": "event", "name": "imu", "data": {}}, "data"),
]


def failure(message, later=True):
    with pytest.raises(Malformed) as caught:
        read(message, later=later) if isinstance(message, str) else check(message, later=later)
    return caught.value


@pytest.mark.parametrize("message", BOTH + ONLY_LATER)
def test_a_valid_message_comes_back_untouched(message):
    assert check(message, later=True) is message
    assert failure(message, later=False) if message in ONLY_LATER else check(message, later=False) is message


@pytest.mark.parametrize(("message", "field"), NEITHER + NOT_LATER)
def test_an_error_names_the_field(message, field):
    for later in (True,) if (message, field) in NOT_LATER else (True, False):
        with pytest.raises(Malformed, match=field):
            check(message, later=later)


def test_an_error_carries_what_a_peer_needs_to_answer():
    unknown, mistyped = failure(numbered("intent", name="fly")), failure(WALK | {"seq": True})
    assert (unknown.seq, unknown.nak, unknown.unknown_event) == (41, "unknown", False)
    assert (mistyped.seq, mistyped.nak) == (None, "malformed")
    assert failure({"t": "event", "name": "hiccup"}).unknown_event
    assert failure({"t": "hello", "ver": 3}).code == "ver" != failure(HELLO | {"ver": "3"}).code


@pytest.mark.parametrize("message", [HELLO | {"auth": "hunter2" * 30}, HELLO | {"features": ["a", "a"]}])
def test_an_error_never_quotes_the_token(message):
    assert "hunter2" not in "".join(traceback.format_exception(failure(message)))


@pytest.mark.parametrize(
    "value",
    ["NaN", "-Infinity", "1e999", "9" * 30, "9" * 9000, '"\\ud800"', '"\ud800"', "[" * 40 + "]" * 40, "[" * 100_000],
    ids=lambda value: ascii(value[:9]),
)
def test_unusable_json_is_refused_even_in_a_field_that_is_ignored(value):
    assert failure(f'{{"t":"ping","extra":{value}}}')


_FIELDS = sorted({"t", "name", "op"}.union(*(shape.fields for shape in SHAPES.values())))
_WORDS = sorted({word for key in SHAPES for word in key.split("/")})
_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4) | st.sampled_from(_WORDS),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(_FIELDS), inner, max_size=3),
    max_leaves=5,
)


@given(st.data(), st.sampled_from(BOTH + ONLY_LATER), st.booleans())
def test_a_damaged_message_raises_nothing_but_malformed(data, message, later):
    field = data.draw(st.sampled_from(list(message)) | st.sampled_from(_FIELDS))
    lacking = {name: value for name, value in message.items() if name != field}
    for damaged in (lacking, lacking | {field: data.draw(_VALUES)}):
        with suppress(Malformed):
            read(json.dumps(damaged), later=later)


@pytest.mark.parametrize("key", SHAPES)
def test_every_shape_can_be_built(key):
    assert SHAPES[key].model.model_json_schema()
