"""The real command, run as a user runs it."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import httpx

TOKEN = "a-token-for-tests"
COMMAND = [sys.executable, "-m", "indwell"]


def environment(home, **extra):
    return os.environ | {"INDWELL_HOME": str(home), "INDWELL_TOKEN": TOKEN, **extra}


def run_indwell(home, *arguments, stdin="", **extra_environment):
    command, env = [*COMMAND, *map(str, arguments)], environment(home, **extra_environment)
    return subprocess.run(command, env=env, input=stdin, capture_output=True, text=True, timeout=600, check=False)


def in_own_network(scenario, home):
    """What a scenario of `support.lan` finds, on a network that has this one computer."""
    network = "ip link set lo up && ip link add near type veth peer name far && ip address add 10.9.8.1/24 dev near"
    script = f'{network} && ip link set near up && ip link set far up && exec "$0" -m support.lan "$@"'
    command = ["unshare", "--map-root-user", "--net", "sh", "-c", script, sys.executable, str(home), scenario]
    tests = Path(__file__).parents[1]
    finished = subprocess.run(command, cwd=tests, capture_output=True, text=True, timeout=300, check=False)
    assert finished.returncode == 0, finished.stderr
    return json.loads(finished.stdout)


def eventually(condition, timeout_s=60):
    deadline = time.monotonic() + timeout_s
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.05)
    return result


@dataclass
class Server:
    process: subprocess.Popen
    home: Path
    signin_link: str
    url: str
    http: httpx.Client

    @property
    def realtime_url(self):
        return self.url.replace("http", "ws") + "/v1/realtime"

    def model(self, role):
        return next(model for model in self.http.get("/api/status").json()["models"] if model["role"] == role)


@contextmanager
def serve(home, *arguments, **extra_environment):
    command = [*COMMAND, "serve", "--no-browser", "--port", "0", "--robot-port", "0", "--tier", "tiny", *arguments]
    env = environment(home, **extra_environment)
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as process:
        try:
            ready = process.stdout.readline()
            assert "is ready" in ready, "the server did not start"
            link = ready.split()[-1]
            url = f"http://{urlsplit(link).netloc}"
            headers = {"Authorization": f"Bearer {TOKEN}"}
            with httpx.Client(base_url=url, headers=headers, timeout=120, trust_env=False) as http:
                yield Server(process, Path(home), link, url, http)
        finally:
            process.terminate()
