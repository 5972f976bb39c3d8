"""Protocol 1 as the twelve-servo body extends it."""

from indwell.bodies.ainekio.messages import early, operator
from indwell.bodies.ainekio.messages.shapes import (
    COUNT,
    MAX_SEQ,
    NAME,
    NUMBERED,
    POSITIVE,
    SEQ,
    U32,
    Message,
    Rule,
    Shape,
    distinct,
    each,
    integer,
    items,
    mapping,
    needs,
    number,
    one_of,
    optional,
    pair,
    text,
    together,
    without,
)

_EARLY = early.SHAPES
_CLOCK_MS = integer(0, 2**53 - 1)
_GAIN_DB = integer(0, 42, step=6)
_RESOLUTIONS = "QVGA VGA XGA 960P FHD"
_FRACTION = number(0, 1)
_GEOMETRY = text(95)
_STAMP = optional(epoch=U32, deadline_ms=_CLOCK_MS)
_EXTERNAL_SPEECH = optional(external_speech=bool, external_speech_ms=COUNT)
_TIMED = {"event_id": COUNT, "clock_us": COUNT}

_CAPABILITIES = Shape(
    distinct("commands"),
    **each("motion speaker microphone camera", bool),
    **optional(
        commands=items(text(32), 0, 64),
        reasons=mapping(text(32), text(160, shortest=0), most=16),
        **each("profile power storage display wake calibration", bool),
    ),
).model
_AUDIO = Shape(
    gate=early.GATE,
    gain_db=_GAIN_DB,
    **each("on listening wake_enabled", bool),
    **each("rms peak wake_threshold", _FRACTION),
).model
_IMU = Shape(
    orientation_wxyz=items(float, 4),
    **each("acceleration_m_s2 angular_rate_rad_s", items(float, 3)),
    **each("timestamp_us age_us boot_id", int),
    **each("available fresh startup calibration_applied", bool),
    **optional(joint_feedback=dict),
).model


def _brings(feature: str, field: str) -> Rule:
    return Rule(f"the feature {feature} needs {field}", lambda m: feature not in m.get("features", ()) or field in m)


def _lists_commands(hello: Message) -> bool:
    features = hello.get("features", ())
    return "body_commands_v1" not in features or (
        "body_capabilities_v1" in features and "commands" in hello["capabilities"]
    )


def _plan(joints: int) -> Shape:
    frame = pair(integer(1, 2**32 - 1), items(integer(-(2**31), 2**31 - 1), joints))
    return NUMBERED.plus(
        map=integer(1, 2), frames=items(frame, 1, 32), end=early.ENDING, **optional(control=one_of("targets"))
    )


_WALK = NUMBERED.plus(
    without("speed_percent", "stride_percent", "motion_rate"),
    together("stride", "rate"),
    together("forward", "turn"),
    needs("lateral", "forward"),
    Rule("give either speed or stride and rate", lambda m: not ("speed" in m and "stride" in m)),
    Rule("update needs speed, or stride and rate", lambda m: "update" not in m or "speed" in m or "stride" in m),
    Rule("a sideways dir needs the gait crab", lambda m: not m["dir"].startswith("side") or m.get("gait") == "crab"),
    Rule(
        "speed is at most 100 in this gait",
        lambda m: m.get("gait") not in ("crawl", "crab") or m.get("speed", 0) <= 100,
    ),
    Rule(
        "the source host needs twist and 0 steps",
        lambda m: m.get("source") != "host" or ("twist" in m and not m["steps"]),
    ),
    Rule(
        "the source host opens with geometry and reference_cd",
        lambda m: m.get("source") != "host" or "update" in m or m.keys() >= {"geometry", "reference_cd"},
    ),
    dir=one_of("fwd back turn_l turn_r side_l side_r"),
    steps=integer(0, 10),
    **optional(gait=one_of("walk crawl run crab"), speed=number(0, 200), stride=number(1, 100), rate=number(0.25, 3)),
    **optional(update=SEQ, **each("forward turn lateral", number(-100, 100))),
    **optional(source=one_of("native host"), twist=items(float, 3), geometry=_GEOMETRY, reference_cd=items(float, 12)),
)

