"""The voice sidecar. `POST /speak` continues one sentence; see `indwell.speaking.voice` for its client."""

import base64
import hmac
import json
import threading
from collections import OrderedDict
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import numpy as np

from indwell.audio import to_pcm
from indwell.models import child
from indwell.speaking.piper_model import PiperModel
from indwell.speaking.piper_sentence import Sentence

MAX_OPEN_SENTENCES = 64
TARGET_PEAK = 0.6


class Engine:
    def __init__(self, folder: Path, threads: int, continuation: str) -> None:
        self._model = PiperModel(folder, threads)
        self._continuation = continuation
        self._open: OrderedDict[str, Sentence] = OrderedDict()
        self._lock = threading.Lock()
        # A stream cannot be normalised afterwards, so the gain is set once, from a sample that also warms the graphs.
        sample = Sentence(self._model, continuation).speak(continuation, True, 2).samples
        self._gain = TARGET_PEAK / max(float(np.abs(sample).max()), 0.1)

    def speak(self, sentence: str, first: bool, text: str, complete: bool, seconds: float) -> dict[str, Any]:
        with self._lock:
            if first:
                self._open[sentence] = Sentence(self._model, self._continuation)
            self._open.move_to_end(sentence)
            piece = self._open[sentence].speak(text, complete, seconds)
            if piece.done:
                del self._open[sentence]
            if len(self._open) > MAX_OPEN_SENTENCES:
                self._open.popitem(last=False)
        return {
            "rate": self._model.rate,
            "pcm": base64.b64encode(to_pcm(piece.samples * np.float32(self._gain))).decode(),
            "phonemes": piece.phonemes,
            "word_ends": piece.word_ends,
            "done": piece.done,
        }


def main() -> None:
    orders = child.take_orders()
    engine = Engine(Path(orders["voice"]), orders["threads"], orders["continuation"])

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True
        wbufsize = -1

        def do_GET(self) -> None:
            self._answer({"status": "ok"})

        def do_POST(self) -> None:
            if not hmac.compare_digest(
                self.headers.get("Authorization", "").encode(), f"Bearer {orders['key']}".encode()
            ):
                return self.send_error(HTTPStatus.UNAUTHORIZED)
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            try:
                return self._answer(engine.speak(**request))
            except Exception as error:  # noqa: BLE001  (one sentence's failure must not cost the next its voice)
                self.log_error("%s", type(error).__name__)
                return self.send_error(HTTPStatus.INTERNAL_SERVER_ERROR)

        def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
            """The log is for faults."""

        def _answer(self, result: dict[str, Any]) -> None:
            body = json.dumps(result).encode()
            self.send_response(HTTPStatus.OK)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    child.report_ready(server.server_port, "CPU")
    server.serve_forever(poll_interval=60)


if __name__ == "__main__":
    main()
