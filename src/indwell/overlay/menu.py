"""The menu of the tray icon and of a right click."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtGui import QAction, QActionGroup, QDesktopServices
from PySide6.QtWidgets import QApplication, QMenu

from indwell.overlay.preferences import SIZES, Preferences
from indwell.overlay.server_link import ServerLink


class Menu(QMenu):
    def __init__(
        self, server: ServerLink, preferences: Preferences, choose: Callable[..., None], stop: Callable[[], None]
    ) -> None:
        """`choose` takes the preferences that change, by name."""
        super().__init__()
        self._server = server
        self._listed: tuple[dict[str, str], str | None] | None = None
        key = preferences.talk_key.title()
        self.addAction("&Stop", stop)
        self.addAction("&Open the page", lambda: server.signin_link(QDesktopServices.openUrl))
        self.addSeparator()
        modes = {False: f"&Push to talk ({key})", True: "&Hands-free"}
        _add_choice(self, modes, preferences.hands_free, lambda chosen: choose(hands_free=chosen))
        self.addSeparator()
        self._add_switch("&Captions", on=preferences.captions).toggled.connect(lambda on: choose(captions=on))
        self.ignoring = self._add_switch(f"&Ignore all clicks (unless {key} is held)", on=False)
        sizes = {size: f"&{size.title()}" for size in SIZES}
        _add_choice(self.addMenu("Si&ze"), sizes, preferences.size, lambda chosen: choose(size=chosen))
        self._characters = self.addMenu("Cha&racter")
        self.addSeparator()
        self.addAction("&Quit", QApplication.quit)
        self.aboutToShow.connect(self.list_characters)

    def list_characters(self) -> None:
        self._server.ask("GET", "/api/packs", then=self._show_characters)

    def _show_characters(self, packs: list[dict[str, Any]]) -> None:
        def switch(pack_id: str) -> None:
            self._listed = None  # The click has moved the mark, even if the switch fails.
            self._server.ask("PUT", "/api/character", {"id": pack_id})

        # A lone ampersand would mark a shortcut.
        names = {pack["id"]: pack["name"].replace("&", "&&") for pack in packs if pack["valid"]}
        active = next((pack["id"] for pack in packs if pack["active"]), None)
        if (names, active) != self._listed:  # The answer can arrive while the user is choosing.
            self._listed = names, active
            self._characters.clear()
            _add_choice(self._characters, names, active, switch)

    def _add_switch(self, label: str, *, on: bool) -> QAction:
        action = self.addAction(label)
        action.setCheckable(True)
        action.setChecked(on)
        return action


def _add_choice(menu: QMenu, labels: dict[Any, str], current: object, choose: Callable[[Any], None]) -> None:
    group = QActionGroup(menu)
    for value, label in labels.items():
        action = menu.addAction(label, partial(choose, value))
        action.setCheckable(True)
        action.setChecked(value == current)
        group.addAction(action)
