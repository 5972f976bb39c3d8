"""What a Reachy Mini can be asked to do."""

from typing import Literal

from pydantic import Field

from indwell.bodies.actions import Action, Arguments, by_name

Direction = Literal["left", "right", "up", "down", "front"]
Feeling = Literal["happy", "sad", "angry", "surprised", "sleepy", "love", "excited", "confused", "thinking"]


class Look(Arguments):
    yaw: float = Field(default=0, ge=-120, le=120, description="Degrees. Positive is to its left.")
    pitch: float = Field(default=0, ge=-30, le=30, description="Degrees. Positive is down.")


class LookToward(Arguments):
    direction: Direction


class Emotion(Arguments):
    emotion: Feeling


ACTIONS = by_name(
    [
        Action("look", "stationary", Look),
        Action("look_toward", "stationary", LookToward),
        Action("look_around", "stationary"),
        Action("emotion", "stationary", Emotion),
        Action("nod", "stationary"),
        Action("shake_head", "stationary"),
        Action("dance", "stationary"),
        Action("follow_face", "stationary"),
        Action("ignore_face", "stationary"),
        Action("nap", "stationary"),
        Action("wake", "stationary"),
        Action("welcome", "stationary", spoken=False),
    ]
)
