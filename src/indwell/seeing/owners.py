"""The owners of the cameras that Indwell works itself. A feed's owner is its socket."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from indwell.errors import IndwellError
from indwell.seeing.cameras import Camera
from indwell.seeing.webcam import Webcam
from indwell.tasks import abandonable

RETRY_S = 2
CLOSE_S = 2


async def supply(camera: Camera, grab: Callable[[], Awaitable[bytes]], rest: Callable[[], Awaitable[None]]) -> None:
    """Publishes frames while they are needed, and lets the device `rest` between such times. Until cancelled."""
    clock = asyncio.get_running_loop().time
    while True:
        while not camera.per_second:
            await camera.need_changed.wait()
        try:
            while camera.per_second:
                began = clock()
                try:
                    camera.publish(await grab())
                    wait_s = began + 1 / (camera.per_second or 1) - clock()
                except IndwellError as error:
                    camera.fail(str(error))
                    wait_s = RETRY_S
                if camera.per_second:
                    await camera.need_changed.wait(max(wait_s, 0))
        finally:
            await rest()


async def supply_webcam(camera: Camera, webcam: Webcam) -> None:
    async def rest() -> None:
        with suppress(TimeoutError):  # A driver that hangs must not keep Indwell from ending.
            await asyncio.wait_for(abandonable(webcam.close), CLOSE_S)

    await supply(camera, lambda: abandonable(webcam.grab), rest)
