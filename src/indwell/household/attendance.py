"""Who is here, who has just arrived, and when to greet them."""

from collections.abc import Collection
from dataclasses import dataclass

from pydantic import BaseModel

from indwell.documents import Version
from indwell.profiles.household import WEEK_S, Manners

MAX_BLINK_S = 30
"""Longer than this between two looks, nothing was watching, and nobody is known to have left."""
NIGHT_S = 6 * 3600
"""After this long without watching, everyone has been away."""
GATHER_S = 2
"""A greeting waits this long for others who came along."""
MOMENT_S = 15
"""A greeting that has found no quiet by then is dropped."""
HERE_S = 60


class Standing(BaseModel):
    """Of someone who was never seen, both are as long as can matter."""

    unseen_s: float = WEEK_S
    ungreeted_s: float = WEEK_S


class Record(BaseModel):
    """What outlasts a restart. Durations, so that it is no diary, and so that setting the clock back is harmless."""

    version: Version = 1
    looked_at: float | None = None
    members: dict[str, Standing] = {}


@dataclass(frozen=True)
class Arrival:
    member: str
    body: str | None
    """Whose camera saw it."""
    at: float


class Attendance:
    """For one profile, across all its cameras. Times are seconds since 1970."""

    def __init__(self, record: Record | None = None) -> None:
        self.record = record or Record()
        self.waiting: list[Arrival] = []

    def observe(self, seen: Collection[str], body: str | None, manners: Manners, now: float) -> bool:
        """One look through one camera. Returns whether anyone is back, which a restart should not forget."""
        self._pass_time(now)
        back = False
        for member in sorted(seen):
            standing = self.record.members.setdefault(member, Standing())
            away = standing.unseen_s >= manners.absence_s
            if away and standing.ungreeted_s >= manners.cooldown_s and member not in self._waiting_ids:
                self.waiting.append(Arrival(member, body, now))
            back |= away or standing.unseen_s > HERE_S
            standing.unseen_s = 0
        return back

    def introduce(self, member: str, now: float) -> None:
        """Whoever is being enrolled at a camera has not just arrived."""
        self._pass_time(now)
        self.record.members.setdefault(member, Standing()).unseen_s = 0
        self.pass_over([member])

    def due(self, quiet_s: float, manners: Manners, now: float) -> list[Arrival]:
        """Those to greet now, in one sentence. Nobody is returned twice for one arrival."""
        self.waiting = [arrival for arrival in self.waiting if 0 <= now - arrival.at <= MOMENT_S]
        if not self.waiting or now - self.waiting[0].at < GATHER_S or quiet_s < manners.quiet_s:
            return []
        self._pass_time(now)
        due, self.waiting = self.waiting, []
        for arrival in due:
            self.record.members[arrival.member].ungreeted_s = 0
        return due

    def is_here(self, member: str, now: float) -> bool:
        standing, looked_at = self.record.members.get(member), self.record.looked_at
        return bool(standing and looked_at is not None and standing.unseen_s + now - looked_at <= HERE_S)

    def pass_over(self, members: Collection[str]) -> None:
        self.waiting = [arrival for arrival in self.waiting if arrival.member not in members]

    def keep_only(self, members: Collection[str]) -> None:
        self.record.members = {key: standing for key, standing in self.record.members.items() if key in members}
        self.pass_over(self._waiting_ids - set(members))

    @property
    def _waiting_ids(self) -> set[str]:
        return {arrival.member for arrival in self.waiting}

    def _pass_time(self, now: float) -> None:
        gap_s = 0 if self.record.looked_at is None else max(0, now - self.record.looked_at)
        self.record.looked_at = now
        for standing in self.record.members.values():
            standing.ungreeted_s += gap_s
            standing.unseen_s += 0 if MAX_BLINK_S < gap_s < NIGHT_S else gap_s
