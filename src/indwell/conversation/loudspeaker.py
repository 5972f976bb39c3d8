"""What the client's loudspeaker is doing, worked out from what was sent to it. No I/O."""


class Loudspeaker:
    def __init__(self) -> None:
        self.sent_s = 0.0
        self._runs_dry_at = 0.0
        self._held_s: float | None = None

    def queued_s(self, now: float) -> float:
        return max(0, self._runs_dry_at - now) if self._held_s is None else self._held_s

    def played_s(self, now: float) -> float:
        return self.sent_s - self.queued_s(now)

    def send(self, seconds: float, now: float) -> None:
        self._runs_dry_at = now + self.queued_s(now) + seconds
        self.sent_s += seconds

    def hold(self, now: float) -> None:
        """The client has stopped playing, and keeps its queue."""
        self._held_s = self.queued_s(now)

    def release(self, now: float) -> None:
        self._runs_dry_at, self._held_s = now + self.queued_s(now), None
