"""From a camera to a greeting, a motion and a gaze, on a virtual clock with scripted models."""

import asyncio
from collections import Counter
from contextlib import asynccontextmanager
from copy import copy
from dataclasses import replace
from types import SimpleNamespace

import pytest
from PIL import Image
from support.bodies import PERSON, Puppet, ended, mover_in
from support.portraits import encoded
from support.scripted import Caller, scripted_conversation

from indwell.app.welcoming import RETRY_S, Welcoming
from indwell.bodies.actions import Step
from indwell.bodies.reachy.repertoire import ACTIONS
from indwell.errors import BadInput, ModelFailed
from indwell.home import Home
from indwell.household.matching import enrolled
from indwell.household.register import Register
from indwell.household.sightings import Place, Sighting
from indwell.models.arbiter import Arbiter, Urgency
from indwell.profiles import Profiles
from indwell.profiles.household import Manners
from indwell.seeing.cameras import Camera, Cameras

pytestmark = pytest.mark.looptime

ADA, BEN, STRANGER = (Sighting("person", Place(right, 0, 0.2), (right * 10,)) for right in (-0.5, 0, 0.5))
REX = Sighting("pet", Place(0, 0.3, 0.5), (0.0,))


@pytest.fixture(autouse=True)
def no_threads(monkeypatch):
    """A virtual clock would run ahead of them."""

    async def at_once(work, *arguments):
        return work(*arguments)

    monkeypatch.setattr(asyncio, "to_thread", at_once)


class Head(Puppet):
    def __init__(self, entry, changed):
        super().__init__(entry, changed)
        self.actions, self.takes_s, self.gazes = ACTIONS, 2, []

    def gaze(self, face):
        self.gazes.append(face and face.right)

    def report(self):
        return {"following": True}


class ScriptedLookout:
    def __init__(self):
        self.present, self.asked, self.fault = [], Counter(), None
        self.fetched = {"person", "pet"}

    def is_fetched(self, kind):
        return kind in self.fetched

    async def prepare(self, kind):
        self.asked["prepare"] += 1
        if self.fault:
            raise self.fault

    async def places(self, jpeg, narrowest):
        self.asked["places"] += 1
        return [each.place for each in self.present if each.kind == "person"]

    async def face(self, jpeg, place):
        self.asked["face"] += 1
        return next(each for each in self.present if each.place == place)

    async def sightings(self, jpeg, kind):
        self.asked[kind] += 1
        return [each for each in self.present if each.kind == kind]

    async def close(self):
        pass

    close_if_idle = close


class House:
    def __init__(self, home, mover):
        self.mover, self.head, self.guest = mover, mover.bodies.all["mini"], False
        self.conversation, self.profile = scripted_conversation(mover=mover), Profiles(home).get("default")
        self.caller, self.arbiter, self.sight = (
            Caller(self.conversation),
            Arbiter(2),
            SimpleNamespace(cameras=Cameras()),
        )
        wardrobe = SimpleNamespace(bodies=mover.bodies, mover=mover, serving=True)
        self.welcoming = Welcoming(home, self.sight, None, self.arbiter, wardrobe, self._resident)
        self.lookout = self.welcoming.lookout = ScriptedLookout()
        self.register = Register(self.profile.folder, asyncio.get_running_loop().time)
        self.welcoming._registers[self.profile.folder] = self.register
        self.plug_in()

    def plug_in(self, body="mini"):
        self.camera = self.sight.cameras.add(Camera(f"{body}:camera", "default", body))

    def check_private(self):
        if self.guest:
            raise BadInput("Guest mode.")

    async def _resident(self, profile):
        return self

    async def enrol(self, **sightings):
        for name, seen in sightings.items():
            await self.register.change(lambda known, n=name, s=seen: enrolled(known, n, s.kind, s.embedding))

    async def show(self, seconds, *present):
        self.lookout.present, jpeg = present, encoded(Image.new("RGB", (40, 30), (80 * len(present),) * 3))
        for _ in range(round(5 * seconds)):
            self.camera.publish(jpeg)
            await self.caller.wait(0.2)

    def times_greeted(self, name):
        return self.caller.spoken.count(name)


@asynccontextmanager
async def house_in(folder, **members):
    async with mover_in(folder, "Mini", virtual_clock=True, kinds={"puppet": Head}) as mover:
        await (house := House(Home(folder), mover)).enrol(**members)
        running = asyncio.create_task(house.welcoming.run())
        try:
            yield house
            assert not running.done()
        finally:
            running.cancel()
            await asyncio.wait([running])
            await house.caller.call.close()
            await house.conversation.aclose()


async def test_nothing_looks_until_someone_is_enrolled_or_it_is_asked_to_follow(tmp_path):
    async with house_in(tmp_path) as house:
        await house.show(5, ADA)
        assert (house.camera.per_second, house.lookout.asked, house.head.gazes) == (0, {}, [])
        assert await house.sight.recognise("default", b"") is None
        await ended(await house.mover.ask(house.head, [Step("follow_face")], PERSON))
        await house.show(5, ADA)
        assert (house.head.gazes[-1], house.lookout.asked["face"], house.caller.spoken) == (-0.5, 0, "")


async def test_an_arrival_gets_one_greeting_one_motion_and_a_steady_gaze(tmp_path):
    async with house_in(tmp_path, Ada=ADA, Ben=BEN) as house:
        await house.show(20)
        assert (house.lookout.asked["places"], house.camera.per_second) == (2, 1)
        await house.show(1.6, ADA)
        await house.show(10, ADA, BEN, STRANGER)
        assert "Ada and Ben" in house.caller.spoken
        assert set(house.head.gazes) == {None, -0.5}
        assert house.lookout.asked["places"] > 40 and house.lookout.asked["face"] <= 10
        assert await house.sight.recognise("default", b"") == ["Ada", "Ben", None]
        await house.show(3)
        assert (house.head.gazes[-1], house.camera.per_second) == (None, 1)
        house.plug_in()
        await house.show(25, ADA)
        assert (house.times_greeted("Ada"), house.head.wire) == (1, ["welcome"])


