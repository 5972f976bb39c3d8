import sys
from io import BytesIO
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from PIL import Image
from support.pictures import centre_of

from indwell.app.doctor import Examination
from indwell.errors import BadInput, Unavailable
from indwell.seeing import webcam
from indwell.seeing.webcam import Webcam
from indwell.settings import load_settings


def record(path, *colours):
    video = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), 10, (64, 48))
    for colour in colours:
        video.write(np.asarray(Image.new("RGB", (64, 48), colour))[..., ::-1].copy())
    video.release()


class Driver:
    """Thirty frames a second, of which it keeps the oldest four. Its exposure takes twelve frames to settle."""

    def __init__(self):
        self.now, self.scene, self.taken, self.waiting = 0.0, 200, 0, []

    def pass_time(self):
        self.waiting = [self._expose() for _ in range(4)]

    def read(self):
        self.now += 0 if self.waiting else 1 / 30
        return True, self.waiting.pop(0) if self.waiting else self._expose()

    def _expose(self):
        self.taken += 1
        return np.full((48, 64, 3), self.scene * np.clip((self.taken - 6) / 6, 0, 1), np.uint8)


def test_neither_a_dark_first_frame_nor_a_buffered_one_is_given(monkeypatch):
    driver = Driver()
    capture = SimpleNamespace(isOpened=lambda: True, set=max, read=driver.read, grab=lambda: driver.read()[0])
    monkeypatch.setattr(cv2, "VideoCapture", lambda index: capture)
    monkeypatch.setattr(webcam, "time", SimpleNamespace(monotonic=lambda: driver.now))
    camera = Webcam("0")
    first = camera.grab()
    driver.pass_time()
    driver.scene = 100
    assert [Image.open(BytesIO(jpeg)).getpixel((0, 0))[0] for jpeg in (first, camera.grab())] == [200, 100]


def test_a_device_that_appears_later_is_used_and_a_recording_loops(tmp_path):
    camera = Webcam(str(path := tmp_path / "room.avi"))
    with pytest.raises(Unavailable, match="plugged in"):
        camera.grab()
    record(path, "red", "blue")
    assert [centre_of(camera.grab()) for _ in range(3)] == ["red", "blue", "red"]
    camera.close()


def test_without_opencv_it_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "cv2", None)
    with pytest.raises(Unavailable, match=r"indwell\[vision\]"):
        Webcam("0").grab()


@pytest.mark.parametrize(("colours", "level"), [(["red"], "ok"), (["black"], "note"), ([], "fault")])
def test_the_doctor_tries_the_webcam(tmp_path, colours, level):
    record(path := tmp_path / "room.avi", *colours)
    (config := tmp_path / "config.toml").write_text(f"[seeing]\nwebcam = '{path}'")
    (examination := Examination()).check_seeing(load_settings(config).seeing)
    assert [(finding.subject, finding.level) for finding in examination.findings] == [("webcam", level)]


@pytest.mark.parametrize(
    ("line", "remedy"), [("body = 'rex'", "set webcam"), ("model = 'm'", "set url"), ("webcam = true", "webcam")]
)
def test_half_a_setting_is_explained(tmp_path, line, remedy):
    (config := tmp_path / "config.toml").write_text(f"[seeing]\n{line}")
    with pytest.raises(BadInput, match=remedy):
        load_settings(config)
