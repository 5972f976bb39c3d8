"""The face page, in a browser that goes nowhere else and keeps nothing."""

import json
import logging
from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QObject, Qt, QUrl, Signal
from PySide6.QtWebEngineCore import QWebEnginePage, QWebEnginePermission, QWebEngineProfile, QWebEngineSettings

log = logging.getLogger(__name__)


class FacePage(QWebEnginePage):
    lost = Signal()
    """The page is gone or signed out, and needs a new link."""

    def __init__(self, owner: QObject) -> None:
        # A profile without a name lives in memory alone.
        super().__init__(QWebEngineProfile(owner))
        self._link = QUrl()
        self.setBackgroundColor(Qt.GlobalColor.transparent)
        self.settings().setAttribute(QWebEngineSettings.WebAttribute.PlaybackRequiresUserGesture, False)
        self.permissionRequested.connect(self._decide)
        self.renderProcessTerminated.connect(lambda *_: self.lost.emit())
        self.loadFinished.connect(lambda loaded: None if loaded else self.lost.emit())

    def sign_in(self, link: str) -> None:
        self._link = QUrl(f"{link}&overlay=1")
        self.load(self._link)

    def call(self, name: str, *arguments: object, then: Callable[[Any], None] = lambda _: None) -> None:
        """Calls a function of the page's `overlay`. The answer is None until the page is ready."""
        script = f"JSON.stringify(window.overlay ? overlay.{name}(...{json.dumps(arguments)}) ?? true : null)"
        self.runJavaScript(script, 0, lambda answer: then(json.loads(answer or "null")))

    def acceptNavigationRequest(self, url: QUrl | str, kind: QWebEnginePage.NavigationType, is_main: bool) -> bool:
        url = QUrl(url)
        if self._is_own(url) and (url == self._link or url.path() == "/face"):
            return True
        if self._is_own(url) and url.path() == "/signin":
            self.lost.emit()
        return False

    def javaScriptConsoleMessage(self, level: object, message: str, line: int, source: str) -> None:
        log.debug("%s:%d: %s", source, line, message)

    def _decide(self, permission: QWebEnginePermission) -> None:
        is_microphone = permission.permissionType() == QWebEnginePermission.PermissionType.MediaAudioCapture
        if is_microphone and self._is_own(permission.origin()):
            permission.grant()
        else:
            permission.deny()

    def _is_own(self, url: QUrl) -> bool:
        return (url.scheme(), url.authority()) == (self._link.scheme(), self._link.authority())