async def test_a_stranger_is_followed_and_not_greeted(tmp_path):
    async with house_in(tmp_path, Ada=ADA) as house:
        await house.show(10, STRANGER)
        assert (house.head.gazes[-1], house.caller.spoken, house.head.wire) == (0.5, "", [])


@pytest.mark.parametrize("obstacle", ["stopped", "another camera"])
async def test_only_a_body_that_saw_it_and_is_not_stopped_moves(tmp_path, obstacle):
    async with house_in(tmp_path, Ada=ADA) as house:
        house.mover.bodies.stop({}) if obstacle == "stopped" else house.plug_in(body=None)
        await house.show(10, ADA)
        assert house.times_greeted("Ada") == 1
        assert "welcome" not in house.head.wire and not any(house.head.gazes)


async def test_nobody_is_greeted_over_a_conversation_or_after_it(tmp_path):
    async with house_in(tmp_path, Ada=ADA) as house:
        await house.show(2, ADA)
        await house.caller.say("how are you")
        await house.show(30, ADA)
        assert (house.caller.outcomes, house.times_greeted("Ada"), house.head.wire) == (["completed"], 0, [])


async def test_it_does_not_look_while_a_turn_needs_the_processor(tmp_path):
    async def write():
        while True:
            await house.arbiter.run(Urgency.REPLY, lambda: asyncio.sleep(0.05))

    async with house_in(tmp_path, Ada=ADA) as house:
        writing = asyncio.create_task(write())
        await house.show(5, ADA)
        writing.cancel()
        assert not house.lookout.asked["places"]
        await house.show(3, ADA)
        assert house.head.gazes[-1] == -0.5


async def test_guest_mode_and_forgetting_close_the_camera(tmp_path):
    async with house_in(tmp_path, Ada=ADA) as house:
        await house.show(1.6, ADA)
        house.guest = True
        await house.show(20, ADA)
        assert (house.camera.per_second, await house.sight.recognise("default", b"")) == (0, None)
        house.guest = False
        await house.show(3, ADA)
        assert house.camera.per_second
        await house.register.change(lambda known: known.forgetting(frozenset([known.get("Ada").id])))
        await house.show(1, ADA)
        assert (house.camera.per_second, house.caller.spoken, house.head.wire) == (0, "", [])


@pytest.mark.parametrize("greets", [True, False])
async def test_a_pet_is_greeted_unless_that_is_turned_off_and_is_looked_for_rarely(tmp_path, greets):
    async with house_in(tmp_path, Rex=REX) as house:
        manners = house.register.household.manners.model_copy(update={"greet_pets": greets})
        await house.register.change(lambda known: known.model_copy(update={"manners": manners}))
        await house.show(20, REX)
        assert (house.times_greeted("Rex"), len(house.head.wire)) == (greets, greets)
        assert house.lookout.asked == {"prepare": 1, "pet": 2}
        assert house.register.is_here(house.register.household.get("Rex"))


async def test_a_model_that_fails_is_a_notice_and_is_tried_again(tmp_path):
    async with house_in(tmp_path, Ada=ADA) as house:
        house.lookout.fault = ModelFailed("It broke.")
        await house.show(5, ADA)
        assert house.welcoming.notices == ["No face is followed or recognised. It broke."]
        with pytest.raises(ModelFailed):
            await house.sight.recognise("default", b"")
        house.lookout.fault = None
        await asyncio.sleep(RETRY_S)
        await house.show(10, ADA)
        assert (house.welcoming.notices, house.times_greeted("Ada")) == ([], 1)


async def test_a_stranger_who_takes_someones_place_is_not_greeted_as_them(tmp_path):
    async with house_in(tmp_path, Ada=ADA) as house:
        manners = Manners(absence_s=2, cooldown_s=0, quiet_s=2)
        await house.register.change(lambda known: known.model_copy(update={"manners": manners}))
        house.plug_in(body=None)
        await house.show(10, ADA)
        await house.show(3)
        await house.show(10, replace(STRANGER, place=ADA.place))
        assert house.times_greeted("Ada") == 1


async def test_people_are_named_in_a_turn_while_the_pet_models_are_missing(tmp_path):
    async with house_in(tmp_path, Ada=ADA, Rex=REX) as house:
        house.lookout.fetched, house.lookout.present = {"person"}, [ADA, REX]
        assert await house.sight.recognise("default", b"") == ["Ada"]


@pytest.mark.parametrize("trusted", [True, False])
async def test_a_greeting_reaches_only_a_model_that_may_see_memories(tmp_path, trusted):
    async with house_in(tmp_path, Ada=ADA) as house:
        house.conversation.recollection.shows_model = trusted
        await house.show(10, ADA)
        assert house.times_greeted("Ada") == 1
        assert any("Ada" in entry.text for entry in house.conversation.history.entries) == trusted


async def test_a_request_to_follow_does_not_pass_to_a_later_body_of_that_name(tmp_path):
    async with house_in(tmp_path) as house:
        await house.show(1)
        await ended(await house.mover.ask(house.head, [Step("follow_face")], PERSON))
        await house.show(3)
        assert house.camera.per_second
        house.mover.bodies.all["mini"] = copy(house.head)
        await house.show(3)
        assert not house.camera.per_second
