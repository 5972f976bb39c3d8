"""Faces from one frame to the next: which to follow, and whose identity to ask about."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from indwell.household.sightings import Place

MAX_MISSES = 4
MAX_UNSEEN_S = 10
DOUBT_S = 2
"""A face that was out of sight for this long, or for two looks, may be someone else's in the same place."""
REACH = 2.0
"""How many of its own widths a face can move between two looks. The camera may be turning too."""
EAGER_CHECKS = 3
RECHECK_S = {True: 20, False: 3}
"""By whether it has a name."""


@dataclass(eq=False)
class Track:
    place: Place
    seen_at: float
    looks: int = 1
    misses: int = 0
    member: str | None = None
    verdict: str | None = None
    checks: int = 0
    check_at: float = -math.inf

    def learn(self, verdict: str | None, now: float) -> None:
        """It takes two verdicts in a row to give a name or to take it away: some frame flatters any stranger."""
        if verdict == self.verdict:
            self.member = verdict
        self.verdict, self.checks = verdict, self.checks + 1
        unsettled = verdict != self.member or (not self.member and self.checks < EAGER_CHECKS)
        self.check_at = now if unsettled else now + RECHECK_S[bool(self.member)]


class Tracker:
    """For one camera."""

    def __init__(self) -> None:
        self.tracks: list[Track] = []
        self._followed: Track | None = None

    @property
    def in_view(self) -> list[Track]:
        return [track for track in self.tracks if not track.misses]

    @property
    def members(self) -> set[str]:
        return {track.member for track in self.in_view if track.member}

    @property
    def followed(self) -> Place | None:
        """It stays with one face until that has gone, and is None while that one is missed."""
        return self._followed.place if self._followed and not self._followed.misses else None

    def see(self, places: Sequence[Place], now: float) -> None:
        free, unmatched = list(places), [track for track in self.tracks if now - track.seen_at <= MAX_UNSEEN_S]
        matched = []
        pairs = ((track, place) for track in unmatched for place in free if _could_be(track.place, place))
        for track, place in sorted(pairs, key=lambda pair: pair[0].place.distance_to(pair[1])):
            if track in unmatched and place in free:
                unmatched.remove(track)
                free.remove(place)
                if track.misses > 1 or now - track.seen_at > DOUBT_S:
                    track.member, track.check_at = None, min(track.check_at, now)
                track.place, track.seen_at, track.looks, track.misses = place, now, track.looks + 1, 0
                matched.append(track)
        for track in unmatched:
            track.misses += 1
        missed = [track for track in unmatched if track.misses <= MAX_MISSES]
        self.tracks = matched + missed + [Track(place, now) for place in free]
        if self._followed not in self.tracks:
            # Seen twice, so that a pattern on a cushion does not turn the head.
            steady = (track for track in self.in_view if track.looks > 1)
            self._followed = max(steady, key=lambda track: track.place.width, default=None)

    def to_check(self, now: float) -> Track | None:
        """One at a time, since an embedding costs several detections."""
        due = (track for track in self.in_view if track.check_at <= now)
        return min(due, key=lambda track: (track.check_at, -track.place.width), default=None)


def _could_be(before: Place, after: Place) -> bool:
    return before.distance_to(after) <= REACH * before.width and 0.5 <= after.width / before.width <= 2
