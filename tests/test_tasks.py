import asyncio

import pytest

from indwell.tasks import Signal


@pytest.mark.looptime
async def test_a_wait_for_a_rounding_error_lets_its_deadline_pass():
    clock = asyncio.get_running_loop().time
    deadline = clock() + 1e-15
    await Signal().wait(deadline - clock())
    assert clock() >= deadline
