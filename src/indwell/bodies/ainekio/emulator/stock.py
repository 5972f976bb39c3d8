"""What each body comes with."""

from indwell.bodies.ainekio.messages import Message

EMOTE_MS = {
    **{"rest": 20, "stand": 20, "dead": 220, "point": 2020, "shrug": 2720, "freaky": 2820, "wave": 3120},
    **{"swim": 3220, "crab": 3220, "dance": 3320, "worm": 3420, "shake": 3420, "cute": 3420, "bow": 3820},
    "pushup": 5120,
}
MOTION_MS = EMOTE_MS | {"walk_forward": 6120, "walk_backward": 6020, "turn_left": 8020, "turn_right": 8020}
GAIT_OF = {"fwd": "walk_forward", "back": "walk_backward", "turn_l": "turn_left", "turn_r": "turn_right"}
SOUND_CLIPS = ("greeting_1", "setup_required", "wifi_connected")
WAKE_MODEL = "ainekio"

_MOODS = "happy sad angry surprised sleepy love excited confused thinking"
FACES = frozenset(
    [*EMOTE_MS, *f"walk default idle idle_blink {_MOODS}".split(), *(f"talk_{mood}" for mood in _MOODS.split())]
)
_LATER_FACES = (
    "neutral bored listening curious walk_slow run crawl lay_down crouch sit nod celebrate stretch macarena salsa "
    "surprised_motion sad_motion turn_left_90 turn_right_90 number_one number_two upright"
)
LATER_FACES = FACES.union(_LATER_FACES.split())

_LATER_FEATURES = (
    "command_deadline_v1 body_capabilities_v1 body_commands_v1 walk_controls_v2 run_gait_v1 crab_gait_v1 "
    "walk_steering_v1 walk_lateral_v1 motion_targets_v1 body_calibration_v2"
)
_LATER_COMMANDS = (
    "stop say face sit neutral walk backward left right crawl run "
    "crab_right crab_forward crab_backward crab_turn_left crab_turn_right"
)


def declaration(*, later: bool) -> Message:
    """The body's part of its `hello`."""
    if not later:
        return {"features": ["motion_plan_v1"]}
    parts = ("motion", "speaker", "microphone", "camera", "profile", "power", "display", "calibration")
    capabilities = dict.fromkeys(parts, True) | {"storage": False, "wake": False}
    return {
        "features": _LATER_FEATURES.split(),
        "model": "v2-12servo",
        "capabilities": {**capabilities, "commands": [*_LATER_COMMANDS.split(), *EMOTE_MS]},
    }
