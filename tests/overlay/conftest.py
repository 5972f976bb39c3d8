"""A desktop of the tests' own: Xvfb, a window manager, and a window that fills the screen and has the focus."""

import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress

import pytest
from PIL import ImageGrab
from support.servers import eventually

if sys.platform == "linux":
    from Xlib import X
    from Xlib.display import Display
    from Xlib.error import XError

WIDTH, HEIGHT = 1000, 700
BLUE = (91, 125, 177)


@contextmanager
def running(*command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


class Desktop:
    def __init__(self, name):
        self.name = name
        self.display = Display(name)
        self.root = self.display.screen().root
        eventually(lambda: self.root.get_full_property(self.display.get_atom("_NET_CLIENT_LIST"), 0))
        options = {"background_pixel": int.from_bytes(BLUE), "event_mask": X.ButtonPressMask}
        self.beneath = self.root.create_window(0, 0, WIDTH, HEIGHT, 0, X.CopyFromParent, **options)
        self.beneath.set_wm_name("Beneath")
        eventually(self._show_beneath)

    def _show_beneath(self):
        """A window manager that is still starting can miss the request."""
        self.beneath.map()
        self.display.sync()
        return self.find("Beneath")

    def xdotool(self, *words):
        command, env = ["xdotool", *map(str, words)], os.environ | {"DISPLAY": self.name}
        return subprocess.run(command, env=env, capture_output=True, text=True, timeout=60, check=False).stdout

    def find(self, title):
        found = self.xdotool("search", "--onlyvisible", "--name", f"^{title}$").split()
        return self.display.create_resource_object("window", int(found[0])) if found else None

    def area_of(self, title):
        with suppress(XError):  # A window can end while it is being asked.
            if window := self.find(title):
                corner, size = self.root.translate_coords(window, 0, 0), window.get_geometry()
                return corner.x, corner.y, size.width, size.height
        return None

    def shows_beneath(self, x, y):
        return ImageGrab.grab(xdisplay=self.name).getpixel((x, y)) == BLUE

    def shows_menu(self):
        menu = self.display.get_atom("_NET_WM_WINDOW_TYPE_POPUP_MENU")
        with suppress(XError):
            for window in self.root.query_tree().children:
                kinds = window.get_full_property(self.display.get_atom("_NET_WM_WINDOW_TYPE"), X.AnyPropertyType)
                if kinds and menu in kinds.value and window.get_attributes().map_state == X.IsViewable:
                    return True
        return False

    @contextmanager
    def composited(self):
        def has_compositor():
            return self.display.get_selection_owner(self.display.get_atom("_NET_WM_CM_S0"))

        with running("xcompmgr", "-d", self.name, stderr=subprocess.DEVNULL):
            eventually(has_compositor)
            yield
        eventually(lambda: not has_compositor())

    def click_reaches_beneath(self, x, y):
        """Clicks arrive in order, so once a second one on a bare spot has, the first would have too."""
        bare, arrived = (5, HEIGHT // 2), []
        self.xdotool("mousemove", x, y, "click", 1, "mousemove", *bare, "click", 1)

        def collect():
            while self.display.pending_events():
                event = self.display.next_event()
                arrived.append((getattr(event, "root_x", None), getattr(event, "root_y", None)))
            return bare in arrived

        eventually(collect)
        return (x, y) in arrived


@pytest.fixture(scope="module")
def desktop():
    with ExitStack() as stack:
        screen = ("-screen", "0", f"{WIDTH}x{HEIGHT}x24", "-nolisten", "tcp", "-noreset")
        xvfb = stack.enter_context(running("Xvfb", "-displayfd", "1", *screen, stdout=subprocess.PIPE, text=True))
        name = f":{int(xvfb.stdout.readline())}"
        stack.enter_context(running("openbox", env=os.environ | {"DISPLAY": name}, stderr=subprocess.DEVNULL))
        yield Desktop(name)
