"""This computer's own microphone and loudspeaker, as a relay beside the server.

It is a process of its own: sound needs the interpreter every 20 ms, and a driver that hangs or crashes must not take
the stop with it.
"""

import asyncio
import json
import os
import sys
from contextlib import suppress

from indwell.app.companion import Companion
from indwell.settings.audio import AudioSettings

RESTART_AFTER_S = 10
EXIT_S = 3
CRASHED = "The microphone and the speaker stopped working, and are being started again. See logs/audio.log."


def _arguments(audio: AudioSettings) -> list[str]:
    arguments = [f"--microphone={audio.microphone}", f"--speaker={audio.speaker}", f"--body={audio.body}"]
    if audio.echo_cancellation is not None:
        arguments.append("--echo-cancellation" if audio.echo_cancellation else "--no-echo-cancellation")
    return [*arguments, "--far-field"] if audio.far_field else arguments


async def keep_listening(companion: Companion, url: str, token: str) -> None:
    """Until cancelled."""
    if not companion.settings.audio.enabled:
        return
    command = ["-P", "-m", "indwell.relay", url, "--json", "--as-child", *_arguments(companion.settings.audio)]
    faults = _Faults(companion.door_faults)
    while True:
        with (companion.home.logs / "audio.log").open("ab") as log:
            relay = await asyncio.create_subprocess_exec(
                sys.executable,
                *command,
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                stderr=log,
                env=os.environ | {"INDWELL_TOKEN": token},
                start_new_session=True,  # Ctrl-C is the parent's to handle.
            )
        try:
            await faults.follow(relay)
        finally:
            await _end(relay)
        await asyncio.sleep(RESTART_AFTER_S)


class _Faults:
    def __init__(self, shown: dict[str, str]) -> None:
        self._shown = shown
        self._parts: set[str] = set()

    async def follow(self, relay: asyncio.subprocess.Process) -> None:
        """Until it ends."""
        assert relay.stdout
        farewell = CRASHED
        async for line in relay.stdout:
            with suppress(ValueError):  # A driver may print too.
                state = json.loads(line)
                if state["part"] == "relay":
                    farewell = state["message"]
                    continue
                self._set(state["part"], state["message"] if state["fault"] else None)
                if state["part"] == "server" and not state["fault"]:
                    self._set("relay", None)
        for part in self._parts - {"relay"}:
            self._set(part, None)
        self._set("relay", farewell)

    def _set(self, part: str, fault: str | None) -> None:
        self._parts.add(part)
        if not fault:
            self._shown.pop(f"audio {part}", None)
        elif self._shown.get(f"audio {part}") != fault:
            self._shown[f"audio {part}"] = fault
            print(fault, file=sys.stderr, flush=True)


async def _end(relay: asyncio.subprocess.Process) -> None:
    assert relay.stdin
    relay.stdin.close()
    try:
        await asyncio.wait_for(relay.wait(), EXIT_S)
    except TimeoutError:
        relay.kill()
        await relay.wait()
