"""A robot as a camera, through the real queue, gateway and emulator."""

import asyncio
from contextlib import asynccontextmanager
from types import SimpleNamespace

import numpy as np
import pytest
from support.bodies import added, emulated, mover_in, received, until
from support.pictures import centre_of, disc

from indwell.app.eyes import Eyes
from indwell.bodies.ainekio.stills import KEPT_S, UtteranceStills
from indwell.errors import Unavailable
from indwell.home import Home
from indwell.models.arbiter import Arbiter
from indwell.models.store import Store
from indwell.outcomes import Outcome
from indwell.settings import Settings
from indwell.tasks import Tasks


@asynccontextmanager
async def sight_of(mover, folder, **seeing):
    wardrobe, tasks = SimpleNamespace(bodies=mover.bodies, mover=mover, serving=False), Tasks()
    eyes = Eyes(Settings(seeing=seeing), Home(folder), Store(folder), Arbiter(1), wardrobe)
    tasks.start(eyes.run("tiny"))
    try:
        await until(lambda: eyes.sight.model)
        yield eyes.sight
    finally:
        await tasks.close()


async def test_a_robot_is_a_camera_while_it_is_connected_and_a_still_joins_its_utterance(tmp_path):
    async with mover_in(tmp_path) as mover, sight_of(mover, tmp_path) as sight:
        body, token = await added(mover)
        assert not sight.can_look("default", "rex")
        async with emulated(mover.bodies.gateway.urls[0], "rex", token, servos=12, still=disc("blue")) as robot:
            await until(lambda: sight.can_look("default", "rex"))
            began_at = asyncio.get_running_loop().time()
            await robot.hear(np.full(3200, 0.3, np.float32))
            assert centre_of(await until(lambda: sight.still_with("rex", began_at))) == "blue"
            assert (body.still, received(robot, "snap")) == (None, [])
            assert sight.still_with("rex", asyncio.get_running_loop().time() + 1) is None

            mover.bodies.stop({"source": "test"})
            assert centre_of(await sight.look("default", "rex")) == "blue"
            assert (len(received(robot, "snap")), body.held) == (1, True)
        await until(lambda: not sight.can_look("default", "rex"))


async def test_an_earlier_photo_does_not_stand_in_for_one_that_was_refused(tmp_path):
    async with mover_in(tmp_path, "Rex") as mover, sight_of(mover, tmp_path) as sight:
        body = mover.bodies.all["rex"]
        body.still, body.outcomes = disc(), [Outcome("rejected", "busy")] * 5
        with pytest.raises(Unavailable, match="Rex took no picture"):
            await sight.look("default", "rex")


async def test_a_bodys_cameras_pass_to_its_new_profile(tmp_path):
    async with mover_in(tmp_path, "Rex") as mover, sight_of(mover, tmp_path, webcam=0, body="rex") as sight:
        before = sight.cameras.of("default")
        mover.bodies.change(mover.bodies.all["rex"], profile="guest")
        assert [(camera.id, camera.gone) for camera in before] == [("webcam", True), ("rex:photo", True)]
        assert (len(sight.cameras.of("guest")), sight.cameras.of("default")) == (2, [])


@pytest.mark.parametrize(
    ("origin", "origin_id", "counter", "joins"),
    [("audio", 70, 5, True), ("audio", 20, 5, False), ("action", 70, 5, False), ("audio", 70, 6, False)],
)
def test_only_the_announced_frame_with_the_utterances_origin_joins(origin, origin_id, counter, joins):
    stills = UtteranceStills()
    stills.take_report({"t": "event", "name": "vad_open", "origin_id": 70}, 1)
    stills.take_report({"t": "cam_meta", "origin": origin, "origin_id": origin_id, "counter_base": 5}, 2)
    stills.take_frame(counter, b"jpeg")
    stills.take_report({"t": "event", "name": "vad_close", "origin_id": 70}, 3)
    assert bool(stills.since(1.1)) is joins
    stills.forget(3 + KEPT_S)
    assert stills.since(1.1) is None
