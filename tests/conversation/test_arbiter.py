import asyncio

import pytest

from indwell.models.arbiter import Arbiter, Urgency

pytestmark = pytest.mark.looptime


async def test_the_most_urgent_goes_next_and_a_cancelled_step_keeps_its_cores_until_it_ends():
    arbiter, log, clock = Arbiter(2), [], asyncio.get_running_loop().time

    def start(urgency):
        async def step():
            log.append((urgency, clock() - began))
            await asyncio.sleep(1)

        return asyncio.create_task(arbiter.run(urgency, step))

    began = clock()
    tasks = [start(urgency) for urgency in (Urgency.REPLY, Urgency.AHEAD, Urgency.VOICE, Urgency.HEARING)]
    await asyncio.sleep(0.5)
    tasks[0].cancel()
    tasks[2].cancel()
    await asyncio.wait(tasks)
    assert log == [(Urgency.REPLY, 0), (Urgency.HEARING, 1), (Urgency.AHEAD, 2)]
