"""This computer's own microphone and loudspeaker, as a relay beside the server."""

from indwell.app.companion import Companion


async def keep_listening(companion: Companion, url: str, token: str) -> None:
    """Until cancelled."""