_COMMANDS: dict[str, Shape] = {
    **early.COMMANDS,
    **operator.COMMANDS,
    **{
        key: _EARLY[key].plus(**optional(playback_rate=POSITIVE))
        for key in ("intent/sit", "intent/stand", "intent/emote")
    },
    "intent/walk": _WALK,
    "intent/face": NUMBERED.plus(
        Rule("expr is required, or token with release", lambda m: ("token" if m.get("release") else "expr") in m),
        **optional(timeout_ms=U32, background=bool, release=bool, **each("expr token if_token", NAME)),
    ),
    "walk_target": NUMBERED.plus(walk=SEQ, sample=integer(1, 2**32 - 1), geometry=_GEOMETRY, feet_mm=items(float, 12)),
    "motion_plan/eight": _plan(8),
    "motion_plan/twelve": _plan(12),
    "motion_plan/trajectory": NUMBERED.plus(
        without("frames"), map=integer(2, 2), trajectory=text(32), end=one_of("hold")
    ),
    "stop": NUMBERED.plus(**optional(detach=bool)),
    "mic": _EARLY["mic"].plus(
        **optional(gain_db=_GAIN_DB, vad_mode=integer(0, 4)),
        **optional(**each("silence_ms max_recording_ms", integer(20, 15_000, step=20))),
    ),
    "wake": _EARLY["wake"].plus(**optional(threshold=_FRACTION)),
    "speaker": NUMBERED.plus(volume_percent=integer(0, 100)),
    "cam": _EARLY["cam"].plus(
        together("exposure_us", "gain_x16", "jpeg_quality"),
        Rule("exposure_us is 0 or at least 100", lambda m: not 0 < m.get("exposure_us", 0) < 100),
        Rule("gain_x16 is 0 or at least 16", lambda m: not 0 < m.get("gain_x16", 0) < 16),
        res=one_of(_RESOLUTIONS),
        **optional(snapshot_res=one_of(f"{_RESOLUTIONS} AUTO"), max_exposure_us=COUNT),
        **optional(exposure_us=integer(0, 10**6), gain_x16=integer(0, 1023), jpeg_quality=integer(1, 100)),
    ),
}
COMMAND_TYPES = frozenset(key.partition("/")[0] for key in _COMMANDS)

SHAPES: dict[str, Shape] = {
    **_EARLY,
    **{key: shape.plus(**_STAMP) for key, shape in _COMMANDS.items()},
    **operator.REPLIES,
    "hello": _EARLY["hello"].plus(
        _brings("command_deadline_v1", "clock_ms"),
        _brings("body_capabilities_v1", "model"),
        _brings("body_capabilities_v1", "capabilities"),
        Rule("the feature body_commands_v1 needs body_capabilities_v1 and capabilities.commands", _lists_commands),
        **optional(features=items(NAME, 0, 32), clock_ms=_CLOCK_MS, model=text(32), capabilities=_CAPABILITIES),
    ),
    "welcome": _EARLY["welcome"].plus(**optional(command_deadline_v1=bool), **_EXTERNAL_SPEECH),
    **each("ping pong", _EARLY["ping"].plus(**optional(clock_ms=_CLOCK_MS, audio=_AUDIO), **_EXTERNAL_SPEECH)),
    "done": NUMBERED.plus(**optional(position_verified=bool, target_adjusted_joints=integer(0, 4095))),
    "status": _EARLY["status"].plus(
        **optional(
            clock_ms=_CLOCK_MS,
            capabilities=_CAPABILITIES,
            mode=one_of("calibrate normal"),
            output_fault=integer(0, 255),
        ),
        **optional(**each("output_ready output_armed calibration_dirty calibration_saved", bool)),
        **optional(**each("power_monitor_ready microphone_ready speaker_ready display_ready", bool)),
    ),
    "cam_meta": _EARLY["cam_meta"].plus(
        together("origin", "origin_id"),
        res=one_of(_RESOLUTIONS),
        **optional(origin=one_of("request action audio"), origin_id=U32, frame_completed_us=COUNT, boot_id=COUNT),
    ),
    "event/imu": Shape(data=_IMU),
    "event/servo_feedback": Shape(data=Shape(signal_millivolts=items(float | None, 12)).model),
    "event/servo_stall": Shape(seq=integer(0, MAX_SEQ), joint_mask=integer(1, 4095), outputs_released=bool, **_TIMED),
    "event/idle_rest": Shape(seq=integer(0, MAX_SEQ), **_TIMED),
    **each("event/wake event/boot", Shape(**optional(reason=str | int, **_TIMED))),
    **each("event/vad_open event/vad_close", Shape(**optional(origin_id=U32))),
    **each("event/room_chat event/assistant_text event/user_transcript", Shape(text=text(2000))),
}


def plan_key(plan: Message) -> str:
    if plan.get("control") == "trajectory":
        return "motion_plan/trajectory"
    if plan.get("map") == 2:
        return "motion_plan/twelve"
    return "motion_plan/eight" if "control" in plan else "motion_plan"
