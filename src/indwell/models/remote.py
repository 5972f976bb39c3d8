"""Any OpenAI-compatible server as the language model or the vision model."""

import asyncio
import json
from collections import defaultdict
from collections.abc import AsyncGenerator, AsyncIterator, Sequence
from contextlib import aclosing, asynccontextmanager, suppress
from dataclasses import asdict
from typing import Any

import httpx

from indwell.errors import ModelFailed
from indwell.models.catalogue import Style
from indwell.models.language_model import MAX_CALL_TOKENS, Choice, Message, OutOfTokens, Tool, ToolCall, Unwanted
from indwell.settings import LanguageModelSettings, is_loopback
from indwell.settings.seeing import SeeingSettings

CHECK_TIMEOUT_S = 3


class RemoteModel:
    def __init__(self, settings: LanguageModelSettings | SeeingSettings) -> None:
        sees = isinstance(settings, SeeingSettings)
        self._role, self._section = ("vision", "seeing") if sees else ("language", "llm")
        url = httpx.URL(str(settings.url))
        url = url.copy_with(path=url.path.rstrip("/").removesuffix("/chat/completions") or "/v1")
        self.style = Style()
        self.name = settings.model
        self.address = url.netloc.decode()
        self.is_local = is_loopback(url.host)
        self.fault: str | None = None
        """Why the last call failed, if it did."""
        self._timeout_s = settings.timeout_s
        self._http = httpx.AsyncClient(
            base_url=url,
            headers={"Authorization": f"Bearer {settings.api_key.get_secret_value()}"} if settings.api_key else {},
            # llama.cpp closes a connection after a streamed reply without saying so.
            limits=httpx.Limits(max_keepalive_connections=0),
            timeout=None,
            # A proxy meant for the internet must not see a conversation with a server nearby.
            trust_env=url.scheme == "https",
        )

    async def close(self) -> None:
        await self._http.aclose()

    async def check(self) -> None:
        """Raise unless the server answers. Takes its first model if none was named."""
        async with self._explained(), asyncio.timeout(CHECK_TIMEOUT_S):
            response = await self._http.get("/models")
            if not (self.name and response.status_code == httpx.codes.NOT_FOUND):
                response.raise_for_status()
            self.name = self.name or response.json()["data"][0]["id"]
            self.fault = None

    async def prefill(self, messages: Sequence[Message]) -> None:
        """The protocol has no way to read ahead without paying for a reply."""

    async def next_pieces(self, messages: Sequence[Message]) -> dict[str, float] | None:
        return None

    async def choose(
        self, messages: Sequence[Message], tools: Sequence[Tool], rule: str, *, required: bool = False
    ) -> list[ToolCall]:
        ruled = [Message("system", f"{messages[0].content}\n\n{rule}".strip()), *messages[1:]]
        choice, fault = Choice(tools, required), self.fault
        try:
            with suppress(OutOfTokens):
                async for _ in self.reply_or_call(ruled, MAX_CALL_TOKENS, choice):
                    pass
            return choice.calls
        finally:
            self.fault = fault  # A server that takes no tools can still talk.

    def reply(
        self, messages: Sequence[Message], max_tokens: int, unwanted: Unwanted | None = None
    ) -> AsyncGenerator[str]:
        return self.reply_or_call(messages, max_tokens, Choice(()))

    async def reply_or_call(self, messages: Sequence[Message], max_tokens: int, choice: Choice) -> AsyncGenerator[str]:
        written: defaultdict[int, dict[str, str]] = defaultdict(lambda: {"name": "", "arguments": ""})
        offer = {"tools": choice.tools, "tool_choice": "required" if choice.required else None}
        offer = {key: value for key, value in offer.items() if value}
        async with self._explained(), aclosing(self.deltas(list(map(asdict, messages)), max_tokens, **offer)) as deltas:
            async for delta in deltas:
                for position, call in enumerate(delta.get("tool_calls") or ()):
                    for key, so_far in (parts := written[call.get("index", position)]).items():
                        parts[key] = so_far + (call["function"].get(key) or "")
                # JSON can carry half a character.
                if text := str(delta.get("content") or "").encode(errors="ignore").decode():
                    yield text
            choice.calls = [
                ToolCall(name=c["name"], arguments=json.loads(c["arguments"] or "{}")) for c in written.values()
            ]

    async def deltas(
        self, messages: Sequence[dict[str, Any]], max_tokens: int, **more: Any
    ) -> AsyncGenerator[dict[str, Any]]:
        """One streamed completion, in the protocol's own shapes. Raises `OutOfTokens` if it is cut off."""
        if not self.name:
            await self.check()
        body = {"model": self.name, "messages": messages, "max_tokens": max_tokens, "stream": True}
        request = self._http.build_request("POST", "/chat/completions", json=body | more)
        clock = asyncio.get_running_loop().time
        async with self._explained():
            # Only text moves the deadline: keep-alive lines and endless reasoning do not.
            deadline = clock() + self._timeout_s
            async with asyncio.timeout_at(deadline):
                response = await self._http.send(request, stream=True)
            try:
                lines, finished = response.raise_for_status().aiter_lines(), None
                self.fault = None
                while not finished:
                    async with asyncio.timeout_at(deadline):
                        line = await anext(lines, None)
                    if line is None:
                        raise httpx.ReadError("the reply broke off")
                    delta, finished = _read_event(line)
                    if delta.get("content") or delta.get("tool_calls"):
                        yield delta
                        deadline = clock() + self._timeout_s
            finally:
                await response.aclose()
        if finished == "length":
            raise OutOfTokens

    @asynccontextmanager
    async def _explained(self) -> AsyncIterator[None]:
        try:
            yield
        except (httpx.HTTPError, TimeoutError, ValueError, LookupError, TypeError, AttributeError) as error:
            match error:
                case httpx.HTTPStatusError():
                    cause = f"answered HTTP {error.response.status_code}. Check the URL, the model and the API key"
                case TimeoutError():
                    cause = f"did not answer in time. Check it, or raise {self._section}.timeout_s"
                case httpx.HTTPError():
                    cause = "cannot be reached or broke off. Start it, or check the URL"
                case _:
                    cause = (
                        "gave no usable answer. Check that the URL is its OpenAI-compatible one and a model is loaded"
                    )
            self.fault = f"The {self._role} model at {self.address} {cause}."
            raise ModelFailed(self.fault) from error


def _read_event(line: str) -> tuple[dict[str, Any], str | None]:
    """What is new in one line of the stream and, if the reply ends there, why."""
    if not line.startswith("data:"):
        return {}, None
    data = line.removeprefix("data:").strip()
    if data == "[DONE]":
        return {}, "stop"
    choice: dict[str, Any] = next(iter(json.loads(data)["choices"]), {})
    return choice.get("delta") or {}, choice.get("finish_reason")
