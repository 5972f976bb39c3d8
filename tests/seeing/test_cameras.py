"""Cameras and their owners, on a virtual clock."""

import asyncio
from contextlib import aclosing, asynccontextmanager

import pytest
from support.pictures import centre_of, disc

from indwell.errors import BadInput, Unavailable
from indwell.seeing.cameras import Camera, Cameras
from indwell.seeing.owners import supply
from indwell.tasks import Tasks

pytestmark = pytest.mark.looptime


@pytest.fixture(autouse=True)
def no_threads(monkeypatch):
    """A virtual clock would run on while one worked."""

    async def at_once(work, *arguments):
        return work(*arguments)

    monkeypatch.setattr(asyncio, "to_thread", at_once)


class Device:
    def __init__(self):
        self.shows, self.lit, self.grabs, self.takes_s = disc("red"), False, 0, 0.03

    async def grab(self):
        self.lit, self.grabs = True, self.grabs + 1
        await asyncio.sleep(self.takes_s)
        if not self.shows:
            raise Unavailable("It is unplugged.")
        return self.shows

    async def rest(self):
        self.lit = False


@asynccontextmanager
async def owned(kind="webcam"):
    camera, device, tasks = Camera("eye", "default", kind=kind), Device(), Tasks()
    tasks.start(supply(camera, device.grab, device.rest))
    try:
        yield camera, device
    finally:
        await tasks.close()


@pytest.mark.parametrize(("kind", "takes_s"), [("webcam", 0.03), ("stills", 10)])
async def test_each_look_takes_one_new_picture_and_leaves_the_device_off(kind, takes_s):
    async with owned(kind) as (camera, device):
        device.takes_s = takes_s
        await asyncio.sleep(60)
        assert device.grabs == 0
        assert centre_of((await camera.fresh()).jpeg) == "red"
        device.shows = disc("blue")
        assert centre_of((await camera.fresh()).jpeg) == "blue"
        await asyncio.sleep(60)
        assert (device.grabs, device.lit) == (2, False)


async def test_readers_share_the_owners_frames_each_at_its_own_rate():
    async def count(per_second):
        async with aclosing(camera.frames(per_second)) as frames:
            return len([frame async for frame in frames])

    async with owned() as (camera, device):
        readers = asyncio.gather(count(1), count(5))
        await asyncio.sleep(10)
        grabs = device.grabs
        camera.close()
        slow, fast = await readers
    assert 10 <= slow <= 13
    assert 49 <= fast <= grabs <= 52


async def test_a_stream_waits_for_a_camera_that_is_plugged_in_later():
    async with owned() as (camera, device), aclosing(camera.frames(10)) as frames:
        device.shows = None
        with pytest.raises(Unavailable, match="unplugged"):
            await camera.fresh()
        first = asyncio.ensure_future(anext(frames))
        await asyncio.sleep(20)
        assert device.grabs < 15
        device.shows = disc("green")
        assert centre_of((await first).jpeg) == "green"
        assert camera.fault is None


async def test_a_corrupt_frame_reaches_no_reader():
    async with owned() as (camera, device), aclosing(camera.frames(10)) as frames:
        device.shows = disc()[:-900]
        with pytest.raises(Unavailable, match="cannot be used"):
            await camera.fresh()
        asyncio.get_running_loop().call_later(1, setattr, device, "shows", disc("blue"))
        assert centre_of((await anext(frames)).jpeg) == "blue"


async def test_an_old_frame_does_not_stand_in_for_a_camera_that_has_fallen_silent():
    camera = Camera("eye", "default")
    async with aclosing(camera.frames(1)) as frames:
        asyncio.get_running_loop().call_later(1, camera.publish, disc())
        await anext(frames)
        with pytest.raises(Unavailable, match="in time"):
            await camera.fresh()


async def test_an_owner_replaces_itself_and_nobody_else():
    cameras = Cameras()
    old, new = cameras.add(Camera("eye", "ada")), cameras.add(Camera("eye", "ada"))
    cameras.remove(old)
    with pytest.raises(BadInput, match="taken"):
        cameras.add(Camera("eye", "bo"))
    assert (old.gone, new.gone, cameras.of("ada"), cameras.of("bo")) == (True, False, [new], [])


async def test_the_camera_that_serves_is_the_speakers_own():
    cameras = Cameras()
    cameras.add(Camera("rex:photo", "ada", "rex", "stills"))
    assert cameras.serving("ada", None).id == "rex:photo"
    for each in (("webcam", "ada", None, "webcam"), ("page", "ada"), ("screen", "ada", None, "screen")):
        cameras.add(Camera(*each))
    assert [cameras.serving("ada", None, screen=screen).id for screen in (False, True)] == ["page", "screen"]
    assert cameras.serving("ada", "rex", screen=True).id == "rex:photo"
    assert cameras.serving("ada", "kitchen") is cameras.serving("bo", None) is cameras.serving("bo", "rex") is None
