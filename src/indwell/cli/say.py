"""`indwell say`."""

import json
import secrets
import sys
from typing import Annotated

from typer import Argument, Option

from indwell.cli import options
from indwell.cli.terminal import printable, run
from indwell.errors import Unavailable

_ENDINGS = {
    "interrupted": "It was interrupted.",
    "cancelled": "It was cancelled.",
    "expired": "It was not said, because the conversation did not pause in time. Raise --wait.",
    "failed": "It could not be said. `indwell status` shows what is wrong.",
}


def say(
    text: Annotated[str | None, Argument(help="The words. Without them, standard input is read.")] = None,
    body: Annotated[str | None, Option(help="The body that speaks.  [default: the one last spoken to]")] = None,
    wait: Annotated[float, Option(min=0, max=300, help="Seconds to wait for a silence.")] = 60,
    as_json: options.AsJson = False,
    profile: options.Profile = None,
) -> None:
    """Say words exactly as they are, once nobody is speaking."""
    from asyncio import CancelledError

    from indwell.cli.client import connect
    from indwell.home import Home

    if not Home().server_url():
        raise Unavailable("Indwell is not running, so nothing can speak. Start it with `indwell`.")
    text = sys.stdin.read() if text is None and not sys.stdin.isatty() else text
    words = {"text": printable(text or ""), "body": body, "wait_s": wait, "id": f"say_{secrets.token_hex(10)}"}

    async def ask() -> dict[str, str]:
        async with connect(["voice"], profile) as client:
            try:
                return dict((await client.post("/api/say", json=words)).json())
            except CancelledError:
                await client.delete(f"/api/say/{words['id']}")
                raise

    said = run(ask())
    if as_json:
        print(json.dumps(said))
    sys.exit(_ENDINGS.get(said["state"]))
