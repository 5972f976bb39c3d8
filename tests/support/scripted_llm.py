"""An OpenAI-compatible language model on loopback that says what it is told to."""

import json
import re
import threading
from collections import deque
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class ScriptedLLM:
    """`with ScriptedLLM() as llm:` serves at `llm.url`. Every attribute may be changed while it runs."""

    def __init__(self, port=0):
        self.reset()
        self._closed = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", port), _Handler)
        self._server.script = self
        self.port = self._server.server_port
        self.url = f"http://127.0.0.1:{self.port}/v1"

    def reset(self):
        self.reply = "The kettle is on."
        self.replies = deque()
        """Used up first, one for each request."""
        self.first_delay_s = 0
        self.word_delay_s = 0
        self.status = 200
        self.break_after_words = None
        self.stall_after_words = None
        """The reply then waits until `resume` is set."""
        self.resume = threading.Event()
        self.finish_reason = "stop"
        self.tool_call = None
        """A name and its arguments, given whenever tools are offered."""
        self.requests = []
        """The body of each chat request, with its `authorization` header added."""

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closed.set()
        self.resume.set()
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def do_GET(self):
        if self._begin("/v1/models", "application/json"):
            self.wfile.write(json.dumps({"object": "list", "data": [{"id": "scripted"}]}).encode())

    def do_POST(self):
        script = self.server.script
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply = script.replies.popleft() if script.replies else script.reply
        script.requests.append(body | {"authorization": self.headers["Authorization"]})
        script._closed.wait(script.first_delay_s)
        with suppress(ConnectionError):  # A cancelled reply hangs up.
            if self._begin("/v1/chat/completions", "text/event-stream"):
                if script.tool_call and "tools" in body:
                    self._call(*script.tool_call)
                self._stream(script, reply)

    def _call(self, name, arguments):
        for part in ({"name": name}, *({"arguments": letter} for letter in json.dumps(arguments))):
            self._chunk({"tool_calls": [{"index": 0, "function": part}]}, None)

    def _stream(self, script, reply):
        for count, word in enumerate(re.findall(r"\s*\S+", reply)):
            if count == script.break_after_words:
                return
            if count == script.stall_after_words:
                script.resume.wait(120)
            self._chunk({"content": word}, None)
            script._closed.wait(script.word_delay_s)
        self._chunk({}, script.finish_reason)
        self.wfile.write(b"data: [DONE]\n\n")

    def _chunk(self, delta, finish_reason):
        chunk = {"choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]}
        self.wfile.write(f"data: {json.dumps(chunk)}\n\n".encode())

    def _begin(self, path, content_type):
        status = self.server.script.status if self.path == path else 404
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.end_headers()
        return status == 200

    def log_message(self, *_):
        pass
