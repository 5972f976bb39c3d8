"""Requests to the running Indwell, made without holding up the window."""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from PySide6.QtCore import QObject, QUrl, Signal
from PySide6.QtNetwork import QNetworkAccessManager, QNetworkProxy, QNetworkReply, QNetworkRequest

from indwell.home import Home

TIMEOUT_MS = 120_000
NOT_RUNNING = "Indwell is not running. Start it with `indwell`."


class ServerLink(QObject):
    failed = Signal(str)

    def __init__(self, home: Home, token: str) -> None:
        super().__init__()
        self._home = home
        self._token = token
        self._network = QNetworkAccessManager(self)
        self._network.setProxy(QNetworkProxy(QNetworkProxy.ProxyType.NoProxy))
        self._network.setTransferTimeout(TIMEOUT_MS)
        self._network.setAutoDeleteReplies(True)

    def url(self) -> str | None:
        """Looked up each time: the port of a server that has ended may be a stranger's by now."""
        with suppress(OSError):  # The record is deleted as the server ends.
            return self._home.server_url()
        return None

    def ask(self, method: str, path: str, body: object = None, *, then: Callable[[Any], object] | None = None) -> None:
        if not (url := self.url()):
            self.failed.emit(NOT_RUNNING)
            return
        request = QNetworkRequest(QUrl(url + path))
        request.setRawHeader(b"Authorization", f"Bearer {self._token}".encode())
        request.setRawHeader(b"Content-Type", b"application/json")
        reply = self._network.sendCustomRequest(request, method.encode(), json.dumps(body).encode() if body else b"")
        reply.finished.connect(lambda: self._finish(reply, then))

    def signin_link(self, then: Callable[[str], object]) -> None:
        url = self.url()
        self.ask("POST", "/api/signin-links", then=lambda link: then(f"{url}{link['path']}"))

    def _finish(self, reply: QNetworkReply, then: Callable[[Any], object] | None) -> None:
        answer: Any = {}
        with suppress(ValueError):
            answer = json.loads(bytes(reply.readAll().data()))
        if reply.error() != QNetworkReply.NetworkError.NoError:
            self.failed.emit(answer.get("error", {}).get("message", NOT_RUNNING))
        elif then:
            then(answer)
