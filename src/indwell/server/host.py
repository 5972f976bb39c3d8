"""Running the doors on a port."""

import asyncio
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from importlib.metadata import version
from typing import Any

import uvicorn
from fastapi import FastAPI
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from indwell.app.companion import Companion
from indwell.network import address_text
from indwell.server import (
    api,
    bodies_api,
    cameras_api,
    character_api,
    chat_completions,
    face_api,
    household_api,
    memory_api,
    packs_api,
    pages,
    pairing_api,
    say_api,
    transfers,
    voices_api,
    wake_api,
    work_api,
)
from indwell.server.body_door import BodyDoor
from indwell.server.guard import Guard
from indwell.server.keys import Keys
from indwell.server.problems import explain_errors
from indwell.server.realtime import socket as realtime
from indwell.server.realtime.requests import MAX_EVENT_BYTES

SHUTDOWN_S = 2


def build_app(companion: Companion, keys: Keys) -> Guard:
    # The interactive docs are left out because they load scripts from the internet.
    app = FastAPI(title="Indwell", version=version("indwell"), docs_url=None, redoc_url=None)
    app.state.companion = companion
    door = BodyDoor(companion.wardrobe.bodies, companion.settings.lan_port)
    for router in (
        bodies_api.driving_routes(companion),
        bodies_api.keeping_routes(companion),
        bodies_api.setup_routes(companion),
        pairing_api.routes(companion, door),
        work_api.routes(companion),
        cameras_api.routes(companion),
        household_api.routes(companion),
        wake_api.routes(companion),
        say_api.router,
        api.routes(companion),
        character_api.routes(companion),
        packs_api.routes(companion),
        voices_api.routes(companion),
        chat_completions.routes(companion),
        realtime.routes(companion),
        transfers.routes(companion),
        memory_api.router,
        face_api.routes(keys),
        pages.routes(keys),
    ):
        app.include_router(router)
    app.mount("/static", StaticFiles(directory=pages.STATIC))
    explain_errors(app)
    return Guard(bodies_api.with_stop(app, companion), keys, companion, door)


def local_url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://{address_text(host, port)}"


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals are the command's to handle: it has the models to end as well."""
        yield


@asynccontextmanager
async def serving(app: ASGIApp, listener: socket.socket, **options: Any) -> AsyncIterator[None]:
    """`options` are uvicorn's."""
    config = uvicorn.Config(
        app,
        interface="asgi3",
        lifespan="off",
        log_config=None,
        access_log=False,  # URLs can hold a token.
        server_header=False,
        proxy_headers=False,
        ws_per_message_deflate=False,
        # Well above the limit on events, so that a client is told of its mistake and keeps its connection.
        ws_max_size=4 * MAX_EVENT_BYTES,
        timeout_graceful_shutdown=SHUTDOWN_S,
        **options,
    )
    server = _Server(config)
    running = asyncio.create_task(server.serve([listener]))
    try:
        yield
    finally:
        server.should_exit = True
        await running
