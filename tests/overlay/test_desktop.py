"""The real command on a real X server, driven by the pointer and the keyboard."""

import json
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, nullcontext

import pytest
from support.recordings import recording
from support.scripted_llm import ScriptedLLM
from support.servers import COMMAND, environment, eventually, run_indwell, serve

pytestmark = [pytest.mark.models, pytest.mark.skipif(sys.platform != "linux", reason="The desktop is an X server.")]


class Indwell:
    """A server that can be restarted, on another port."""

    def __init__(self, home, llm):
        self.home, self.llm, self.stack = home, llm, ExitStack()

    def restart(self):
        self.stack.close()
        self.http = self.stack.enter_context(serve(self.home, "--llm-url", self.llm.url)).http

    def heard(self):
        messages = self.http.get("/api/conversation").json()["messages"]
        return " ".join(message["text"] for message in messages if message["role"] == "user")


class Overlay:
    def __init__(self, desktop, home):
        self.desktop, self.home = desktop, home
        x, y, width, _ = self.area
        self.corner = x + width - 6, y + 6
        eventually(lambda: desktop.click_reaches_beneath(*self.corner))
        eventually(lambda: not desktop.click_reaches_beneath(*self.middle))

    @property
    def area(self):
        return eventually(lambda: self.desktop.area_of("Indwell overlay"))

    @property
    def middle(self):
        x, y, width, height = self.area
        return x + width // 2, y + height // 2

    def remembered(self):
        file = self.home / "overlay.json"
        return json.loads(file.read_text()) if file.exists() else {}

    def choose(self, *keys):
        self.desktop.xdotool("mousemove", *self.middle, "click", 3)
        eventually(self.desktop.shows_menu)
        self.desktop.xdotool("key", *keys)
        eventually(lambda: not self.desktop.shows_menu())


@pytest.fixture(scope="module")
def indwell(tmp_path_factory):
    with ScriptedLLM() as llm:
        indwell = Indwell(tmp_path_factory.mktemp("home"), llm)
        with indwell.stack:
            indwell.restart()
            yield indwell


@pytest.fixture
def launch(desktop, indwell, tmp_path):
    """Starts the overlay with a looping question as its microphone. It must end cleanly, leaving no browser data."""
    (wav := tmp_path / "microphone.wav").write_bytes(recording(0.2, "What is the capital of Italy?", 1.5).wav())
    (user := tmp_path / "user").mkdir()
    (indwell.home / "overlay.json").unlink(missing_ok=True)
    indwell.http.delete("/api/conversation").raise_for_status()
    flags = f"--use-fake-device-for-media-stream --use-file-for-fake-audio-capture={wav}"
    folders = dict.fromkeys(("XDG_DATA_HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME"), str(user))

    @contextmanager
    def launched(*arguments, **extra):
        env = environment(indwell.home, DISPLAY=desktop.name, QTWEBENGINE_CHROMIUM_FLAGS=flags, **folders, **extra)
        with subprocess.Popen([*COMMAND, "overlay", *arguments], env=env, stderr=subprocess.PIPE, text=True) as process:
            try:
                yield Overlay(desktop, indwell.home)
            finally:
                process.terminate()
                print(errors := process.communicate(timeout=60)[1])
        assert process.returncode == 0 and "Traceback" not in errors
        assert not list(user.rglob("Cookies*")) + list(user.rglob("Local Storage"))

    return launched


@pytest.mark.parametrize("compositor", [True, False])
def test_only_the_character_takes_clicks_and_not_even_it_when_told(desktop, launch, compositor):
    with desktop.composited() if compositor else nullcontext(), launch() as overlay:
        eventually(lambda: desktop.shows_beneath(*overlay.corner) and not desktop.shows_beneath(*overlay.middle))
        assert desktop.click_reaches_beneath(*overlay.corner)
        assert not desktop.click_reaches_beneath(*overlay.middle)

        overlay.choose("i")
        eventually(lambda: desktop.click_reaches_beneath(*overlay.middle))
        desktop.xdotool("keydown", "F8")
        eventually(lambda: not desktop.click_reaches_beneath(*overlay.middle))
        overlay.choose("i")
        desktop.xdotool("keyup", "F8")
        assert not desktop.click_reaches_beneath(*overlay.middle)


def test_it_is_dragged_and_comes_back_to_the_same_spot_at_another_scale(desktop, launch):
    with launch() as overlay:
        overlay.choose("z", "s")
        eventually(lambda: overlay.area[2:] == (220, 290))
        (x, y, *_), (grip_x, grip_y) = overlay.area, overlay.middle
        # To the middle of the screen, which is the same place at any scale.
        desktop.xdotool("mousemove", grip_x, grip_y, "mousedown", 1, "mousemove", grip_x - 40, grip_y - 40)
        eventually(lambda: overlay.area[:2] == (x - 40, y - 40))
        desktop.xdotool("mousemove", 500, 350, "mouseup", 1)
        eventually(lambda: overlay.middle == (500, 350) and overlay.remembered()["spot"]["across"] == 0.5)
    with desktop.composited(), launch(QT_SCALE_FACTOR="2") as overlay:
        assert (overlay.middle, overlay.area[2:]) == ((500, 350), (440, 580))


def test_the_talk_key_works_from_another_window_and_hands_free_outlives_a_restart(desktop, indwell, launch):
    def ask():
        desktop.xdotool("keydown", "ctrl+F9")
        time.sleep(4)  # Long enough to hold the whole question.
        desktop.xdotool("keyup", "ctrl+F9")
        time.sleep(2)
        return "italy" in indwell.heard().lower()

    with launch("--key", "Ctrl+F9") as overlay:
        assert desktop.display.get_input_focus().focus == desktop.beneath
        assert not indwell.heard()
        eventually(ask)

        overlay.choose("h")
        indwell.restart()
        indwell.http.delete("/api/conversation").raise_for_status()
        eventually(lambda: "italy" in indwell.heard().lower())
        assert overlay.remembered().items() >= {"talk_key": "ctrl+f9", "hands_free": True}.items()


def test_the_menu_switches_the_character(indwell, launch):
    def active():
        return indwell.http.get("/api/character").json()["id"]

    with launch() as overlay:
        before, packs = active(), [pack["id"] for pack in indwell.http.get("/api/packs").json()]
        overlay.choose("r", *["Down"] * (packs[0] == before), "Return")
        eventually(lambda: active() != before)


@pytest.mark.parametrize(
    ("arguments", "remedy"), [((), "Start it with `indwell`"), (("--key", "ctrl+banana"), "one of f1 to f20")]
)
def test_what_is_wrong_is_said_in_a_line(tmp_path, arguments, remedy):
    result = run_indwell(tmp_path, "overlay", *arguments)
    assert result.returncode == 1 and remedy in result.stderr and len(result.stderr.splitlines()) == 1
