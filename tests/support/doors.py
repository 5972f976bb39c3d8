"""The whole server in this process, with no model loaded, and an echo in place of the conversation."""

import asyncio
from contextlib import aclosing, asynccontextmanager
from dataclasses import asdict, dataclass

import httpx
from fastapi import FastAPI
from starlette.routing import WebSocketRoute
from websockets.asyncio.client import connect
from websockets.exceptions import InvalidStatus

from indwell.app.companion import Companion
from indwell.home import Home
from indwell.network import listen
from indwell.server import lan_door
from indwell.server.body_door import SOCKETS, BodyDoor
from indwell.server.guard import Guard
from indwell.server.host import build_app, local_url, serving
from indwell.server.keys import Keys
from indwell.settings import load_settings
from indwell.tasks import Tasks
from support.bodies import StoreInMemory
from support.servers import TOKEN


@dataclass
class Doors:
    companion: Companion
    app: FastAPI
    door: BodyDoor
    http: httpx.AsyncClient
    port: int
    inside: list
    """The credentials of the sockets that are being served."""

    async def pair(self, body_id="den", kind="satellite", **pairing):
        await self.http.post("/api/bodies", json={"kind": kind, "id": body_id})
        return (await self.http.post(f"/api/bodies/{body_id}/token", json=pairing)).raise_for_status().json()


def dial(port, token="", path="/v1/realtime", host="127.0.0.1", **headers):
    return connect(f"ws://{host}:{port}{path}?token={token}", additional_headers=headers, proxy=None, open_timeout=60)


async def knock(*where, **how):
    """The status of a handshake, or None if nothing listens."""
    try:
        async with dial(*where, **how):
            return 101
    except InvalidStatus as refusal:
        return refusal.response.status_code
    except ConnectionRefusedError:
        return None


def framework_of(guard: Guard) -> FastAPI:
    return next(cell.cell_contents for cell in guard._app.__closure__ if isinstance(cell.cell_contents, FastAPI))


@asynccontextmanager
async def doors_of(folder, lan_port=0):
    home, inside = Home(folder), []

    async def echo(socket):
        inside.append(credential := socket.scope["credential"])
        try:
            await socket.accept()
            await socket.send_json(asdict(credential))
            async for text in socket.iter_text():
                await socket.send_text(text)
        finally:
            inside.remove(credential)

    with home.owned(), listen("127.0.0.1", 0) as listener:
        companion = Companion(load_settings(home.config, robot_port=0, lan_port=lan_port), home)
        url = local_url(listener)
        guard = build_app(companion, Keys(TOKEN, companion.profiles))
        framework_of(guard).router.routes[:0] = [WebSocketRoute(path, echo) for path in SOCKETS]
        StoreInMemory(companion.wardrobe.mover.queue)
        companion.wardrobe.learn_words = lambda: asyncio.sleep(0)
        headers = {"Authorization": f"Bearer {TOKEN}"}
        async with (
            aclosing(companion),
            serving(guard, listener),
            httpx.AsyncClient(base_url=url, headers=headers, trust_env=False, verify=False, timeout=60) as http,
        ):
            await companion.wardrobe.start(serving=True)
            (tasks := Tasks()).start(lan_door.keep_open(guard, companion))
            try:
                yield Doors(companion, framework_of(guard), guard.body_door, http, listener.getsockname()[1], inside)
            finally:
                await tasks.close()
