"""What an Ainekio can do, going by what it declared, and each action as a command on the wire."""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cache
from typing import Annotated, Any, Literal, Self

import regex
from pydantic import Field, create_model, model_validator

from indwell.bodies.actions import Action, Arguments, Step, by_name

EIGHT_SERVOS = "v1-8servo"
STOCK_EMOTES = "rest wave dance swim point pushup bow cute freaky worm shake shrug dead crab"
STOCK_COMMANDS = frozenset(f"sit stand neutral face walk backward left right {STOCK_EMOTES}".split())
MAX_PLAN_MS = 10_000
MAX_SIGNED_TARGET = 9000
"""The wire allows any angle on twelve servos. A plan is held to a quarter turn from neutral."""
_POSES = ("sit", "stand", "neutral")
_DIRECTIONS = {
    "walk": {"forward": ("walk", "fwd"), "backward": ("backward", "back")},
    "turn": {"left": ("left", "turn_l"), "right": ("right", "turn_r")},
}
"""Each direction's name in a body's list of commands, and on the wire."""
_NOT_CLIPS = regex.compile(
    r"stop|say|face|look|walk|backward|left|right|turn|photo|plan|keep_walking|crawl|run|crab_.*"
)
_STAYS_PUT = frozenset(f"{STOCK_EMOTES} nod celebrate stretch surprised sad curious lay_down crouch upright".split())
"""A clip that is not known to stay on the spot is taken to travel."""

Expression = Literal[
    "default", "happy", "sad", "angry", "surprised", "sleepy", "love", "excited", "confused", "thinking"
]
Steps = Annotated[int, Field(ge=1, le=10)]
Duration = Annotated[int, Field(ge=100, le=5000)]


class Face(Arguments):
    expression: Expression


class _Plan(Arguments):
    frames: list[Any]
    end: Literal["hold", "stand", "neutral"] = "stand"

    @model_validator(mode="after")
    def _short_enough(self) -> Self:
        if sum(duration for duration, _ in self.frames) > MAX_PLAN_MS:
            raise ValueError(f"a plan lasts at most {MAX_PLAN_MS} ms")
        return self


@cache
def _plan(joints: int, lowest: int, highest: int) -> type[Arguments]:
    target = Annotated[int, Field(ge=lowest, le=highest)]
    targets = Annotated[list[target], Field(min_length=joints, max_length=joints)]
    frame = Annotated[tuple[Duration, targets], Field(strict=False)]
    return create_model("Plan", __base__=_Plan, frames=(list[frame], Field(min_length=1, max_length=32)))


def _choice(options: tuple[str, ...], *, has_default: bool) -> Any:
    return Literal[options], options[0] if has_default else ...


@cache
def _stepping(directions: tuple[str, ...]) -> type[Arguments]:
    direction = _choice(directions, has_default=directions[0] == "forward")
    return create_model("Stepping", __base__=Arguments, direction=direction, steps=(Steps, 1))


@cache
def _walking_on(directions: tuple[str, ...], gaits: tuple[str, ...]) -> type[Arguments]:
    return create_model(
        "WalkingOn",
        __base__=Arguments,
        direction=_choice(directions, has_default=directions[0] == "forward"),
        gait=_choice(gaits, has_default=True),
        speed=(int, Field(50, ge=10, le=100)),
    )


@dataclass(frozen=True)
class Declared:
    """What a body said of itself. The defaults are an eight-servo body that says nothing."""

    model: str = EIGHT_SERVOS
    features: Collection[str] = ()
    capabilities: dict[str, Any] = field(default_factory=dict)
    camera_ready: bool = False
    missing: frozenset[str] = frozenset()
    """Clips that it turned out not to have."""

    @property
    def servos(self) -> int:
        return 8 if self.model == EIGHT_SERVOS else 12

    def has(self, part: str) -> bool:
        return bool(self.capabilities.get(part, True))

    @property
    def commands(self) -> frozenset[str]:
        return frozenset(self.capabilities.get("commands", STOCK_COMMANDS if self.servos == 8 else ())) - self.missing


def actions_of(body: Declared) -> dict[str, Action]:
    actions = _movements(body) if body.has("motion") and body.commands else []
    if "face" in body.commands and body.has("display"):
        actions.append(Action("face", "none", Face))
    if body.capabilities.get("camera", body.camera_ready):
        actions.append(Action("photo", "none"))
    return by_name(actions)


def _movements(body: Declared) -> list[Action]:
    commands = body.commands
    actions = [Action(name, "stationary") for name in _POSES if name in commands]
    ways = {
        name: tuple(direction for direction, (listed, _) in directions.items() if listed in commands)
        for name, directions in _DIRECTIONS.items()
    }
    actions += [Action(name, "travels", _stepping(directions)) for name, directions in ways.items() if directions]
    if "walk_controls_v2" in body.features and (directions := ways["walk"] + ways["turn"]):
        runs = "run" in commands and "run_gait_v1" in body.features
        gaits = ("walk",) + ("crawl",) * ("crawl" in commands) + ("run",) * runs
        actions.append(Action("keep_walking", "travels", _walking_on(directions, gaits), continuous=True))
    # On twelve servos, "crab" is a gait without an end and not a clip.
    clips = commands - set(_POSES) - ({"crab"} if body.servos == 12 else set())
    actions += [
        Action(name, "stationary" if name in _STAYS_PUT else "travels")
        for name in sorted(clips)
        if regex.fullmatch(r"[a-z0-9_]+", name) and not _NOT_CLIPS.fullmatch(name)
    ]
    if body.servos == 8 and "motion_plan_v1" in body.features:
        actions.append(Action("plan", "travels", _plan(8, 0, 18_000), spoken=False))
    elif body.servos == 12 and not {"motion_plan_v2", "motion_targets_v1"}.isdisjoint(body.features):
        actions.append(Action("plan", "travels", _plan(12, -MAX_SIGNED_TARGET, MAX_SIGNED_TARGET), spoken=False))
    return actions


def command_for(step: Step, body: Declared) -> dict[str, Any]:
    """Without its sequence number."""
    args = step.args
    match step.name:
        case "walk" | "turn" | "keep_walking":
            _, direction = (_DIRECTIONS["walk"] | _DIRECTIONS["turn"])[args["direction"]]
            going_on = {"gait": args["gait"], "speed": args["speed"]} if step.name == "keep_walking" else {}
            return {"t": "intent", "name": "walk", "dir": direction, "steps": args.get("steps", 0), **going_on}
        case "plan" if body.servos == 8:
            return {"t": "motion_plan", "map": 1, **args}
        case "plan":
            control = {"control": "targets"} if "motion_targets_v1" in body.features else {}
            return {"t": "motion_plan", "map": 2, **args, **control}
        case "face":
            return {"t": "intent", "name": "face", "expr": args["expression"]}
        case "photo":
            return {"t": "snap"}
        case pose if pose in _POSES:
            return {"t": "intent", "name": pose}
        case clip:
            return {"t": "intent", "name": "emote", "asset": clip}
