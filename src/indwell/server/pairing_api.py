"""The tokens that bodies sign in with, and the settings that carry them."""

import time
from dataclasses import asdict
from socket import gethostname

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

from indwell.app.companion import Companion
from indwell.bodies.ainekio.robot import Ainekio
from indwell.bodies.body import Body
from indwell.errors import BadInput
from indwell.network import address_text, lan_addresses
from indwell.server.body_door import FAULT, BodyDoor
from indwell.server.body_views import Json, describer
from indwell.server.callers import Owner

# Each is what to do, and the text to do it with.
_APP = (
    "Put these lines in the conversation app's `.env` file, which overrides its environment, and start the app again. "
    "Leave `HF_TOKEN` as it is.",
    # Not in HF_TOKEN: the app hands that to Hugging Face for its downloads, and its owner may need the real one there.
    "HF_REALTIME_CONNECTION_MODE=local\n"
    "HF_REALTIME_WS_URL=ws://{address}/v1/realtime?token={token}\n"
    "REALTIME_TRANSCRIPTION_LANGUAGE={language}",
)
_RELAY = "INDWELL_TOKEN={token} indwell relay ws://{address}"
_SATELLITE = ("Run this on the computer that has the microphone and the loudspeaker.", _RELAY)
_LITE = (
    "Run this on this computer, to hear and speak through the robot's sound card.",
    _RELAY + ' --microphone "Reachy Mini Audio" --speaker "Reachy Mini Audio"',
)
_WIRELESS = (
    "Install the relay on board the robot (see `docs/audio.md`), and run this there with the apps' Python.",
    "INDWELL_TOKEN={token} python -m indwell.relay ws://{address} "
    "--microphone alsa:reachymini_audio_src --speaker alsa:reachymini_audio_sink --camera reachy",
)


class Pairing(BaseModel, extra="forbid"):
    lan: bool | None = Field(
        default=None, description="Whether its client is on another computer. Left out, it stays as it was."
    )


def _addresses(body: Body, door: BodyDoor, request: Request, main_port: int) -> list[str]:
    """Those by which the body may reach this computer. The likeliest comes first."""
    if body.entry.lan:
        return [f"{host}:{door.lan_port}" for host in (*lan_addresses(), f"{gethostname().partition('.')[0]}.local")]
    # A command that runs without the server has a port of its own, which will be gone.
    return [address_text(*request.scope["server"]) if door.kept else address_text("127.0.0.1", main_port)]


def _setup(body: Body, token: str, addresses: list[str], language: str) -> Json:
    """What to paste for each address, and where."""
    guides = {"reachy-app": _APP, "reachy": _WIRELESS if body.entry.lan else _LITE}
    directions, text = guides.get(body.entry.kind, _SATELLITE)
    setups = [{"address": at, "text": text.format(address=at, token=token, language=language)} for at in addresses]
    return {"token": token, "directions": directions, "setups": setups}


def gateway_token(body: Body, companion: Companion) -> Json:
    """An Ainekio's, or nothing for any other body. It is shown once: only its digest is stored."""
    if body.entry.virtual or not isinstance(body, Ainekio):
        return {}
    bodies = companion.wardrobe.bodies
    return {"token": bodies.issue_token(body), "url": bodies.gateway.urls[0], "urls": bodies.gateway.urls}


def routes(companion: Companion, door: BodyDoor) -> APIRouter:
    router = APIRouter(prefix="/api", dependencies=[Owner])
    bodies, described = companion.wardrobe.bodies, describer(companion)

    @router.post("/bodies/{body_id}/token")
    async def issue(body_id: str, request: Request, asked: Pairing | None = None) -> Json:
        """The old token ends at once, with its connections. The new one is shown only here."""
        body, lan = bodies.stored(body_id), asked.lan if asked else None
        if body.takes_callers:
            token = door.pair(body, lan=body.entry.lan if lan is None else lan)
            keys = _setup(
                body, token, _addresses(body, door, request, companion.settings.port), companion.language.code
            )
        elif lan is not None:
            raise BadInput("That body does not use the conversation port. See Robot network on the bodies page.")
        elif not (keys := gateway_token(body, companion)):
            raise BadInput("That body does not sign in with a token of its own.")
        return described(body) | keys

    @router.delete("/bodies/{body_id}/token", status_code=204)
    async def revoke(body_id: str) -> None:
        bodies.change(bodies.get(body_id), token_digest="", lan=False)

    @router.get("/pairing")
    async def pairing() -> Json:
        """The listener on the network, and who was turned away lately, there or on the main port."""
        return {
            "port": door.lan_port,
            "listening": door.listener is not None,
            "fault": companion.door_faults.get(FAULT),
            "refused": [asdict(each) for each in door.refusals.recent(time.time())],
        }

    return router
