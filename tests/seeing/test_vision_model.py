"""The embedded vision model: when it is loaded, and how it shares the processor."""

import asyncio
import subprocess
import sys
import threading

import psutil
import pytest
from support.bodies import until
from support.pictures import disc
from support.servers import eventually

from indwell.errors import ModelFailed, Unavailable
from indwell.home import cache_folder
from indwell.models import vision
from indwell.models.arbiter import Arbiter, Urgency
from indwell.models.store import Store
from indwell.models.vision import EmbeddedVision, Prompt, taking_turns
from indwell.seeing import sight as seeing

SMALL = "smolvlm-256m"
PAUSES_AND_DIES = """
import asyncio, os, pathlib, psutil, sys
from indwell.models.sidecar import Sidecar
child = "import time; from indwell.models import child; child.take_orders(); child.report_ready(1, ''); time.sleep(600)"
async def main():
    sidecar = Sidecar("child", [sys.executable, "-c", child], pathlib.Path(sys.argv[1]), pausable=True)
    await sidecar.start({})
    sidecar.pause(True)
    while psutil.Process(sidecar.pid).status() != "stopped":
        pass
    print(sidecar.pid, flush=True)
    os._exit(1)
asyncio.run(main())
"""


class Cut(Store):
    """The real cache, behind a network that is slow and has only some models."""

    def __init__(self, *available):
        super().__init__(cache_folder())
        self.available, self.asked, self.flowing = available, [], threading.Event()

    def has(self, name):
        return self.flowing.is_set() and super().has(name)

    def fetch(self, name):
        self.asked.append(name)
        self.flowing.wait(60)
        if name not in self.available:
            raise Unavailable(f"Could not download {name}.")
        return super().fetch(name)


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.looptime
async def test_reading_a_picture_gives_way_to_hearing_and_the_voice():
    arbiter, states, clock = Arbiter(2), [], asyncio.get_running_loop().time

    async def step():
        await asyncio.sleep(0.1)
        return states[-1]

    async with taking_turns(states.append, arbiter):
        for urgency in (Urgency.VOICE, Urgency.HEARING):
            await asyncio.sleep(1)
            assert states[-1] is False
            asked_at = clock()
            assert await arbiter.run(urgency, step) is True
            assert clock() - asked_at < 0.15
    assert await arbiter.run(Urgency.VOICE, step) is False


def test_a_paused_sidecar_does_not_outlive_its_parent(tmp_path):
    command = [sys.executable, "-c", PAUSES_AND_DIES, tmp_path]
    ran = subprocess.run(command, capture_output=True, timeout=120, start_new_session=True, check=False)
    assert eventually(lambda: has_ended(int(ran.stdout)))


async def test_a_first_download_is_announced_and_outlives_the_question(tmp_path, monkeypatch):
    monkeypatch.setattr(seeing, "DOWNLOAD_S", 0)
    sight, store = seeing.Sight(), Cut()
    sight.model = EmbeddedVision([SMALL], store, Arbiter(1), tmp_path, 120)
    for _ in range(2):
        first, second = [piece async for piece in sight.describe("default", disc(), "", "en")]
        assert ("only once" in first, "Ask me again" in second) == (True, True)
    store.flowing.set()
    with pytest.raises(ModelFailed, match="Could not download"):
        await sight.model.style()
    assert store.asked == [SMALL]
    await sight.model.close()


@pytest.mark.models
async def test_it_falls_back_and_is_ended_by_a_cancel_and_by_idleness(tmp_path, monkeypatch):
    (store := Cut(SMALL)).flowing.set()
    model = EmbeddedVision(["qwen3-vl-2b-vision", SMALL], store, arbiter := Arbiter(1), tmp_path, 120)
    try:
        assert (await model.style()).square
        assert "qwen3-vl-2b-vision is not in use" in model.notices[0]
        pid, heard = model.sidecar.pid, asyncio.Event()
        hearing = asyncio.create_task(arbiter.run(Urgency.HEARING, heard.wait))
        answer = asyncio.ensure_future(anext(model.answer(disc(), Prompt("What do you see?"))))
        await until(lambda: psutil.Process(pid).status() == psutil.STATUS_STOPPED, 60)
        answer.cancel()
        await until(lambda: has_ended(pid), 60)
        heard.set()
        await hearing

        monkeypatch.setattr(vision, "IDLE_S", 0.1)
        await model.style()
        pid = model.sidecar.pid
        await until(lambda: has_ended(pid) and not model.sidecar, 60)
    finally:
        await model.close()
