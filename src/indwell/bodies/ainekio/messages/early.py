"""Protocol 1 as the eight-servo body speaks it. A key is a type, then the variant if the type has several."""

from indwell.bodies.ainekio.messages.shapes import (
    COUNT,
    NAME,
    NUMBERED,
    SEQ,
    U32,
    UNNUMBERED,
    Rule,
    Shape,
    distinct,
    each,
    integer,
    items,
    one_of,
    optional,
    pair,
    text,
)

MAX_PLAN_MS = 10_000
VERSION = integer(1, 1)
PROFILE = one_of("home tether")
GATE = one_of("open vad wake")
ENDING = one_of("hold stand neutral")
_JOINT = integer(0, 7)
_SLEEP_S = integer(60, 86_400)
_STREAM = {"res": one_of("QVGA VGA"), "fps": integer(0, 15)}
_EVENTS = (
    "vad_open vad_close wake_word battery_warn battery_cutoff brownout_recovered boot sd_fail sd_corrupt "
    "littlefs_fail asset_missing tts_orphan tts_overflow"
)

COMMANDS: dict[str, Shape] = {
    **each("intent/sit intent/stand intent/neutral stop snap cal_save", NUMBERED),
    **each("intent/emote intent/say", NUMBERED.plus(asset=NAME)),
    "intent/walk": NUMBERED.plus(dir=one_of("fwd back turn_l turn_r"), steps=integer(1, 10)),
    "intent/face": NUMBERED.plus(expr=NAME),
    "intent/look": NUMBERED.plus(yaw=integer(-90, 90), pitch=integer(-45, 45), **optional(ms=integer(100, 5000))),
    "motion_plan": NUMBERED.plus(
        Rule(f"frames last at most {MAX_PLAN_MS} ms", lambda m: sum(ms for ms, _ in m["frames"]) <= MAX_PLAN_MS),
        map=integer(1, 1),
        frames=items(pair(integer(100, 5000), items(integer(0, 18_000), 8)), 1, 32),
        end=ENDING,
    ),
    "tts": NUMBERED.plus(op=one_of("start end cancel")),
    "cam": NUMBERED.plus(on=bool, **_STREAM),
    "mic": NUMBERED.plus(on=bool, gate=GATE),
    "wake": NUMBERED.plus(enabled=bool, model=NAME),
    "profile": NUMBERED.plus(name=PROFILE),
    **each("state/idle state/doze", NUMBERED),
    "state/sleep": NUMBERED.plus(sleep_s=_SLEEP_S),
    "mode": NUMBERED.plus(name=one_of("calibrate normal")),
    "servo": NUMBERED.plus(id=_JOINT, deg=float, ms=integer(0, 5000)),
    "limits": NUMBERED.plus(
        Rule("center lies between min and max", lambda m: m["min"] <= m["center"] <= m["max"]),
        id=_JOINT,
        invert=bool,
        **each("min center max", float),
    ),
    "pose_save": NUMBERED.plus(
        Rule("servos names a joint twice", lambda m: len(dict(m["servos"])) == len(m["servos"])),
        name=NAME,
        servos=items(pair(_JOINT, float), 1, 8),
    ),
}

SHAPES: dict[str, Shape] = {
    **COMMANDS,
    "hello": UNNUMBERED.plus(
        distinct("features"),
        ver=VERSION,
        fw=text(32),
        id=text(64),
        auth=text(128),
        **optional(features=items(NAME, 0, 16)),
    ),
    "welcome": UNNUMBERED.plus(ver=VERSION, epoch=U32, profile=PROFILE),
    "err": UNNUMBERED.plus(code=one_of("auth ver")),
    **each("ping pong", UNNUMBERED),
    "ack": NUMBERED.plus(**optional(sleep_s=_SLEEP_S)),
    "nak": Shape(
        Rule("seq may be absent only with the code malformed", lambda m: "seq" in m or m["code"] == "malformed"),
        code=one_of("stale malformed unknown mode unsafe limit busy profile asset_missing"),
        **optional(seq=SEQ, msg=text(160)),
    ),
    "done": NUMBERED,
    "cancelled": NUMBERED.plus(code=one_of("stop overflow disconnect reconnect")),
    "status": Shape(
        vbat=float,
        rssi=integer(-127, 0),
        state=one_of("active idle dozing deep-sleep failsafe"),
        sd=bool,
        **each("uptime heap cam_drops spk_underruns mic_drops", COUNT),
        **optional(wake_model=NAME, **each("camera_ready wake_enabled wake_ready", bool)),
    ),
    "cam_meta": Shape(counter_base=U32, **_STREAM),
    **{f"event/{name}": Shape() for name in _EVENTS.split()},
}
