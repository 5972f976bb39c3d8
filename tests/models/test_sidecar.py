import asyncio
from types import SimpleNamespace

import psutil
import pytest

from indwell.errors import ModelFailed
from indwell.models import sidecar as supervision

CHILD = """
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from indwell.models import child

orders = child.take_orders()
if Path(__file__).with_name("broken").exists():
    raise ValueError("the model is broken")

class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        print("chatter" * 50_000 * (self.path == "/chatty"), flush=True)
        self.send_response(200 if self.headers["Authorization"] == "Bearer " + orders["key"] else 401)
        self.end_headers()
        self.wfile.write(b'"pong"')
    do_POST = do_GET

server = HTTPServer(("127.0.0.1", 0), Handler)
child.report_ready(server.server_port, "abacus")
server.serve_forever()
"""


@pytest.fixture
async def sidecar(tmp_path, monkeypatch):
    (tmp_path / "toy.py").write_text(CHILD)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    yield (toy := supervision.Sidecar("toy", "toy", tmp_path))
    await toy.close()


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.01)


async def test_a_child_serves_until_it_is_closed(sidecar):
    await sidecar.start({})
    assert (await sidecar.post("/chatty", {}, 30), sidecar.device, sidecar.state) == ("pong", "abacus", "ready")
    await sidecar.close()
    assert not psutil.pid_exists(sidecar.pid)


async def test_a_child_that_cannot_start_leaves_its_reason(sidecar, tmp_path):
    (tmp_path / "broken").touch()
    with pytest.raises(ModelFailed, match=r"toy\.log"):
        await sidecar.start({})
    *_, reason, record = (tmp_path / "toy.log").read_text().splitlines()
    assert "the model is broken" in reason
    assert "exit code 1" in record


async def test_a_child_that_misses_a_deadline_is_replaced(sidecar):
    await sidecar.start({})
    (hung := psutil.Process(sidecar.pid)).suspend()
    with pytest.raises(ModelFailed, match="took more than"):
        await sidecar.post("/", {}, 0.1)
    assert await sidecar.post("/", {}, 60) == "pong"
    assert not hung.is_running()


async def test_a_child_that_hangs_while_idle_is_replaced(sidecar, tmp_path, monkeypatch):
    monkeypatch.setattr(supervision, "HEALTH_INTERVAL_S", 0.1)
    await sidecar.start({})
    (hung := psutil.Process(sidecar.pid)).suspend()
    await until(lambda: sidecar.restarts)
    assert not hung.is_running()
    assert "health checks" in (tmp_path / "toy.log").read_text()


async def test_restarts_back_off_and_never_give_up(sidecar, tmp_path, monkeypatch):
    waits = []

    async def sleep(seconds):
        waits.append(seconds)
        if len(waits) > len(supervision.BACK_OFF_S):
            (tmp_path / "broken").unlink()

    monkeypatch.setattr(supervision, "asyncio", SimpleNamespace(**vars(asyncio) | {"sleep": sleep}))
    await sidecar.start({})
    (tmp_path / "broken").touch()
    psutil.Process(sidecar.pid).kill()
    await until(lambda: sidecar.restarts)
    assert waits == [*sorted(supervision.BACK_OFF_S), max(supervision.BACK_OFF_S)]
    assert await sidecar.post("/", {}, 60) == "pong"
