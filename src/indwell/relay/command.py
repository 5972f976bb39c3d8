"""`indwell relay`, which is also `python -m indwell.relay`."""

import json
import os
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from indwell.errors import BadInput

Microphone = Annotated[str, Option(help="Part of its name, or alsa:NAME.", show_default="the system's default")]
Speaker = Microphone
FarField = Annotated[bool, Option(help="For voices from across a room.")]
EchoCancellation = Annotated[bool | None, Option(show_default="on, except behind a Reachy's own")]


def relay(
    url: Annotated[str, Argument(help="Where Indwell is, such as ws://192.168.1.20:8766.")],
    token_file: Annotated[Path | None, Option(help="Holds the token. Otherwise INDWELL_TOKEN does.")] = None,
    body: Annotated[str, Option(help="The body to speak for, if the token is the owner's.")] = "",
    microphone: Microphone = "",
    speaker: Speaker = "",
    camera: Annotated[str, Option(help="A webcam's number or path, or reachy.", show_default="none")] = "",
    camera_name: Annotated[str, Option(help="What Indwell calls the camera.")] = "relay",
    far_field: FarField = False,
    echo_cancellation: EchoCancellation = None,
    as_json: Annotated[bool, Option("--json", help="Print each change of state as a line of JSON.")] = False,
    as_child: Annotated[bool, Option("--as-child", hidden=True)] = False,
) -> None:
    """Make this computer a satellite of Indwell on another.

    In place of a device, file:PATH is a recording to hear, a WAV file to write, or a folder of JPEGs to see.
    """
    from indwell.relay.faults import Faults
    from indwell.relay.link import Link, origin_of
    from indwell.relay.running import run_relay
    from indwell.relay.voice import Wishes

    def tell(part: str, message: str, fault: bool) -> None:
        line = json.dumps({"part": part, "message": message, "fault": fault}) if as_json else message
        print("".join(filter(str.isprintable, line)), flush=True)

    link, faults = Link(origin_of(url), _token(token_file), body.strip()), Faults(tell)
    wishes = Wishes(microphone.strip(), speaker.strip(), far_field, echo_cancellation)
    try:
        run_relay(link, wishes, camera.strip(), camera_name, faults, as_child=as_child)
    except BadInput as error:
        if as_json:
            faults.found("relay", str(error))
            sys.exit(1)
        raise


def _token(file: Path | None) -> str:
    text = file.read_text("utf-8-sig", errors="replace") if file else os.environ.get("INDWELL_TOKEN", "")
    token = text.strip()
    if not (token and token.isascii() and token.isprintable()):
        where = f"{file} should hold nothing but" if file else "Set INDWELL_TOKEN, or --token-file, to"
        raise BadInput(f"{where} the token that Indwell gave this body when it was added.")
    return token
