"""The vision model: a sidecar that is loaded only while it is used, or an OpenAI-compatible server."""

import asyncio
import base64
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, aclosing, asynccontextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Protocol

from indwell.errors import IndwellError, ModelFailed
from indwell.models.arbiter import Arbiter, Urgency
from indwell.models.catalogue import VisionStyle, catalogue
from indwell.models.machine import llama_environment
from indwell.models.remote import RemoteModel
from indwell.models.sidecar import Sidecar
from indwell.models.store import Store
from indwell.settings.seeing import SeeingSettings
from indwell.tasks import Tasks, abandonable

CONTEXT_TOKENS = 2048
MAX_TOKENS = 96
IDLE_S = 120
POLL_S = 0.02
"""How long hearing and the voice may wait for the cores."""
_SERVER = "indwell.models.llama_server"


@dataclass(frozen=True)
class Prompt:
    question: str
    instruction: str = ""
    grammar: str = ""
    """In llama.cpp's notation, for a model that does not follow instructions."""


class VisionModel(Protocol):
    """Failures are raised as `ModelFailed`."""

    @property
    def downloaded(self) -> bool: ...

    def prepare(self) -> None:
        """Begin to fetch and load, if that is needed."""

    async def style(self) -> VisionStyle:
        """Waits until it can answer."""

    def answer(self, jpeg: bytes, prompt: Prompt) -> AsyncGenerator[str]:
        """Raises `OutOfTokens` if it does not come to an end."""

    async def close(self) -> None: ...


