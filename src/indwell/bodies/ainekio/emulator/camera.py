"""Stills and the stream, which share one counter."""

from collections.abc import Callable

from indwell.bodies.ainekio import frames
from indwell.bodies.ainekio.emulator.board import Board
from indwell.bodies.ainekio.emulator.picture import disc_picture
from indwell.bodies.ainekio.messages import Message

_SIZES = {"QVGA": (320, 240), "VGA": (640, 480), "XGA": (1024, 768), "960P": (1280, 960), "FHD": (1920, 1080)}


class Camera:
    def __init__(self, board: Board, still: bytes | None, may_stream: Callable[[], bool]) -> None:
        self._board = board
        self._still = still
        self._may_stream = may_stream
        self._resolution = "QVGA"
        self._fps = 0
        self._counter = 0
        self.drops = 0

    def snap(self, command: Message) -> None:
        self._board.finish(command["seq"], "done" if self.take("request", command["seq"]) else "overflow")

    def take(self, origin: str, origin_id: int) -> bool:
        if jpeg := self._capture():
            self._board.send(self._meta(0) | ({"origin": origin, "origin_id": origin_id} if self._board.later else {}))
            self._send(jpeg)
        return bool(jpeg)

    def configure(self, command: Message) -> None:
        self._resolution, self._fps = command["res"], command["fps"] if command["on"] else 0
        self._board.send(self._meta(self._fps))
        self.resume()

    def resume(self) -> None:
        self._board.cancel("stream")
        if self._fps:
            self._board.every("stream", 1 / self._fps, self._stream)

    def _stream(self) -> None:
        if not self._may_stream():
            return
        if jpeg := self._capture():
            self._send(jpeg)
        else:
            self.drops += 1

    def _capture(self) -> bytes | None:
        jpeg = self._still or disc_picture(*_SIZES[self._resolution])
        return jpeg if frames.is_still(jpeg, later=self._board.later) else None

    def _meta(self, fps: int) -> Message:
        return {"t": "cam_meta", "res": self._resolution, "fps": fps, "counter_base": self._counter}

    def _send(self, jpeg: bytes) -> None:
        if self._board.later:
            self._board.send(*frames.chunks(self._counter, jpeg))
        else:
            self._board.send(frames.encode(frames.CAMERA, self._counter, jpeg))
        self._counter = (self._counter + 1) % frames.COUNTER_WRAP
