"""Which of a robot's pictures belong to something that was said."""

from math import inf

from indwell.bodies.ainekio.messages import Message

KEPT_S = 30
"""After the utterance has ended."""


class UtteranceStills:
    """The later firmware takes a still for an utterance unasked, and gives both the same origin."""

    def __init__(self) -> None:
        self._origin: int | None = None
        self._ended_at = inf
        self._announced: int | None = None
        """The counter of the frame that is to come."""
        self._announced_for: int | None = None
        self._jpeg: bytes | None = None

    def take_report(self, message: Message, now: float) -> None:
        origin = message.get("origin_id")
        if message.get("name") == "vad_open":
            self._origin, self._ended_at, self._jpeg = origin, inf, None
        elif message.get("name") == "vad_close":
            self._ended_at = now
        elif message["t"] == "cam_meta" and message.get("origin") == "audio":
            self._announced, self._announced_for = message["counter_base"], origin

    def take_frame(self, counter: int, jpeg: bytes) -> bool:
        """Whether it was taken for an utterance, this one or an earlier."""
        if counter != self._announced:
            return False
        if self._announced_for == self._origin:
            self._jpeg = jpeg
        self._announced = None
        return True

    def since(self, began_at: float) -> bytes | None:
        """If the utterance was not over before a turn began then."""
        return self._jpeg if self._ended_at >= began_at else None

    def forget(self, now: float = inf) -> None:
        if now >= self._ended_at + KEPT_S:
            self._jpeg = None
