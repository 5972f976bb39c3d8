"""The stock conversation app's tools, and which of them carries out each action."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from indwell.bodies.actions import Step

Schemas = Mapping[str, Mapping[str, Any]]
"""The parameters of each tool that a client declares, by its name."""
MOTION = frozenset(
    ["dance", "go_to_sleep", "head_tracking", "move_head", "play_emotion", "stop_dance", "stop_emotion", "sweep_look"]
)
_HOUSEKEEPING = frozenset(["forget", "idle_do_nothing", "remember", "task_cancel", "task_status"])
_HOSTED = "pollen_robotics_"
PACKET_S = 1
"""The app takes several of its microphone's periods to play each packet, so small ones come out chopped."""
_IDENTITY = re.compile(r"\b(?:You are|You're|Your name is) (?:a |the )?Reachy\b[^.\n]*\.?")
FEELINGS = {name: name for name in ("happy", "sad", "angry", "surprised", "sleepy", "excited", "confused", "thinking")}
FEELINGS |= {"love": "loving"}
EXPRESSIONS = FEELINGS | {"amused": "happy", "curious": "attentive", "concerned": "uncertain", "afraid": "scared"}
"""By a pack's emotion."""


@dataclass(frozen=True)
class Use:
    tool: str
    arguments: dict[str, Any] = field(default_factory=dict)
    seconds: float = 0
    """How long the move lasts. The app says that it has begun, and never that it has ended."""

    def fits(self, schemas: Schemas) -> bool:
        if self.tool not in schemas:
            return False
        properties = schemas[self.tool].get("properties")
        declared = [properties.get(name) if isinstance(properties, dict) else None for name in self.arguments]
        choices = [each.get("enum") if isinstance(each, dict) else None for each in declared]
        pairs = zip(self.arguments.values(), choices, strict=True)
        return all(value in allowed for value, allowed in pairs if isinstance(allowed, list))


STOPS = (Use("stop_dance", {"dummy": True}), Use("stop_emotion", {"dummy": True}))
"""Either one clears every queued move."""
STOP_TRACKING = Use("head_tracking", {"enabled": False})


def are_declared(names: Iterable[str]) -> bool:
    return not MOTION.isdisjoint(names)


def is_for_model(name: str) -> bool:
    """Indwell has a memory of its own, and the app's look-ups send their words to hosted services."""
    return name not in MOTION | _HOUSEKEEPING and not name.startswith(_HOSTED)


def scene_of(profile: str, budget: int) -> str:
    """The start of the app's profile, without its claim to the name. Rules only slow a small model."""
    lines = [line.strip() for line in _IDENTITY.sub("", profile).splitlines() if not line.startswith("#")]
    scene = "\n".join(filter(None, lines))
    return scene if len(scene) <= budget else scene[:budget].rpartition("\n")[0] or scene[:budget].rpartition(". ")[0]


def emotion(intent: str) -> Use:
    return Use("play_emotion", {"emotion": intent}, 3)


def use_for(step: Step, schemas: Schemas) -> Use | None:
    """Without arguments, the step stands for its action."""
    ways = {
        "look_toward": [Use("move_head", {"direction": step.args.get("direction", "front")}, 1)],
        "look_around": [Use("sweep_look", {}, 14)],
        "emotion": [emotion(FEELINGS[step.args.get("emotion", "happy")])],
        # The dances come with the app; the emotions are a download.
        "nod": [Use("dance", {"move": "simple_nod"}, 2), emotion("yes")],
        "shake_head": [emotion("no")],
        "dance": [Use("dance", {}, 4)],
        "follow_face": [Use("head_tracking", {"enabled": True})],
        "ignore_face": [STOP_TRACKING],
        "nap": [Use("go_to_sleep")],
        "photo": [Use("camera", {"question": "What is in front of you?"})],
    }
    return next((use for use in ways.get(step.name, ()) if use.fits(schemas)), None)
