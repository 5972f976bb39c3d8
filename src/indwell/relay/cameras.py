"""Where a relay's frames come from. Each is opened by its first `grab`, and again after a `close`. Both block."""

import time
from functools import partial
from pathlib import Path
from typing import Any, Protocol

from indwell.errors import BadInput, Unavailable
from indwell.relay.recorded import path_in

REACHY = "reachy"
REACHY_TRIES = 50
"""The SDK waits 20 ms for a frame, and the daemon publishes ten a second."""
PICTURE_S = 1.0


class Camera(Protocol):
    def grab(self) -> bytes:
        """A fresh JPEG. Raises `Unavailable`."""

    def close(self) -> None: ...


def camera_named(name: str) -> Camera:
    if name.lower() == REACHY:
        return ReachyFeed()
    if path := path_in(name):
        return Pictures(path)
    from indwell.seeing.webcam import Webcam

    return Webcam(name)


class Pictures:
    """A JPEG, or a folder of them in the order of their names: each is in view for a second, and the last stays."""

    def __init__(self, path: Path) -> None:
        files = sorted(path.iterdir()) if path.is_dir() else [path]
        self._files = [file for file in files if file.suffix.lower() in (".jpg", ".jpeg") and file.is_file()]
        if not self._files:
            raise BadInput(f"There is no JPEG at {path}. Give one, or a folder of them.")
        self._began: float | None = None

    def grab(self) -> bytes:
        self._began = self._began or time.monotonic()
        file = self._files[min(int((time.monotonic() - self._began) / PICTURE_S), len(self._files) - 1)]
        try:
            return file.read_bytes()
        except OSError as error:
            raise Unavailable(f"Cannot read {file.name}: {error.strerror}. Put it back.") from error

    def close(self) -> None:
        """It holds nothing open."""


class ReachyFeed:
    """The daemon's local feed on a Reachy Mini Wireless, through the SDK on board.

    Only the SDK's reader is used. A whole `ReachyMini` client can move the robot, and one without media makes the
    daemon release the camera for everyone.
    """

    def __init__(self) -> None:
        try:
            from reachy_mini.media.camera_constants import ReachyMiniWirelessCamSpecs
            from reachy_mini.media.camera_gstreamer import GStreamerCamera
        except (ImportError, ValueError) as error:
            raise BadInput("--camera reachy needs the robot's SDK. Run the relay with the apps' Python.") from error
        self._new = partial(GStreamerCamera, "ERROR", ReachyMiniWirelessCamSpecs())
        self._reader: Any = None

    def grab(self) -> bytes:
        try:
            if not self._reader:
                self._reader = self._new()
                self._reader.open()
            for _ in range(REACHY_TRIES):
                if jpeg := self._reader.read_jpeg():
                    return bytes(jpeg)
        except Exception as error:
            raise Unavailable(f"The robot's SDK cannot read the camera ({error}). Update the robot.") from error
        raise Unavailable("The robot's daemon sends no frames. Check that it runs, and the camera's ribbon cable.")

    def close(self) -> None:
        reader, self._reader = self._reader, None
        if reader:
            reader.close()