async def _ask(server: RemoteModel, jpeg: bytes, prompt: Prompt, **options: Any) -> AsyncGenerator[str]:
    picture = {"url": f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"}
    parts = [{"type": "image_url", "image_url": picture}, {"type": "text", "text": prompt.question}]
    system = [{"role": "system", "content": prompt.instruction}] if prompt.instruction else []
    async with aclosing(server.deltas([*system, {"role": "user", "content": parts}], MAX_TOKENS, **options)) as deltas:
        async for delta in deltas:
            yield str(delta.get("content") or "")


class RemoteVision:
    downloaded = True

    def __init__(self, settings: SeeingSettings) -> None:
        self._client = RemoteModel(settings)

    def prepare(self) -> None:
        pass

    async def style(self) -> VisionStyle:
        return VisionStyle()

    def answer(self, jpeg: bytes, prompt: Prompt) -> AsyncGenerator[str]:
        return _ask(self._client, jpeg, prompt)

    async def close(self) -> None:
        await self._client.close()


def parts_of(name: str) -> list[str]:
    """The catalogue's entries that a vision model needs."""
    return list(filter(None, [catalogue().model(name).vision.decoder, name]))


class EmbeddedVision:
    """Uses the first of `names` that can be fetched and loaded."""

    def __init__(self, names: Sequence[str], store: Store, arbiter: Arbiter, logs: Path, timeout_s: float) -> None:
        self.notices: list[str] = []
        self.sidecar: Sidecar | None = None
        """While it is loaded."""
        self._names = list(names)
        self._store = store
        self._arbiter = arbiter
        self._logs = logs
        self._timeout_s = timeout_s
        self._tasks = Tasks()
        self._stay: tuple[asyncio.Task[None], asyncio.Future[Sidecar]] | None = None
        self._used_at = 0.0
        self._answering = asyncio.Lock()

    @property
    def downloaded(self) -> bool:
        return self.sidecar is not None or all(map(self._store.has, parts_of(self._names[0])))

    def prepare(self) -> None:
        self._used_at = asyncio.get_running_loop().time()
        if not self._stay:
            loaded: asyncio.Future[Sidecar] = asyncio.Future()
            self._stay = self._tasks.start(self._keep_while_used(loaded)), loaded

    async def style(self) -> VisionStyle:
        await self._loaded()
        return catalogue().model(self._names[0]).vision

    async def answer(self, jpeg: bytes, prompt: Prompt) -> AsyncGenerator[str]:
        options = {"temperature": 0, "chat_template_kwargs": {"enable_thinking": False}}
        options |= {"grammar": prompt.grammar} if prompt.grammar else {}
        async with self._answering, AsyncExitStack() as stack:
            await (sidecar := await self._loaded()).ready(self._timeout_s)
            address = {"url": sidecar.url, "api_key": sidecar.key, "model": "vision", "timeout_s": self._timeout_s}
            client = await asyncio.to_thread(RemoteModel, SeeingSettings.model_validate(address))
            stack.push_async_callback(client.close)
            if sidecar.device == "CPU":
                await stack.enter_async_context(taking_turns(sidecar.pause, self._arbiter))
            reading = True
            try:
                async for piece in await stack.enter_async_context(aclosing(_ask(client, jpeg, prompt, **options))):
                    reading = False
                    yield piece
                reading = False
            except ModelFailed as error:
                raise ModelFailed(f"The vision model broke off or took too long. See {self._logs}.") from error
            finally:
                self._used_at = asyncio.get_running_loop().time()
                if reading:  # Hanging up ends its writing, but nothing short of this ends its reading.
                    self._unload()

    async def close(self) -> None:
        await self._tasks.close()

    async def _loaded(self) -> Sidecar:
        self.prepare()
        assert self._stay
        return await asyncio.shield(self._stay[1])  # A download outlives the reply that began it.

    def _unload(self) -> None:
        if self._stay:
            self._stay[0].cancel()
        self._stay = self.sidecar = None

    async def _keep_while_used(self, loaded: asyncio.Future[Sidecar]) -> None:
        clock = asyncio.get_running_loop().time
        async with AsyncExitStack() as stack:
            try:
                self.sidecar = await self._load(stack)
                loaded.set_result(self.sidecar)
                self._used_at = clock()
                while (left_s := self._used_at + IDLE_S - clock()) > 0 or self._answering.locked():
                    await asyncio.sleep(max(left_s, 1))
            except (IndwellError, OSError) as error:
                loaded.set_exception(ModelFailed(f"The vision model is not available. {error}"))
            finally:
                if not loaded.done():
                    loaded.set_exception(ModelFailed("The vision model was ended while it was loading."))
                loaded.exception()  # Nobody may be waiting.
                if self._stay and self._stay[1] is loaded:
                    self._stay = self.sidecar = None

    async def _load(self, stack: AsyncExitStack) -> Sidecar:
        """If none loads, as without a network, the best is tried again next time."""
        notices = []
        for index, name in enumerate(self._names):
            stack.push_async_callback((sidecar := Sidecar("vision model", _SERVER, self._logs, pausable=True)).close)
            try:
                folders = [await abandonable(partial(self._store.fetch, part)) for part in parts_of(name)]
                await sidecar.start(_orders(folders, self._arbiter.cores), llama_environment())
            except IndwellError as error:
                if name == self._names[-1]:
                    raise
                notices.append(f"{name} is not in use: {error}")
            else:
                self._names, self.notices = self._names[index:], self.notices + notices
                break
        return sidecar


def _orders(folders: Sequence[Path], threads: int) -> dict[str, Any]:
    files = {file.name.startswith("mmproj"): str(file) for folder in folders for file in folder.glob("*.gguf")}
    return {"model": files[False], "projector": files[True], "threads": threads, "context_tokens": CONTEXT_TOKENS}


@asynccontextmanager
async def taking_turns(pause: Callable[[bool], None], arbiter: Arbiter) -> AsyncIterator[None]:
    """Reading a picture is one step of seconds to llama.cpp, so its process is paused while others have the cores."""
    over = asyncio.Event()

    async def step() -> None:
        pause(False)
        while not over.is_set():
            with suppress(TimeoutError):
                await asyncio.wait_for(over.wait(), POLL_S)
            if not over.is_set() and arbiter.is_awaited(Urgency.REPLY):
                pause(True)
                return

    async def steps() -> None:
        while True:
            await arbiter.run(Urgency.REPLY, step)

    pause(True)
    stepping = asyncio.create_task(steps())
    try:
        yield
    finally:
        over.set()
        stepping.cancel()
        pause(False)
