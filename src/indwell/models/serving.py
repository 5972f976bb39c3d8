"""A small JSON server on loopback, for a sidecar that is written in Python."""

import hmac
import json
from collections.abc import Callable, Mapping
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from indwell.errors import ModelFailed
from indwell.models import child

KEY_VARIABLE = "INDWELL_ENGINE_KEY"
"""Holds the bearer token that a launched server is asked with."""


def serve(routes: Mapping[str, Callable[..., Any]], key: str, *, port: int = 0, device: str = "CPU") -> None:
    """A route takes the body's fields and returns JSON or bytes. A `ModelFailed` continues "The engine ..."."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True
        wbufsize = -1

        def do_GET(self) -> None:
            self._answer({"status": "ok"})

        def do_POST(self) -> None:
            if not hmac.compare_digest(self.headers.get("Authorization", "").encode(), f"Bearer {key}".encode()):
                return self.send_error(HTTPStatus.UNAUTHORIZED)
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            try:
                result = routes[self.path](**request)
            except ModelFailed as error:
                self.log_error("%s", error)
                return self._answer({"fault": str(error)}, HTTPStatus.BAD_GATEWAY)
            except Exception as error:  # noqa: BLE001  (one request's failure must not cost the next its answer)
                self.log_error("%s", type(error).__name__)
                return self.send_error(HTTPStatus.INTERNAL_SERVER_ERROR)
            return self._answer(result)

        def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
            """The log is for faults."""

        def _answer(self, result: object, status: HTTPStatus = HTTPStatus.OK) -> None:
            body = result if isinstance(result, bytes) else json.dumps(result).encode()
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    server = ThreadingHTTPServer(("127.0.0.1", port), Handler)
    child.report_ready(server.server_port, device)
    server.serve_forever(poll_interval=60)
