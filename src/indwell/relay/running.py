"""The life of a relay's process."""

import asyncio
import os
import signal
import sys
from contextlib import suppress

from indwell.relay.cameras import camera_named
from indwell.relay.faults import Faults
from indwell.relay.frames import Frames
from indwell.relay.link import Link
from indwell.relay.voice import Voice, Wishes
from indwell.tasks import abandonable, together


def run_relay(link: Link, wishes: Wishes, camera: str, camera_name: str, faults: Faults, *, as_child: bool) -> None:
    """Until it is told to stop. A child also stops when its input closes: its parent may have been killed."""
    source = camera_named(camera) if camera else None

    async def run() -> None:
        task = asyncio.current_task()
        assert task
        with suppress(NotImplementedError):  # Windows has no such signal to catch.
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)

        async def follow_parent() -> None:
            await abandonable(lambda: os.read(sys.stdin.fileno(), 1))
            task.cancel()

        await together(
            Voice(link, wishes, faults).run(),
            *([Frames(link, source, camera_name, faults).run()] if source else []),
            *([follow_parent()] if as_child else []),
        )

    with suppress(KeyboardInterrupt, asyncio.CancelledError):
        asyncio.run(run())
