"""The twelve-servo body's settings. Each command ends with `ack` and then a `<type>_status` of the same number."""

from typing import Annotated, Any

from pydantic import Field

from indwell.bodies.ainekio.messages.shapes import (
    COUNT,
    NUMBERED,
    POSITIVE,
    Rule,
    Shape,
    each,
    integer,
    items,
    number,
    optional,
    text,
    together,
)

_JOINT = integer(0, 11)
_PULSE_US = integer(1, 65_535)
_NETWORK_INDEX = integer(0, 3)
_JOINT_SETTINGS = Shape(
    together("home_cd", "us_per_degree"),
    id=_JOINT,
    channel=integer(-1, 11),
    home_us=_PULSE_US,
    invert=bool,
    **optional(home_cd=integer(-36_000, 36_000), us_per_degree=Annotated[float, Field(gt=0, le=100)]),
)
_TUNING = {**each("strength damping", number(0)), **each("roll_deg pitch_deg", float)}
_NETWORK = Shape(index=_NETWORK_INDEX, ssid=text(32), endpoint=text(255))


def _robot_settings(*rules: Rule, **fields: Any) -> Shape:
    return NUMBERED.plus(*rules, t=str, op=str, **optional(epoch=int, deadline_ms=int), **fields).closed()


COMMANDS: dict[str, Shape] = {
    **each("calibration/get calibration/save balance/get balance/calibrate_gyro motion_speed/get", NUMBERED),
    **each("storage/get storage/retry storage/clear", NUMBERED),
    "calibration/home": NUMBERED.plus(**optional(id=_JOINT)),
    "calibration/move": NUMBERED.plus(id=_JOINT, pulse_us=_PULSE_US),
    "calibration/set": _JOINT_SETTINGS.plus(**NUMBERED.fields),
    "balance/walking": NUMBERED.plus(enabled=bool),
    "balance/save": NUMBERED.plus(together(*_TUNING), enabled=bool, **optional(**_TUNING)),
    "motion_speed/save": NUMBERED.plus(
        Rule(
            "give either rate or joint_speed_limit_deg_s", lambda m: ("rate" in m) != ("joint_speed_limit_deg_s" in m)
        ),
        **optional(rate=POSITIVE, joint_speed_limit_deg_s=POSITIVE),
    ),
    "robot_settings/get": _robot_settings(),
    "robot_settings/network": _robot_settings(revision=COUNT, **_NETWORK.fields, **optional(wifi_password=str)),
    "robot_settings/remove": _robot_settings(revision=COUNT, index=_NETWORK_INDEX),
    "robot_settings/security": _robot_settings(
        Rule("give robot_token or setup_password", lambda m: "robot_token" in m or "setup_password" in m),
        revision=COUNT,
        **optional(robot_token=text(128), setup_password=str),
    ),
    "robot_settings/apply": _robot_settings(revision=COUNT),
}

REPLIES: dict[str, Shape] = {
    "calibration_status": NUMBERED.plus(
        Rule("dirty and saved cannot both be true", lambda m: not (m["dirty"] and m["saved"])),
        Rule("joints has 8 or 12 entries", lambda m: len(m["joints"]) in (8, 12)),
        # A joint that is not being driven has no pulse.
        joints=items(_JOINT_SETTINGS.plus(pulse_us=integer(0, 65_535)).model, 8, 12),
        **each("dirty saved ready", bool),
    ),
    "balance_status": NUMBERED.plus(**each("enabled saved active", bool), **optional(**_TUNING)),
    "motion_speed_status": NUMBERED.plus(rate=POSITIVE, saved=bool),
    "storage_status": NUMBERED.plus(
        error=text(160, shortest=0),
        **each("available mounted busy", bool),
        **each("total_bytes free_bytes dropped_records", COUNT),
    ),
    # Closed, so that a password can never come back in one.
    "robot_settings_status": NUMBERED.plus(
        t=str,
        revision=COUNT,
        active_index=integer(-1, 3),
        networks=items(_NETWORK.plus(open=bool).closed().model, 0, 4),
        **each("pending_restart setup_open", bool),
    ).closed(),
}
