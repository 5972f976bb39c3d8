"""The battery's thresholds. Readings come far faster than on the robot, so that a trial need not wait 15 s."""

from collections import deque
from collections.abc import Callable

from indwell.bodies.ainekio.emulator.board import Board

READING_S = 0.02
READINGS = 3
CHARGED_V = 8.0
RECOVERED_V = 7.2
WARN_V = 7.0
CUTOFF_V = 6.8
USB_V = 0.25


class Battery:
    def __init__(self, board: Board, on_cutoff: Callable[[], None], on_recovery: Callable[[], None]) -> None:
        self._board = board
        self._on_cutoff = on_cutoff
        self._on_recovery = on_recovery
        self._readings: deque[float] = deque(maxlen=READINGS)
        self._flat = False
        # A twelve-servo body does not measure its battery.
        self.volts = 0.0 if board.later else CHARGED_V
        self.seen = False
        self.locked = False

    def watch(self) -> None:
        """Takes readings until they have settled."""
        if not self._board.is_waiting("battery"):
            self._board.after("battery", READING_S, self._read)

    def _read(self) -> None:
        self.seen |= self.volts > USB_V
        # With no gateway to tell, a warning waits for the next connection.
        if not self.seen or not (self._board.linked or self._flat):
            return
        self._readings.append(self.volts)
        if self._readings.count(self.volts) < READINGS:
            self.watch()
        if self.volts >= WARN_V:
            self.locked = False
        if len(self._readings) == READINGS:
            self._judge(min(self._readings), max(self._readings))

    def _judge(self, lowest: float, highest: float) -> None:
        if self._flat:
            if lowest >= RECOVERED_V:
                self._flat = False
                self._on_recovery()
        elif highest < CUTOFF_V:
            self._flat = self.locked = True
            self._on_cutoff()
        elif highest < WARN_V and not self.locked:
            self.locked = True
            self._board.event("battery_warn")
