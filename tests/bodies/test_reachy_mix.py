"""The mix, and the decisions around it, against a head that exists only as numbers."""

import math
from collections import deque
from itertools import pairwise
from typing import get_args

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from indwell.bodies.actions import Step
from indwell.bodies.body import Bearing
from indwell.bodies.reachy.mix import MAX_STEP, TICK_S, Mix
from indwell.bodies.reachy.moves import EMOTIONS, GESTURES, expression_of
from indwell.bodies.reachy.pilot import Pilot
from indwell.bodies.reachy.pose import HIGHEST, LOWEST, LYING, UPRIGHT, Pose, unit
from indwell.bodies.reachy.repertoire import ACTIONS, Feeling
from indwell.bodies.reachy.senses import HALF_VIEW, Loudness

ONE = unit(1, 1, 1)
LOUD = np.full(16_000, 0.3, np.float32)
ARGS = {"look": {"yaw": -120, "pitch": 30}, "look_toward": {"direction": "up"}, "emotion": {"emotion": "sad"}}

angles = st.floats(-400, 400)
poses = st.tuples(*map(st.floats, LOWEST, HIGHEST)).map(lambda values: Pose(*values).clamped())
intents = st.one_of(
    st.tuples(st.just("look"), angles, angles, st.floats(0, 1)),
    st.tuples(st.just("follow"), st.none() | st.tuples(angles, angles)),
    st.tuples(st.just("play"), st.sampled_from([*EMOTIONS.values(), *GESTURES.values()])),
)
spells = st.lists(st.tuples(intents, st.integers(1, 60), st.floats(0, 1), st.booleans()), min_size=1, max_size=6)


@settings(max_examples=80)
@given(poses, spells)
def test_the_mix_stays_in_range_and_never_jumps(start, spells):
    mix, path = Mix(start), [start, start]
    for (name, *arguments), ticks, loudness, breathing in spells:
        getattr(mix, name)(*arguments)
        path += [mix.step(loudness, breathing=breathing) or mix.pose for _ in range(ticks)]
    assert all(pose.in_range for pose in path)
    steps = [after.plus(before.times(-1)) for before, after in pairwise(path)]
    assert max(step.distance(Pose(), MAX_STEP) for step in steps) <= 1 + 1e-9
    assert max(before.distance(after, MAX_STEP) for before, after in pairwise(steps)) <= 0.6 + 1e-9


@given(poses)
def test_a_pose_survives_the_wire(pose):
    target = pose.target()
    back = Pose.read(np.reshape(target["head"], (4, 4)).tolist(), target["body_yaw"], target["antennas"])
    assert back.distance(pose, ONE) < 1e-6


class Rig:
    """A pilot whose head reaches each target `lag` ticks later."""

    def __init__(self, pose=UPRIGHT, *, motors_on=True, lag=2, breathing=True):
        self.pilot, self.head, self.now = Pilot(), pose, 0.0
        self.pilot.motors_on, self.pilot.breathing = motors_on, breathing
        self.held = self.jammed = False
        self.orders, self.outcomes = [], []
        self._under_way = deque([None] * lag)
        self.run(0.2)

    def run(self, seconds):
        """Returns what was sent meanwhile."""
        before = len(self.orders)
        for _ in range(round(seconds / TICK_S)):
            self.now += TICK_S
            self.pilot.read(self.head, self.now)
            target = None
            for order in self.pilot.tick(self.now, held=self.held):
                self.orders.append(order)
                if isinstance(order, Pose):
                    target = order
                else:
                    self.pilot.motors_on = order == "enabled"
            self._under_way.append(target)
            if (arrived := self._under_way.popleft()) and self.pilot.motors_on and not self.jammed:
                self.head = arrived
        return self.orders[before:]

    def begin(self, name, **args):
        return self.pilot.begin(Step(name, args), lambda outcome: self.outcomes.append((outcome.state, outcome.reason)))

    def do(self, name, **args):
        assert not self.begin(name, **args)
        while self.pilot.doing and self.now < 60:
            self.run(TICK_S)
        return self.outcomes.pop()

    def tempt(self):
        self.pilot.gaze(Bearing(0.8, 0, self.now))
        self.pilot.express("happy")
        self.pilot.loudness.add(LOUD, 16_000, self.now)


@pytest.mark.parametrize("name", ACTIONS)
def test_every_action_completes_on_a_slow_head(name):
    assert Rig(lag=9).do(name, **ARGS.get(name, {})) == ("completed", "")


def test_every_feeling_has_a_move_and_a_pack_emotion_maps_to_a_smaller_one():
    assert set(EMOTIONS) == set(get_args(Feeling))
    assert 0 < expression_of("Sorrow").at(1).pitch < EMOTIONS["sad"].at(1).pitch
    assert [expression_of(name) for name in ("neutral", "dance", "../sad")] == [None] * 3


@pytest.mark.parametrize("name", ["look", "nod", "emotion", "nap"])
def test_a_jammed_head_is_not_said_to_have_moved_and_is_not_pushed(name):
    rig = Rig(UPRIGHT._replace(pitch=-5), breathing=False)
    rig.jammed = True
    assert rig.do(name, **ARGS.get(name, {})) == ("failed", "not_reached")
    assert max(abs(order.yaw) for order in rig.orders) < 35
    assert rig.orders[-1] == rig.head
    assert "disabled" not in rig.orders


