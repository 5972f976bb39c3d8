"""The companion's voice, fed back into its microphone: does it interrupt itself, or answer itself?

The real server and the real relay run on the devices of a private PulseAudio server. Between speaker and microphone
is a room, with a delay, a loudspeaker that distorts, reverberation and noise. Linux only.
"""

import argparse
import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import harness
import miniaudio
import numpy as np
import rooms
from miniaudio import ffi
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import ClientConnection, connect

from indwell.audio import HEARING_RATE, SILENCE, from_pcm, to_pcm
from indwell.relay.devices import Choice
from indwell.server.face_keys import FACE_SOCKET

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.recordings import spoken
from support.sound_server import sound_server

TOPICS = """rain cats bread Paris trains chess bees winter tea volcanoes
jazz owls rivers cheese Mars bicycles whales soup castles snow"""
LONG = "Describe a walk through a forest in autumn, in one very long sentence."
INTERRUPTION = "Wait a moment, what is the capital of France?"
VOICE_DB = -26
NOISE_DB = -62
AFTERWARDS_S = 2.5
DEADLINE_S = 90


class Air:
    """Hears the speaker, and plays into the microphone what a room would make of it and of a person."""

    def __init__(self, echo_db: float, delay_ms: int, seed: int) -> None:
        random = np.random.default_rng(seed)
        near, far = (rooms.Room((4.5, 3.8, 2.6), 0.4, metres).response(random) for metres in (0.3, 1.0))
        self._echo = np.pad(near, (delay_ms * HEARING_RATE // 1000, 0)) * np.float32(10 ** (echo_db / 20))
        self._across = far
        self._noise = rooms.rumble(30 * HEARING_RATE, NOISE_DB, random)
        self._ringing = self._voice = SILENCE
        self.now_s = self.sounded_s = 0.0
        self.gaps: list[tuple[float, float]] = []
        """When the speaker was silent for longer than between two words."""

    def say(self, text: str) -> None:
        speech = spoken(text).at(HEARING_RATE)
        speech = speech[np.argmax(np.abs(speech) > 0.02 * np.abs(speech).max()) :]
        self._voice = rooms.at_level(rooms.convolve(speech, self._across), VOICE_DB)

    def carry(self) -> Generator[bytes, bytes, None]:
        heard = SILENCE
        while True:
            played = from_pcm(bytes((yield to_pcm(heard))))
            self.now_s += (count := len(played)) / HEARING_RATE
            if played.any():
                if self.now_s - self.sounded_s > 0.2:
                    self.gaps.append((self.sounded_s, self.now_s))
                self.sounded_s = self.now_s
            echo = rooms.convolve(np.tanh(2 * played + 0.5 * played**2) / 2, self._echo)
            echo[: len(self._ringing)] += self._ringing
            voice, self._voice, self._ringing = self._voice[:count], self._voice[count:], echo[count:]
            self._noise = np.roll(self._noise, -count)
            heard = echo[:count] + np.pad(voice, (0, count - len(voice))) + self._noise[:count]


@contextmanager
def carried(air: Air) -> Iterator[None]:
    addresses = ffi.new("ma_device_id[2]")
    for index, choice in enumerate((Choice("microphone", "Monitor of Speaker"), Choice("speaker", "Air"))):
        ffi.memmove(addresses + index, address := choice.find().address, len(address))
    options = {"playback_channels": 1, "capture_channels": 1, "sample_rate": HEARING_RATE, "buffersize_msec": 20}
    with miniaudio.DuplexStream(**options, capture_device_id=addresses + 0, playback_device_id=addresses + 1) as stream:
        next(carrying := air.carry())
        stream.start(carrying)
        yield


class Watcher:
    """Counts what the server's replies go through."""

    def __init__(self, socket: ClientConnection) -> None:
        self.begun = self.pauses = 0
        self.endings: list[str] = []
        threading.Thread(target=self._watch, args=(socket,), daemon=True).start()

    def _watch(self, socket: ClientConnection) -> None:
        with suppress(ConnectionClosed):
            for event in map(json.loads, socket):
                self.begun += event["type"] == "response.created"
                self.pauses += event["type"] == "indwell.playback.pause"
                if event["type"] == "response.done":
                    self.endings.append(event["response"]["status"])


def until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + DEADLINE_S
    while not condition():
        if time.monotonic() > deadline:
            raise SystemExit("The companion did not answer, or did not stop answering.")
        time.sleep(0.01)


def ask(air: Air, watcher: Watcher, text: str) -> None:
    """Returns once its answer sounds."""
    begun, asked_s = watcher.begun, air.now_s
    air.say(text)
    until(lambda: watcher.begun > begun and air.sounded_s > asked_s)


def settle(air: Air, watcher: Watcher) -> None:
    until(lambda: len(watcher.endings) == watcher.begun and air.now_s - air.sounded_s > AFTERWARDS_S)


def heard_by(server: harness.Server) -> list[str]:
    with server.client() as http:
        return [each["text"] for each in http.get("/api/conversation").json()["messages"] if each["role"] == "user"]


def converse(server: harness.Server, air: Air, watcher: Watcher, replies: int) -> bool:
    false_turns = 0
    for topic in np.resize(TOPICS.split(), replies):
        ask(air, watcher, f"Tell me something about {topic}.")
        begun = watcher.begun
        settle(air, watcher)
        false_turns += watcher.begun - begun
        print(f"{watcher.endings[-1]}, heard: {heard_by(server)[-1:]}", flush=True)
    cut = sum(ending == "cancelled" for ending in watcher.endings)
    print(f"{replies} replies: {cut} self-interruptions, {false_turns} false turns, {watcher.pauses} brief pauses")
    return not cut and not false_turns


def interrupt(server: harness.Server, air: Air, watcher: Watcher, times: int) -> bool:
    stopped = 0
    for _ in range(times):
        ask(air, watcher, LONG)
        time.sleep(1)
        ended, onset_s = len(watcher.endings), air.now_s
        ask(air, watcher, INTERRUPTION)
        settle(air, watcher)
        stopped += watcher.endings[ended] == "cancelled"
        silent_s = next((began for began, until_s in air.gaps if until_s > onset_s), air.sounded_s) - onset_s
        print(f"{watcher.endings[ended]}, silent after {1000 * silent_s:.0f} ms, heard: {heard_by(server)[-1]}")
    print(f"{stopped} of {times} real interruptions ended the reply")
    return stopped == times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replies", type=int, default=20)
    parser.add_argument("--interruptions", type=int, default=5)
    parser.add_argument("--echo-db", type=float, default=-6, help="the echo's level against what is played")
    parser.add_argument("--delay-ms", type=int, default=40, help="on top of the sound server's own")
    parser.add_argument("--seed", type=int, default=0, help="places the speaker, the microphone and the person")
    given, for_relay = parser.parse_known_args()  # The rest, such as --far-field, goes to the relay.
    air = Air(given.echo_db, given.delay_ms, given.seed)
    spoken(INTERRUPTION)  # Synthesis would otherwise delay the first interruption.
    with sound_server("Speaker", "Air"), harness.indwell() as server, carried(air):
        command = [
            sys.executable,
            "-m",
            "indwell.relay",
            server.url,
            "--microphone=Monitor of Air",
            "--speaker=Speaker",
        ]
        environment = os.environ | {"INDWELL_TOKEN": harness.TOKEN}
        relay = subprocess.Popen(
            [*command, "--as-child", *for_relay], env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        headers = {"Authorization": f"Bearer {harness.TOKEN}"}
        face = f"ws://127.0.0.1:{server.port}{FACE_SOCKET}"
        with relay, closing(relay.stdin), connect(face, additional_headers=headers, proxy=None) as socket:
            if not any(b"Listening" in line for line in relay.stdout):
                raise SystemExit("The relay did not start.")
            watcher = Watcher(socket)
            results = [
                converse(server, air, watcher, given.replies),
                interrupt(server, air, watcher, given.interruptions),
            ]
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
