"""Arrivals, on a clock that the test turns."""

from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from indwell.household.attendance import MOMENT_S, NIGHT_S, Attendance, Record
from indwell.profiles.household import Manners

MANNERS = Manners(absence_s=60, cooldown_s=200, quiet_s=15)


class Room:
    def __init__(self):
        self.attendance, self.now, self.spoke_at, self.greetings = Attendance(), 1000, 0, []

    def watch(self, seconds, seen="", *, talking=False, cameras=(None,)):
        """Each letter of `seen` is someone whom the last camera sees."""
        for _ in range(seconds):
            self.now += 1
            self.spoke_at = self.now if talking else self.spoke_at
            for body in cameras:
                self.attendance.observe(seen if body == cameras[-1] else "", body, MANNERS, self.now)
            if due := self.attendance.due(self.now - self.spoke_at, MANNERS, self.now):
                self.greetings.append((self.now, "".join(arrival.member for arrival in due), due[0].body))
        return self

    def restart(self, after_s):
        self.attendance = Attendance(Record.model_validate_json(self.attendance.record.model_dump_json()))
        self.now += after_s
        return self

    @property
    def greeted(self):
        return [who for _, who, _ in self.greetings]


def test_only_a_real_absence_that_ends_after_the_cooldown_earns_another_greeting():
    room = Room().watch(10, "a").watch(70).watch(300, "a")
    assert room.greeted == ["a"]
    assert room.watch(50).watch(10, "a").greeted == ["a"]
    assert room.watch(70).watch(10, "a").greeted == ["a", "a"]


def test_time_without_a_camera_is_no_absence_unless_it_is_a_night():
    room = Room().watch(300, "a")
    assert room.restart(5).watch(10, "a").restart(3600).watch(3).watch(10, "a").greeted == ["a"]
    assert room.restart(-NIGHT_S).watch(10, "a").greeted == ["a"]
    assert room.restart(NIGHT_S).watch(10, "a").greeted == ["a", "a"]


def test_an_absence_is_added_up_across_a_restart():
    assert Room().watch(300, "a").watch(40).restart(100).watch(40).watch(5, "a").greeted == ["a", "a"]


def test_two_who_come_together_share_a_greeting():
    assert Room().watch(1, "b").watch(60, "ab").greeted == ["ba"]


def test_a_greeting_waits_for_a_conversation_that_is_over_but_not_for_one_that_goes_on():
    assert Room().watch(5, talking=True).watch(5).watch(20, "a").greeted == ["a"]
    assert Room().watch(5, "a", talking=True).watch(300, "a").greeted == []


def test_walking_from_one_camera_to_another_is_no_arrival():
    room = Room().watch(300, "a", cameras=("den", "hall")).watch(40, cameras=("den", "hall"))
    room.watch(300, "a", cameras=("hall", "den"))
    assert [(who, body) for _, who, body in room.greetings] == [("a", "hall")]


def test_whoever_is_enrolled_at_the_camera_or_forgotten_meanwhile_is_not_greeted():
    (room := Room()).attendance.introduce("a", room.now)
    room.watch(1, "ab").attendance.keep_only(["a"])
    assert room.watch(30, "a").greeted == []


SPELLS = st.tuples(st.integers(1, 150), st.sampled_from(["", "", "a", "b", "ab"]), st.booleans(), st.integers(0, 900))


@given(st.lists(SPELLS, max_size=10))
def test_any_day_keeps_every_rule(spells):
    room, watched_s, seen_at, arrivals = Room(), 0, {}, {"a": [], "b": []}
    for seconds, seen, talking, off_s in spells:
        for who in seen:
            if watched_s + 1 - seen_at.get(who, -MANNERS.absence_s) >= MANNERS.absence_s:
                arrivals[who].append(room.now + 1)
            seen_at[who] = watched_s + seconds
        before = len(room.greetings)
        room.watch(seconds, seen, talking=talking)
        assert all(at - room.spoke_at >= MANNERS.quiet_s for at, _, _ in room.greetings[before:])
        watched_s += seconds
        if off_s > 600:
            room.restart(off_s)
    for who, arrived in arrivals.items():
        times = [at for at, greeted, _ in room.greetings for each in greeted if each == who]
        assert all(any(0 <= at - arrival <= MOMENT_S for arrival in arrived) for at in times)
        assert all(later - earlier >= MANNERS.cooldown_s for earlier, later in pairwise(times))
