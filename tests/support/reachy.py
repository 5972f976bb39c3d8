"""The real Reachy Mini daemon, simulated. Its pins clash with Indwell's, so it has an environment of its own."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import filelock
import httpx

from indwell.home import cache_folder

VERSION = "1.13.0"
START_TIMEOUT_S = 180
# It has no switch for announcing itself on the network.
LAUNCHER = """
from reachy_mini.utils.discovery import MdnsServiceRegistration
MdnsServiceRegistration.register = lambda self: None
from reachy_mini.daemon.app.main import main
main()
"""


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
        self.http = httpx.Client(base_url=f"{self.url}/api", timeout=60, trust_env=False)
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
