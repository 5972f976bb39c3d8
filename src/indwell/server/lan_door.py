"""The listener on the network, for bodies' conversation tokens alone."""

import asyncio
import logging

from uvicorn.protocols.http.h11_impl import H11Protocol

from indwell.app.companion import Companion
from indwell.errors import Unavailable
from indwell.server.body_door import FAULT
from indwell.server.guard import Guard
from indwell.server.host import serving

RETRY_S = 3
HANDSHAKE_S = 5
MAX_STRANGERS = 64
"""Connections that have not yet finished a handshake."""
_quiet = logging.getLogger(f"{__name__}.sockets")
_quiet.disabled = True  # Any stray packet would put a warning on the owner's terminal.


class _Stranger(H11Protocol):
    """A connection until its handshake, when uvicorn takes it out of `connections`."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.logger, self.since = _quiet, self.loop.time()
        self._patience = self.loop.call_later(HANDSHAKE_S, self._dismiss)
        strangers = [each for each in self.connections if isinstance(each, _Stranger) and each._is_waiting]
        if len(strangers) > MAX_STRANGERS:
            # The oldest from the most crowded address goes, so that a flood cannot keep a robot out.
            addresses = [each._address for each in strangers]
            min(strangers, key=lambda each: (-addresses.count(each._address), each.since))._dismiss()

    def connection_lost(self, exc: Exception | None) -> None:
        self._patience.cancel()
        super().connection_lost(exc)

    @property
    def _address(self) -> str:
        return self.client[0] if self.client else ""

    @property
    def _is_waiting(self) -> bool:
        return self in self.connections and not self.transport.is_closing()

    def _dismiss(self) -> None:
        if self in self.connections:
            self.transport.abort()


async def keep_open(guard: Guard, companion: Companion) -> None:
    """For as long as a paired body needs it, until cancelled."""
    door = guard.body_door
    door.kept = True
    while True:
        companion.door_faults.pop(FAULT, None)
        if not (door.wanted or door.listener):
            await door.changed.wait()
            continue
        try:
            listener = door.open()
        except Unavailable as error:
            companion.door_faults[FAULT] = f"No robot or satellite on the network can connect. {error}"
            await door.changed.wait(RETRY_S)
            continue
        # The server closes a copy, so that a pairing during its shutdown finds the port still ours.
        try:
            async with serving(guard.from_lan, listener.dup(), http=_Stranger, backlog=MAX_STRANGERS):
                while door.wanted:
                    await door.changed.wait()
        except BaseException:
            door.close()
            raise
        if not door.wanted:
            door.close()
