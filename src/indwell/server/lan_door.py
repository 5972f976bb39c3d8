"""The listener on the network, for bodies' conversation tokens alone."""

from starlette.types import ASGIApp

from indwell.app.companion import Companion


async def keep_open(app: ASGIApp, companion: Companion) -> None:
    """For as long as a paired body needs it, until cancelled."""
