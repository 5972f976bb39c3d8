"""Joins the window, its page, the menu and the talk key to the running Indwell."""

import logging
import os
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import shiboken6
from PySide6.QtCore import QObject, QTimer
from PySide6.QtGui import QIcon, QScreen
from PySide6.QtWidgets import QApplication, QSystemTrayIcon

from indwell.errors import Unavailable
from indwell.home import Home
from indwell.overlay import talk_key
from indwell.overlay.menu import Menu
from indwell.overlay.page import FacePage
from indwell.overlay.preferences import SIZES, Preferences
from indwell.overlay.server_link import ServerLink
from indwell.overlay.window import Outline, OverlayWindow

log = logging.getLogger(__name__)
ICON = Path(__file__).parents[1] / "server" / "static" / "favicon.svg"
CHROMIUM_FLAGS = "QTWEBENGINE_CHROMIUM_FLAGS"
KEY_EVERY_MS = 25
OUTLINE_EVERY_MS = 150
SERVER_EVERY_MS = 2000


class Desktop(QObject):
    def __init__(self, app: QApplication, server: ServerLink, preferences: Preferences, file: Path) -> None:
        super().__init__()
        self._server = server
        self._preferences = preferences
        self._file = file
        self._signed_in_at: str | None = None
        self._held = False
        self._outline: dict[str, Outline] = {"character": [], "words": []}
        self._notice: str | None = None
        """Waits for a page to show it on."""
        self._page = FacePage(app)
        self._window = OverlayWindow(self._page)
        self._menu = Menu(server, preferences, self._choose, self._stop)
        self._tray = QSystemTrayIcon(QIcon(str(ICON)), self)
        self._tray.setToolTip("Indwell")
        self._tray.setContextMenu(self._menu)
        server.failed.connect(self._tell)
        self._page.lost.connect(self._forget_page)
        self._window.menu_wanted.connect(self._menu.popup)
        self._window.pressed.connect(lambda: self._page.call("dismiss"))
        self._window.dragged.connect(lambda spot: self._choose(spot=spot))
        app.screenAdded.connect(self._follow_screen)
        app.screenRemoved.connect(self._place_soon)
        for screen in app.screens():
            self._follow_screen(screen)

    def show(self) -> None:
        self._place()
        self._window.show()
        self._tray.show()
        self._every(SERVER_EVERY_MS, self._follow_server)
        self._every(OUTLINE_EVERY_MS, self._follow_page)
        try:
            is_down = talk_key.watch(self._preferences.talk_key)
        except Unavailable as error:
            self._tell(str(error))
        else:
            self._every(KEY_EVERY_MS, lambda: self._hold(is_down()))

    def close(self) -> None:
        """The page has to end before its profile does."""
        for each in (self, self._window, self._page):
            shiboken6.delete(each)

    def _every(self, interval_ms: int, work: Callable[[], None]) -> None:
        timer = QTimer(self, interval=interval_ms)
        timer.timeout.connect(work)
        timer.start()
        work()

    def _choose(self, **changes: Any) -> None:
        self._preferences = self._preferences.model_copy(update=changes)
        self._preferences.save(self._file)
        self._place()

    def _place(self) -> None:
        self._window.put(self._preferences.spot, *SIZES[self._preferences.size])

    def _place_soon(self) -> None:
        """After Qt has finished moving windows itself."""
        QTimer.singleShot(0, self, self._place)

    def _follow_screen(self, screen: QScreen) -> None:
        screen.availableGeometryChanged.connect(self._place_soon)
        self._place_soon()

    def _follow_server(self) -> None:
        url = self._server.url()
        if url and url != self._signed_in_at:
            self._server.signin_link(lambda link: self._sign_in(url, link))
        elif not url:
            self._forget_page()

    def _sign_in(self, url: str, link: str) -> None:
        if url != self._signed_in_at:  # A server that is starting answers several requests at once.
            self._signed_in_at = url
            self._page.sign_in(link)
            self._menu.list_characters()

    def _forget_page(self) -> None:
        self._signed_in_at = None

    def _follow_page(self) -> None:
        """The choices are repeated because the page may have been loaded afresh."""
        self._page.call("configure", self._preferences.model_dump(include={"captions", "hands_free"}))
        self._page.call("outline", then=self._take_outline)
        # Without a tray, the key is the only way back to the menu.
        self._window.shape(**self._outline, clickable=self._held or not self._menu.ignoring.isChecked())

    def _take_outline(self, outline: dict[str, Outline] | None) -> None:
        if outline is None:
            return
        self._outline = outline
        if self._notice:
            self._page.call("tell", self._notice, {"urgent": True})
            self._notice = None

    def _hold(self, held: bool) -> None:
        if held != self._held:
            self._held = held
            if not (held and self._preferences.hands_free):
                self._page.call("hold", held)

    def _stop(self) -> None:
        self._server.ask("POST", "/api/stop")
        self._page.call("interrupt")

    def _tell(self, message: str) -> None:
        if message != self._notice:
            log.warning(message)
        self._notice = message


def run(home: Home, token: str, preferences: Preferences, file: Path) -> None:
    """Until the user quits."""
    if sys.platform == "linux":
        if os.environ.get("DISPLAY"):
            # Wayland would neither keep the window on top nor say where it is, and XWayland does both.
            os.environ.setdefault("QT_QPA_PLATFORM", "xcb")
        if os.geteuid() == 0:
            # Chromium refuses to start as root otherwise.
            os.environ[CHROMIUM_FLAGS] = f"{os.environ.get(CHROMIUM_FLAGS, '')} --no-sandbox"
    app = QApplication(["indwell"])
    desktop = Desktop(app, ServerLink(home, token), preferences, file)
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: app.quit())
    desktop.show()
    app.exec()
    desktop.close()
