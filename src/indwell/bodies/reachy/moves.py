"""Gestures and emotions. Each is an offset from wherever the head is looking, as a function of time."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from indwell.bodies.reachy.pose import Pose, antennas, clip
from indwell.packs.appearance import expression_like

FADE_S = 0.35
EXPRESSION_SIZE = 0.6
"""A reply's emotion is shown smaller than one that was asked for."""


@dataclass(frozen=True)
class Move:
    seconds: float
    shape: Callable[[float], Pose]

    def at(self, seconds: float) -> Pose:
        """It begins and ends at no offset."""
        return self.shape(seconds).times(eased(min(seconds, self.seconds - seconds) / FADE_S))


def eased(share: float) -> float:
    share = clip(share, 0, 1)
    return share * share * (3 - 2 * share)


def _wave(seconds: float, hertz: float) -> float:
    return math.sin(math.tau * hertz * seconds)


def _move(seconds: float, held: Pose, *swings: tuple[Pose, float]) -> Move:
    """Each swing is a size and a rate in hertz."""
    return Move(seconds, lambda now: held.plus(*(size.times(_wave(now, hertz)) for size, hertz in swings)))


_WAG = Pose(right_antenna=22, left_antenna=-22)

EMOTIONS = {
    "happy": _move(2.0, Pose(pitch=-7, height=2), (Pose(roll=6), 1), (_WAG, 2)),
    "sad": _move(3.0, Pose(pitch=15, height=-8).plus(antennas(100)), (Pose(yaw=4), 0.4)),
    "angry": _move(1.8, Pose(pitch=9, height=-6).plus(antennas(65)), (Pose(yaw=4), 2.5)),
    "surprised": _move(1.5, Pose(pitch=-13, height=3).plus(antennas(-28))),
    "sleepy": _move(3.4, Pose(pitch=12, roll=5, height=-7).plus(antennas(75)), (Pose(pitch=5), 0.6)),
    "love": _move(2.8, Pose(pitch=-4, roll=7).plus(antennas(-16)), (Pose(roll=4).plus(antennas(10)), 0.7)),
    "excited": _move(2.0, Pose(pitch=-6, height=-2), (Pose(height=5).plus(antennas(28)), 2), (Pose(yaw=6), 1)),
    "confused": _move(2.4, Pose(right_antenna=55), (Pose(roll=11), 0.42)),
    "thinking": _move(2.6, Pose(yaw=8, pitch=-11, roll=-6, left_antenna=35), (Pose(left_antenna=10), 1)),
}
GESTURES = {
    "nod": _move(1.6, Pose(pitch=4), (Pose(pitch=12), 1.25)),
    "shake_head": _move(1.8, Pose(), (Pose(yaw=15), 1.1)),
    "welcome": _move(2.0, Pose(pitch=-6, height=2), (Pose(pitch=5), 1), (antennas(24), 1.5)),
    "dance": _move(
        7.2,
        Pose(height=-4).plus(antennas(25)),
        (Pose(yaw=20, body_yaw=26), 0.28),
        (Pose(roll=11).plus(_WAG.times(1.8)), 0.83),
        (Pose(pitch=7, height=-5), 1.67),
    ),
}
_BY_EMOTION = {name: name for name in EMOTIONS} | {"amused": "happy", "curious": "thinking", "concerned": "sad"}
_BREATH = _move(math.inf, Pose(), (Pose(height=1.5).plus(antennas(3)), 0.2))
_SPEECH = _move(math.inf, Pose(), (Pose(pitch=3.5).plus(antennas(7)), 1.7), (Pose(yaw=2.5), 0.6), (Pose(roll=2), 0.9))


def expression_of(emotion: str) -> Move | None:
    """For one of a pack's emotions."""
    if not (name := expression_like(emotion, _BY_EMOTION)):
        return None
    return Move(EMOTIONS[name].seconds, lambda now: EMOTIONS[name].shape(now).times(EXPRESSION_SIZE))


def liveliness(seconds: float, loudness: float, *, breathing: bool) -> Pose:
    """Breathing, and the sway of speech that is `loudness` loud, from 0 to 1."""
    breath = _BREATH.shape(seconds) if breathing else Pose()
    return breath.plus(_SPEECH.shape(seconds).times(loudness)) if loudness else breath
