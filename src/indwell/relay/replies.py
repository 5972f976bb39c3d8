"""What the speaker is to play: follows the server's events, and cuts replies short. No I/O."""

import threading
from base64 import b64decode
from collections import deque
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from indwell.relay.pcm import NOTHING, RATE, Pcm, padded

Json = dict[str, Any]

MAX_QUEUED_S = 120
"""The server sends a third of a second ahead while it hears the microphone."""
_SILENCING = ("input_audio_buffer.speech_started", "indwell.stopped", "indwell.character")


@dataclass
class _Reply:
    response_id: str
    item_id: str = ""
    unplayed: Pcm = field(default_factory=lambda: NOTHING)
    played: int = 0
    done: bool = False


class Replies:
    """`take` may be called from a device's thread. Nothing here waits for a device, so a flush is immediate."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._replies: deque[_Reply] = deque()
        """Still arriving or still playing, oldest first. Audio of any other response is dropped."""
        self._paused = False

    def handle(self, event: Json) -> list[Json]:
        """Takes every server event, and returns what to send back."""
        kind = event["type"]
        with self._lock:
            if kind in _SILENCING:
                return self._cut(*self._replies)
            if kind in ("indwell.playback.pause", "indwell.playback.resume"):
                self._paused = kind.endswith("pause") and bool(self._replies)
            elif kind == "response.created":
                self._replies.append(_Reply(event["response"]["id"]))
            elif kind == "response.output_audio.delta" and (reply := self._find(event["response_id"])):
                reply.item_id = event["item_id"]
                reply.unplayed = np.concatenate([reply.unplayed, np.frombuffer(b64decode(event["delta"]), "<i2")])
                if sum(len(each.unplayed) for each in self._replies) > MAX_QUEUED_S * RATE:
                    return self._cut(reply)
            elif kind == "response.done" and (reply := self._find(event["response"]["id"])):
                if event["response"]["status"] == "cancelled":
                    return self._cut(reply)
                reply.done = True
            return []

    def take(self, count: int) -> Pcm:
        """Exactly this many samples, with silence for what is not there."""
        pcm = NOTHING
        with self._lock:
            while self._replies and not self._paused:
                reply = self._replies[0]
                part, reply.unplayed = np.split(reply.unplayed, [count - len(pcm)])
                pcm, reply.played = np.concatenate([pcm, part]), reply.played + len(part)
                if len(reply.unplayed) or not reply.done:
                    break
                self._replies.popleft()
        return padded(pcm, count)

    def forget(self) -> None:
        """The connection is gone, and with it all that it brought."""
        with self._lock:
            self._cut(*self._replies)

    def _find(self, response_id: str) -> _Reply | None:
        return next((reply for reply in self._replies if reply.response_id == response_id), None)

    def _cut(self, *cut: _Reply) -> list[Json]:
        self._replies = deque(reply for reply in self._replies if all(reply is not each for each in cut))
        self._paused = self._paused and bool(self._replies)  # A pause must not outlive the reply it was meant for.
        return [
            {
                "type": "conversation.item.truncate",
                "item_id": reply.item_id,
                "content_index": 0,
                "audio_end_ms": 1000 * reply.played // RATE,
            }
            for reply in cut
            if reply.item_id and (len(reply.unplayed) or not reply.done)
        ]
