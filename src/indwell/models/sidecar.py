"""A model server in a child process, kept alive."""

import asyncio
import contextlib
import json
import logging
import os
import secrets
import sys
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

import httpx
import psutil

from indwell.errors import ModelFailed
from indwell.models.family import kill_family
from indwell.tasks import Tasks

State = Literal["starting", "ready", "restarting", "unreachable"]

START_TIMEOUT_S = 120
HEALTH_INTERVAL_S = 3.0
HEALTH_MISSES = 3
BACK_OFF_S = (0, 0.5, 1, 2, 5, 15, 30)
STABLE_AFTER_S = 30
MAX_LOG_BYTES = 1_000_000

log = logging.getLogger(__name__)


class Sidecar:
    """Runs a module or a whole command, which behaves as `indwell.models.child` does and answers `GET /health`."""

    def __init__(self, name: str, program: str | Sequence[str], logs: Path, *, pausable: bool = False) -> None:
        self.name = name
        self.state: State = "starting"
        self.device = "unknown"
        self.restarts = 0
        self.on_restart: Callable[[], object] = lambda: None
        self._command = (sys.executable, "-P", "-m", program) if isinstance(program, str) else program
        self.key = secrets.token_urlsafe(32)
        self._orders = {"key": self.key}
        # Either keeps Ctrl-C for the parent to handle. A paused child cannot notice that its parent has died, but the
        # system ends a paused group that is orphaned within its session.
        self._apart: dict[str, Any] = (
            {"process_group": 0} if pausable and sys.platform != "win32" else {"start_new_session": True}
        )
        self._environment = dict(os.environ)
        self._log = logs / f"{name.replace(' ', '-')}.log"
        self._process: asyncio.subprocess.Process | None = None
        self._killed: asyncio.subprocess.Process | None = None
        self._ready = asyncio.Event()
        self._tasks = Tasks()
        self._http = httpx.AsyncClient(
            headers={"Authorization": f"Bearer {self.key}"},
            # Idle connections are dropped before llama.cpp drops them, which would fail a request in flight.
            limits=httpx.Limits(keepalive_expiry=2),
            timeout=None,
            trust_env=False,
            verify=False,  # Plain HTTP on loopback: loading certificates would only cost time.
        )

    @property
    def pid(self) -> int | None:
        return self._process.pid if self._process else None

    @property
    def url(self) -> str:
        return str(self._http.base_url)

    def pause(self, paused: bool) -> None:
        """Only if it was made `pausable`, and only briefly: it answers no health check meanwhile."""
        if self._process and self._process.returncode is None:
            with contextlib.suppress(psutil.Error):
                process = psutil.Process(self._process.pid)
                (process.suspend if paused else process.resume)()

    async def start(self, orders: Mapping[str, Any], environment: Mapping[str, str] = {}) -> None:
        """Raise if the first launch fails; later failures are restarted."""
        self._orders |= orders
        self._environment |= environment
        self._tasks.start(self._supervise(await self._launch()))

    async def close(self) -> None:
        await self._tasks.close()
        await self._kill()
        await self._http.aclose()

    async def ready(self, timeout_s: float) -> None:
        try:
            async with asyncio.timeout(timeout_s):
                await self._ready.wait()
        except TimeoutError as error:
            raise ModelFailed(f"The {self.name} is not running. See {self._log}.") from error

    async def post(self, path: str, body: Mapping[str, Any], timeout_s: float) -> Any:
        """One call with a deadline. A child that misses it is taken for hung, and restarted."""
        await self.ready(timeout_s)
        process = self._process
        try:
            async with asyncio.timeout(timeout_s):
                response = await self._http.post(path, json=body)
        except (TimeoutError, httpx.TransportError) as error:
            if process is self._process:
                self._abandon()
            cause = f"took more than {timeout_s:g} s" if isinstance(error, TimeoutError) else "stopped"
            raise ModelFailed(f"The {self.name} {cause} and is being restarted. See {self._log}.") from error
        if response.status_code == httpx.codes.BAD_GATEWAY:
            raise ModelFailed(f"The {self.name} {response.json()['fault']}. See {self._log}.")
        if response.is_error:
            raise ModelFailed(f"The {self.name} refused a request (HTTP {response.status_code}). See {self._log}.")
        return response.json()

    async def _launch(self) -> asyncio.subprocess.Process:
        if self._log.exists() and self._log.stat().st_size > MAX_LOG_BYTES:
            self._log.replace(self._log.with_suffix(".old.log"))
        with self._log.open("ab") as errors:
            process = self._process = await asyncio.create_subprocess_exec(
                *self._command,
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                stderr=errors,
                env=self._environment,
                **self._apart,
            )
        assert process.stdin and process.stdout
        process.stdin.write(json.dumps(self._orders).encode() + b"\n")
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(START_TIMEOUT_S):
                async for line in process.stdout:
                    if line.startswith(b"READY "):
                        report = json.loads(line.removeprefix(b"READY "))
                        self._http.base_url = httpx.URL(f"http://127.0.0.1:{report['port']}")
                        self.device, self.state = report["device"], "ready"
                        self._ready.set()
                        return process
                await process.wait()
        await self._kill()
        self._record(f"did not start (exit code {process.returncode})")
        raise ModelFailed(f"The {self.name} did not start. See {self._log}, or run `indwell doctor`.")

    async def _supervise(self, process: asyncio.subprocess.Process) -> None:
        clock, failures = asyncio.get_running_loop().time, 0
        while True:
            started = clock()
            cause = await self._watch(process)
            await self._kill()
            self._record(f"{cause} (exit code {process.returncode}); restarting")
            if clock() - started > STABLE_AFTER_S:
                failures = 0
            while not self._ready.is_set():
                await asyncio.sleep(BACK_OFF_S[min(failures, len(BACK_OFF_S) - 1)])
                failures += 1
                with contextlib.suppress(ModelFailed, OSError):
                    process = await self._launch()
            self.restarts += 1
            self.on_restart()

    async def _watch(self, process: asyncio.subprocess.Process) -> str:
        misses = 0
        while misses < HEALTH_MISSES:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(process.wait(), HEALTH_INTERVAL_S)
                return "ended"
            try:
                (await self._http.get("/health", timeout=HEALTH_INTERVAL_S)).raise_for_status()
                misses = 0
            except httpx.HTTPError:
                misses += 1
        return "stopped answering health checks"

    def _abandon(self) -> None:
        self._ready.clear()
        self.state = "restarting"
        if self._process and self._process is not self._killed:
            # Not asyncio's kill, which reaps a child that has just died and so loses its exit code.
            kill_family(self._process.pid)
            self._killed = self._process  # Once only: its number may be given to another process.

    async def _kill(self) -> None:
        self._abandon()
        if self._process and self._process.stdin:
            self._process.stdin.close()
            await self._process.wait()

    def _record(self, event: str) -> None:
        log.warning("The %s %s", self.name, event)
        with contextlib.suppress(OSError), self._log.open("a", encoding="utf-8") as file:
            print(datetime.now().astimezone().isoformat(timespec="seconds"), self.name, event, file=file)