def test_motors_go_off_only_once_it_lies_and_on_before_it_rises():
    rig = Rig(UPRIGHT._replace(yaw=90, body_yaw=80))
    assert rig.do("nap") == ("completed", "")
    assert rig.orders[rig.orders.index("disabled") - 1].distance(LYING, ONE) < 1
    rig.tempt()
    assert (rig.begin("welcome"), rig.run(2), rig.pilot.asleep) == ("asleep", [], True)
    assert rig.pilot.begin(Step("nod"), print, by_person=False) == "asleep"
    rig.orders.clear()
    assert rig.do("look", yaw=20, pitch=0) == ("completed", "")
    assert rig.orders[0] == "enabled"
    assert max(a.distance(b, MAX_STEP) for a, b in pairwise([LYING, *rig.orders[1:]])) <= 1.01


@pytest.mark.parametrize(("pose", "motors_on"), [(LYING, True), (LYING, None), (UPRIGHT, False)])
def test_a_robot_that_is_found_asleep_is_left_alone(pose, motors_on):
    rig = Rig(pose, motors_on=motors_on)
    rig.tempt()
    rig.run(2)
    assert rig.orders == []


def test_a_stop_freezes_it_and_nothing_asked_before_or_meanwhile_follows():
    rig = Rig(breathing=False)
    rig.begin("look", yaw=120, pitch=0)
    rig.run(0.4)
    rig.pilot.stop()
    rig.held = rig.pilot.breathing = True
    rig.tempt()
    assert (rig.outcomes, rig.run(2)) == ([("cancelled", "stopped")], [])
    rig.held = rig.pilot.breathing = False
    assert rig.run(2) == []


def test_nothing_is_replayed_after_a_lost_link():
    rig = Rig(breathing=False)
    rig.begin("dance")
    rig.run(1)
    rig.pilot.lose_link()
    assert (rig.outcomes, rig.begin("nod")) == ([("unknown", "link_lost")], "not_connected")
    assert rig.run(3) == []


@pytest.mark.parametrize(
    ("sign", "reason"),
    [({"app": "Radio"}, "other_app"), ({"daemon_moving": True}, "other_motion"), ({}, "other_motion")],
)
def test_it_yields_and_resumes_from_where_the_head_was_left(sign, reason):
    rig = Rig()
    rig.begin("nod")
    rig.run(0.2)
    vars(rig.pilot).update(sign)
    rig.jammed = True
    for yaw in range(15, 61, 5):
        rig.head = UPRIGHT._replace(yaw=yaw, roll=25)
        rig.tempt()
        assert (rig.run(0.5), rig.begin("nod")) == ([], reason)
    assert rig.outcomes == [("failed", reason)]
    left, rig.jammed, rig.pilot.app, rig.pilot.daemon_moving = rig.head, False, "", False
    resumed = rig.run(12)
    assert max(a.distance(b, MAX_STEP) for a, b in pairwise([left, *resumed])) <= 1
    assert (resumed[-1].in_range, round(resumed[-1].yaw)) == (True, 60)


def watch(rig, face_yaw, seconds, age_s=0.4):
    """Five pictures a second, each of which takes `age_s` to be read. Returns the head's yaws."""
    pictures, yaws = deque(), []
    for _ in range(round(seconds / 0.2)):
        right = math.tan(math.radians(rig.head.yaw - face_yaw)) / HALF_VIEW
        pictures.append(Bearing(right, 0, rig.now + 0.1))
        rig.run(0.2)
        if rig.now - pictures[0].at >= age_s:
            rig.pilot.gaze(pictures.popleft())
        yaws.append(rig.head.yaw)
    return yaws


def test_gaze_settles_on_a_face_in_old_pictures_without_overshooting():
    yaws = watch(Rig(), -35, 4)
    assert min(yaws) > -38
    assert yaws[-1] == pytest.approx(-35, abs=3)


def test_a_face_low_in_the_picture_lowers_the_head_and_none_holds_it_still():
    rig = Rig(breathing=False)
    rig.pilot.gaze(Bearing(0, 0.4, rig.now))
    rig.run(0.2)
    rig.pilot.gaze(None)
    rig.run(1)
    assert 5 < rig.head.pitch < 18
    for useless in (None, Bearing(math.nan, 0, rig.now), Bearing(1, 0, rig.now - 60)):
        rig.pilot.gaze(useless)
        assert rig.run(0.5) == []


def test_a_look_overrides_gaze_for_a_while_and_following_can_be_switched():
    rig = Rig()
    rig.do("look", yaw=20, pitch=0)
    assert watch(rig, 0, 5)[-1] == pytest.approx(20, abs=1)
    assert watch(rig, 0, 5)[-1] == pytest.approx(0, abs=3)
    rig.do("ignore_face")
    assert watch(rig, 30, 2)[-1] == pytest.approx(0, abs=3)
    rig.do("follow_face")
    assert watch(rig, 30, 3)[-1] == pytest.approx(30, abs=3)


@pytest.mark.parametrize("chunk", [160, 1000, 48_000])
def test_speech_sent_in_a_burst_is_loud_when_it_is_played(chunk):
    loudness, speech = Loudness(), np.concatenate([LOUD, LOUD * 0, LOUD])
    for start in range(0, len(speech), chunk):
        loudness.add(speech[start : start + chunk], 16_000, 10)
    assert [loudness.at(now) for now in (10.5, 11.5, 12.5, 13.1)] == [1, 0, 1, 0]
