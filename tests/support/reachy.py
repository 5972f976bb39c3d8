"""The real Reachy Mini daemon, simulated. Its pins clash with Indwell's, so it has an environment of its own."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import filelock
import httpx
import numpy as np
import uvicorn
from starlette.applications import Starlette
from starlette.responses import JSONResponse, Response
from starlette.routing import Route, WebSocketRoute
from starlette.websockets import WebSocketDisconnect
from websockets.asyncio.client import connect
from websockets.exceptions import WebSocketException

from indwell.bodies.reachy.pose import LYING, Pose
from indwell.home import cache_folder
from indwell.network import listen
from indwell.tasks import together

VERSION = "1.13.0"
START_TIMEOUT_S = 180
# It has no switch for announcing itself on the network.
LAUNCHER = """
from reachy_mini.utils.discovery import MdnsServiceRegistration
MdnsServiceRegistration.register = lambda self: None
from reachy_mini.daemon.app.main import main
main()
"""
SOLVER = """
import json, sys, numpy
from reachy_mini.kinematics.analytical_kinematics import AnalyticalKinematics
solve = AnalyticalKinematics().ik
print(json.dumps([solve(numpy.reshape(t["head"], (4, 4)), t["body_yaw"]).tolist() for t in json.load(sys.stdin)]))
"""
TRAVEL = ((-160, 160), (-48, 80), (-80, 70), (-48, 80), (-80, 48), (-70, 80), (-80, 48))
"""Of the body's motor and the neck's six, in degrees."""


def installed(name, *requirements):
    """The Python of an environment in the user cache, which is made on first use."""
    folder = cache_folder() / "peers" / name
    python, done = folder / "bin" / "python", folder / "complete"
    folder.parent.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(f"{folder}.lock"):
        if not (done.exists() and python.exists()):
            uv = os.environ.get("UV") or shutil.which("uv")
            assert uv, "uv is needed to install the simulated robot"
            for arguments in (
                ["venv", "--clear", "--python", sys.executable, folder],
                ["pip", "install", "--compile-bytecode", "--python", python, *requirements],
            ):
                subprocess.run([uv, "--quiet", *arguments], check=True, timeout=900, cwd=folder.parent)
            done.touch()
    return python


class Daemon:
    """It keeps its port when it is killed and started again. Its output is in `log`."""

    def __init__(self, folder, *, physics=False, version=VERSION):
        extra = "[mujoco]" if physics else ""
        self.python = installed(f"reachy-{version}{'-mujoco' * physics}", f"reachy-mini{extra}=={version}")
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        limits = httpx.Limits(keepalive_expiry=2)  # Sooner than the daemon's, which would fail a request in flight.
        self.http = httpx.Client(base_url=f"{self.url}/api", timeout=60, limits=limits, trust_env=False)
        self.log = Path(folder) / "daemon.log"
        self.process = None
        self._physics = physics

    def start(self, *, awake=True):
        """Without `awake` it is left lying down, as a Reachy Mini Wireless boots."""
        command = [
            *(self.python, "-c", LAUNCHER, "--sim" if self._physics else "--mockup-sim", "--headless", "--no-media"),
            *("--fastapi-host", "127.0.0.1", "--fastapi-port", str(self.port), "--dataset-update-interval", "0"),
            "--wake-up-on-start" if awake else "--no-wake-up-on-start",
        ]
        home = str(self.log.parent)
        private = {"HOME": home, "REACHY_MINI_TELEMETRY": "0", "HF_HUB_OFFLINE": "1", "PYTHONUNBUFFERED": "1"}
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                command, env={"PATH": os.environ["PATH"], **private}, cwd=home, stdout=log, stderr=log
            )
        deadline = time.monotonic() + START_TIMEOUT_S
        while self.process.poll() is None and time.monotonic() < deadline:
            with suppress(httpx.TransportError):
                if self.http.get("daemon/status").json()["state"] == "running":
                    return
            time.sleep(0.05)
        raise AssertionError(f"The daemon did not start:\n{self.log.read_text()[-3000:]}")

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def state(self):
        """Its own account: `head_pose` in metres and radians, `antennas_position`, `body_yaw` and `control_mode`."""
        return self.http.get("state/full").raise_for_status().json()


@contextmanager
def simulated(*, awake=True, **options):
    with tempfile.TemporaryDirectory() as folder:
        daemon = Daemon(folder, **options)
        try:
            daemon.start(awake=awake)
            yield daemon
        finally:
            daemon.kill()
            daemon.http.close()


class Tap:
    """Stands in front of a daemon at `url`, and notes what is sent to it."""

    def __init__(self, daemon):
        self.messages = []
        """Each with the time at which it arrived."""
        self.requests = []
        self.answers = {}
        """By path, in place of the daemon's."""
        self._daemon = daemon
        self._listener = listen("127.0.0.1", 0)
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        routes = [WebSocketRoute("/ws/sdk", self._relay), Route("/api/{path:path}", self._ask, methods=["GET", "POST"])]
        self._server = uvicorn.Server(uvicorn.Config(Starlette(routes=routes), log_config=None, access_log=False))
        self._thread = threading.Thread(target=self._server.run, args=([self._listener],), daemon=True)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._server.should_exit = True
        self._thread.join(30)

    def targets(self, since=0):
        """As poses. `since` counts messages."""
        wanted = (message for _, message in self.messages[since:] if message["type"] == "set_full_target")
        return [Pose.read(np.reshape(m["head"], (4, 4)).tolist(), m["body_yaw"], m["antennas"]) for m in wanted]

    def _ask(self, request):
        self.requests.append((request.method, path := request.path_params["path"]))
        if path in self.answers:
            return JSONResponse(self.answers[path])
        # A simulated daemon would change this machine's own volume, so nothing but a reading is passed on.
        with suppress(httpx.TransportError):
            answer = self._daemon.http.get(path)
            return Response(answer.content, answer.status_code)
        return Response(status_code=502)

    async def _relay(self, client):
        async def up():
            while True:
                text = await client.receive_text()
                self.messages.append((time.monotonic(), json.loads(text)))
                await daemon.send(text)

        async def down():
            while True:
                await client.send_text(await daemon.recv())

        await client.accept()
        with suppress(OSError, RuntimeError, WebSocketException, WebSocketDisconnect):
            address = f"ws://127.0.0.1:{self._daemon.port}/ws/sdk"
            async with connect(address, proxy=None, compression=None, close_timeout=0) as daemon:
                await together(up(), down())


def unreachable(daemon_python, poses):
    """Those that the daemon's own inverse kinematics cannot solve, or solves beyond a motor's travel.

    The travel is not checked near the bottom, because a limp head rests beyond it.
    """
    targets = json.dumps([pose.target() for pose in poses])
    solved = subprocess.run([daemon_python, "-c", SOLVER], input=targets, stdout=subprocess.PIPE, text=True, check=True)
    joints = np.degrees(json.loads(solved.stdout))
    fine = (joints >= np.min(TRAVEL, axis=1)) & (joints <= np.max(TRAVEL, axis=1))
    fine |= np.isfinite(joints) & np.array([[pose.height < LYING.height] for pose in poses])
    return [pose for pose, each in zip(poses, fine, strict=True) if not each.all()]
