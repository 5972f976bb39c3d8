"""Running the companion in this process, for as long as a command needs it."""

import asyncio
import atexit
import gc
import secrets
import signal
import sys
from collections.abc import AsyncIterator, Collection
from contextlib import AsyncExitStack, aclosing, asynccontextmanager, suppress
from dataclasses import dataclass

from indwell.app.companion import Companion, Role
from indwell.cli import local_audio
from indwell.home import Home
from indwell.network import listen
from indwell.server import lan_door
from indwell.server.host import build_app, local_url, serving
from indwell.server.keys import Keys
from indwell.settings import Settings
from indwell.tasks import Tasks

SWITCH_S = 0.001
"""How long a busy thread may keep the event loop waiting, each time."""


@dataclass(frozen=True)
class Running:
    companion: Companion
    url: str
    token: str
    keys: Keys


@asynccontextmanager
async def running(settings: Settings, home: Home, roles: Collection[Role], *, public: bool) -> AsyncIterator[Running]:
    """Unless `public`, the doors are for this command alone: another port, another token, and no record of either."""
    token = home.token() if public else secrets.token_urlsafe(32)
    address = (settings.host, settings.port) if public else ("127.0.0.1", 0)
    with home.owned(), listen(*address) as listener:
        companion, url = Companion(settings, home), local_url(listener)
        keys = Keys(token, companion.profiles)
        if public:
            home.announce(url)
        if task := asyncio.current_task():
            with suppress(NotImplementedError):  # Windows has no such signal to catch.
                asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
        async with aclosing(companion):
            await companion.wardrobe.start(serving=public)  # Before any model, so that no stop waits for one.
            async with serving(app := build_app(companion, keys), listener), AsyncExitStack() as doors:
                doors.push_async_callback((tasks := Tasks()).close)
                if public:
                    tasks.start(lan_door.keep_open(app, companion))
                await companion.start(roles)
                if public:
                    tasks.start(local_audio.keep_listening(companion, url, token))
                # A full collection of all that is loaded by now would hold a stop up for a tenth of a second.
                gc.freeze()
                atexit.register(gc.unfreeze)  # Or native libraries report what is frozen as leaked.
                sys.setswitchinterval(SWITCH_S)
                yield Running(companion, url, token, keys)
