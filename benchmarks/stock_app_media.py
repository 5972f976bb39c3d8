"""Runs the unmodified Reachy Mini conversation app, in its own environment, with a socket for microphone and speaker.

The socket speaks just enough of the Realtime dialect for `voice_latency` to be the person in the room.
"""

import base64
import json
import queue
import sys
import threading
from contextlib import suppress
from pathlib import Path

import numpy as np
from reachy_mini import ReachyMini
from reachy_mini_conversation_app.main import run
from reachy_mini_conversation_app.utils import parse_args
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import ServerConnection, serve

RATE = 16_000
CAPTURE_PERIOD = RATE // 100
"""GStreamer's default."""
CAPTURE_WAIT_S = 0.02
"""As long as the SDK's own capture blocks."""


class Room:
    def __init__(self) -> None:
        self._heard: queue.Queue[np.ndarray] = queue.Queue()
        self._person: ServerConnection | None = None

    def enter(self, person: ServerConnection) -> None:
        self._person = person
        for event in map(json.loads, person):
            if "audio" in event:
                samples = np.frombuffer(base64.b64decode(event["audio"]), "<i2") / np.float32(32768)
                for period in samples.reshape(-1, CAPTURE_PERIOD):
                    self._heard.put(period)

    def capture(self) -> np.ndarray | None:
        with suppress(queue.Empty):
            return np.repeat(self._heard.get(timeout=CAPTURE_WAIT_S)[:, None], 2, axis=1)
        return None

    def play(self, samples: np.ndarray) -> None:
        delta = base64.b64encode((samples * 32767).astype("<i2").tobytes()).decode()
        with suppress(ConnectionClosed):
            if self._person:
                self._person.send(json.dumps({"type": "response.output_audio.delta", "delta": delta}))


def main() -> None:
    daemon_port, room_port, picture = (sys.argv.pop(1) for _ in range(3))
    robot = ReachyMini(
        host="127.0.0.1", port=int(daemon_port), connection_mode="localhost_only", media_backend="no_media"
    )
    room = Room()
    robot.media.get_input_audio_samplerate = lambda: RATE
    robot.media.get_audio_sample, robot.media.push_audio_sample = room.capture, room.play
    robot.media.get_frame_jpeg = Path(picture).read_bytes
    with serve(room.enter, "127.0.0.1", int(room_port), compression=None) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        run(parse_args()[0], robot=robot)


if __name__ == "__main__":
    main()
