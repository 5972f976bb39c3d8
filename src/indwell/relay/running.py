"""The life of a relay's process."""

import asyncio
import json
import os
import signal
import sys
from contextlib import suppress
from pathlib import Path

from indwell.errors import BadInput
from indwell.relay.cameras import camera_named
from indwell.relay.faults import Faults
from indwell.relay.frames import Frames
from indwell.relay.link import Link, origin_of
from indwell.relay.orders import Orders
from indwell.relay.voice import Voice
from indwell.tasks import abandonable, together


def run_relay(orders: Orders) -> None:
    """Until it is told to stop, or something is wrong that only its owner can put right."""

    def tell(part: str, message: str, fault: bool) -> None:
        line = json.dumps({"part": part, "message": message, "fault": fault}) if orders.json else message
        print("".join(filter(str.isprintable, line)), flush=True)

    try:
        with suppress(KeyboardInterrupt, asyncio.CancelledError):
            asyncio.run(_run(orders, Faults(tell)))
    except (BadInput, OSError) as error:
        mistake = f"Cannot use {error.filename or 'a file'}: {error.strerror}." if isinstance(error, OSError) else error
        if orders.json:
            tell("relay", str(mistake), True)
        raise BadInput(str(mistake)) from error


async def _run(orders: Orders, faults: Faults) -> None:
    link = Link(origin_of(orders.url), _token(orders.token_file), orders.body.strip().lower())
    camera = camera_named(orders.camera) if orders.camera else None
    task = asyncio.current_task()
    assert task
    with suppress(NotImplementedError):  # Windows has no such signal to catch.
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)

    async def follow_parent() -> None:
        """The input closes even when the parent is killed, so no microphone outlives it."""
        while await abandonable(lambda: os.read(sys.stdin.fileno(), 4096)):
            pass
        task.cancel()

    await together(
        Voice(link, orders, faults).run(),
        *([Frames(link, camera, orders.camera_name, faults).run()] if camera else []),
        *([follow_parent()] if orders.as_child else []),
    )


def _token(file: str) -> str:
    text = Path(file).expanduser().read_text("utf-8-sig", "replace") if file else os.environ.get("INDWELL_TOKEN", "")
    token = text.strip()
    if not (token and token.isascii() and token.isprintable()):
        where = f"{file} should hold nothing but" if file else "Set INDWELL_TOKEN, or --token-file, to"
        raise BadInput(f"{where} the token that Indwell gave this body when it was added.")
    return token
