"""A camera on this computer, through OpenCV. The relay uses it too, so it imports little."""

import os
import threading
import time
from pathlib import Path
from typing import Any

from indwell.errors import Unavailable

WIDTH, HEIGHT = 640, 480
MAX_WIDTH = 1280
QUALITY = 85
MAX_BUFFERED = 8
BUFFERED_S = 0.005
"""A frame that comes sooner than this was waiting in the driver."""
WARM_UP_S = 1.5
STEADY_FRAMES = 4
DARK = 12
"""Mean brightness, of 255."""
NO_OPENCV = "A webcam needs OpenCV. Install it: `pip install 'indwell[vision]'`."


class Webcam:
    """`device` is a number, a device's path, or a recording that is played in a loop."""

    def __init__(self, device: str) -> None:
        self._device = device
        self._capture: Any = None
        self._recorded = False
        self._lock = threading.RLock()  # Closing it under a thread that reads would crash.

    def grab(self) -> bytes:
        """What it sees now, as a JPEG. Blocking. It opens the device if need be, and raises `Unavailable`."""
        with self._lock:
            return self._grab(opencv())

    def close(self) -> None:
        """Turns its light off. The next `grab` opens it again."""
        with self._lock:
            if self._capture is not None:
                self._capture.release()
                self._capture = None

    def _grab(self, cv2: Any) -> bytes:
        try:
            if self._capture is None:
                self._open(cv2)
            frame = self._replayed(cv2) if self._recorded else self._newest()
            if (scale := MAX_WIDTH / frame.shape[1]) < 1:
                frame = cv2.resize(frame, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            return bytes(cv2.imencode(".jpg", frame, [cv2.IMWRITE_JPEG_QUALITY, QUALITY])[1])
        except (cv2.error, OSError) as error:
            self.close()  # A camera that is plugged in again has to be opened again.
            name = self._device.rpartition("@")[2]  # An address can hold a password.
            raise Unavailable(
                f"The webcam '{name}' gives no picture. Check that it is plugged in, that no other program is using "
                "it, and that this user may use the camera.",
                code="no_picture",
            ) from error

    def _open(self, cv2: Any) -> None:
        self._recorded = not self._device.isdecimal() and Path(self._device).is_file()
        self._capture = cv2.VideoCapture(int(self._device) if self._device.isdecimal() else self._device)
        if not self._capture.isOpened():
            raise OSError
        if not self._recorded:
            self._capture.set(cv2.CAP_PROP_FRAME_WIDTH, WIDTH)
            self._capture.set(cv2.CAP_PROP_FRAME_HEIGHT, HEIGHT)
            self._warm_up()

    def _warm_up(self) -> None:
        """The first frames are black or dim, until the exposure has settled. A dark room never brightens."""
        deadline, levels = time.monotonic() + WARM_UP_S, list[float]()
        while time.monotonic() < deadline:
            levels = [*levels[1 - STEADY_FRAMES :], float(self._read()[::8, ::8].mean())]
            if len(levels) == STEADY_FRAMES and min(levels) > max(DARK, 0.97 * max(levels)):
                return

    def _newest(self) -> Any:
        """The driver keeps the oldest frames and drops the new, so those are read away."""
        for _ in range(MAX_BUFFERED):
            began = time.monotonic()
            if not self._capture.grab() or time.monotonic() - began > BUFFERED_S:
                break
        return self._read()

    def _replayed(self, cv2: Any) -> Any:
        try:
            return self._read()
        except OSError:
            self.close()
            self._open(cv2)
            return self._read()

    def _read(self) -> Any:
        found, frame = self._capture.read()
        if not found:
            raise OSError
        return frame


def opencv() -> Any:
    # It would print a warning at every try while the camera is unplugged.
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    try:
        import cv2
    except ImportError as error:
        raise Unavailable(NO_OPENCV) from error
    return cv2
