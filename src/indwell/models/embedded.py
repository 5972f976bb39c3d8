"""The embedded language model, driven in short steps so that nothing waits long behind it."""

import math
import operator
from collections import OrderedDict
from collections.abc import AsyncGenerator, Sequence
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from indwell.errors import ModelFailed
from indwell.models.arbiter import Arbiter, Urgency
from indwell.models.catalogue import Style
from indwell.models.language_model import (
    END_OF_MESSAGE,
    MAX_CALL_TOKENS,
    MAX_CALLS,
    Message,
    OutOfTokens,
    Tool,
    ToolCall,
    Unwanted,
)
from indwell.models.machine import llama_environment
from indwell.models.sidecar import Sidecar

CONTEXT_TOKENS = 4096
MIN_REPLY_TOKENS = 64
STEP_S = 0.05
"""How long one step may keep hearing and speaking waiting."""
FIRST_BURSTS = (2, 1, 1, 2)
"""Tokens in a reply's first steps: the voice starts as soon as it has a word or two."""
MAX_DETOURS = 8
_SLOT = "\ue000"
_FORMS = '{"asked_for": false} | {"asked_for": true, "calls": [{"name": "...", "arguments": {}}]}'
_LIMITS: dict[str, dict[str, Any]] = {
    "string": {"maxLength": 80},
    "array": {"maxItems": 5},
    "object": {"additionalProperties": False},
}


class _Choice(BaseModel):
    calls: list[ToolCall] = []


def _object(**properties: Any) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _bounded(schema: Any) -> Any:
    """A small model that is left to end a text or a list by itself may never do so."""
    if not isinstance(schema, dict):
        return schema
    limit = {} if "enum" in schema else _LIMITS.get(str(schema.get("type")), {})
    return limit | {key: _bounded(value) for key, value in schema.items()}


def server_orders(folder: Path, threads: int) -> dict[str, Any]:
    return {"model": str(next(folder.glob("*.gguf"))), "threads": threads, "context_tokens": CONTEXT_TOKENS}


class EmbeddedModel:
    def __init__(self, style: Style, arbiter: Arbiter, logs: Path, timeout_s: float) -> None:
        self.sidecar = Sidecar("language model", "indwell.models.llama_server", logs)
        self.style = style
        self.reused_tokens = 0
        """How much of the last prompt the server found in its cache."""
        self._arbiter = arbiter
        self._timeout_s = timeout_s
        self._frames: dict[tuple[str, ...], list[list[int]]] = {}
        self._tokenized: OrderedDict[tuple[str, bool], list[int]] = OrderedDict()
        self._cached: list[int] = []
        self._cached_in = 0
        self._read_per_step = 12.0
        self._written_per_step = 3.0

    async def start(self, folder: Path) -> None:
        await self.sidecar.start(server_orders(folder, self._arbiter.cores), llama_environment())

    async def prefill(self, messages: Sequence[Message]) -> None:
        tokens, _ = await self._encode(messages)
        while self._known(tokens) < len(tokens):
            await self._step(Urgency.AHEAD, tokens, {"n_predict": 0})

    async def next_pieces(self, messages: Sequence[Message]) -> dict[str, float] | None:
        tokens, closing = await self._encode(messages)
        result = await self._complete(Urgency.AHEAD, tokens, {"n_predict": 1, "n_probs": 20, "temperature": 0})
        pieces: dict[str, float] = {}
        for predicted in result.get("completion_probabilities", [])[:1]:
            for option in predicted["top_logprobs"]:
                piece = END_OF_MESSAGE if option["id"] == closing[0] else option["token"]
                pieces[piece] = pieces.get(piece, 0) + math.exp(option["logprob"])
        return pieces

    async def reply(
        self, messages: Sequence[Message], max_tokens: int, unwanted: Unwanted | None = None
    ) -> AsyncGenerator[str]:
        tokens, closing = await self._encode(messages)
        prompt = tokens + closing
        max_tokens = min(max_tokens, CONTEXT_TOKENS - len(prompt) - 1)
        sampling = {
            "temperature": self.style.temperature,
            "repeat_penalty": self.style.repeat_penalty,
            "repeat_last_n": 256,
            "return_tokens": True,
        }
        written: list[int] = []
        banned: list[int] = []
        sent, detours, bursts = 0, 0, iter(FIRST_BURSTS)
        while len(written) < max_tokens:
            count = 1 if banned else min(next(bursts, max(1, round(self._written_per_step))), max_tokens - len(written))
            options = sampling | {"n_predict": count, "logit_bias": [[token, False] for token in banned]}
            result = await self._complete(Urgency.REPLY, prompt + written, options)
            ended = result["stop_type"] != "limit" or not result["tokens"]
            fresh = result["tokens"][:-1] if result["stop_type"] == "eos" else result["tokens"]
            text = await self._text(written + fresh)
            refused: list[int] = []
            while fresh and unwanted and detours < MAX_DETOURS and unwanted(text):
                refused, ended = [fresh.pop()], False
                text = await self._text(written + fresh)
            banned = refused if fresh else banned + refused
            detours += len(refused)
            written += fresh
            if text[sent:]:
                yield text[sent:]
                sent = len(text)
            if ended:
                return
        raise OutOfTokens

    async def choose(
        self, messages: Sequence[Message], tools: Sequence[Tool], rule: str, *, required: bool = False
    ) -> list[ToolCall]:
        """The tools come after the conversation, so that its cache survives. A grammar holds the answer to them."""
        functions = [tool["function"] for tool in tools]
        menu = "\n".join(f"{each['name']}: {each.get('description', '')}" for each in functions)
        asked = Message("user", f"{messages[-1].content}\n\n({rule}\n{menu}\n{'' if required else _FORMS})")
        call = {"anyOf": [_object(name={"const": f["name"]}, arguments=_bounded(f["parameters"])) for f in functions]}
        calls = {"type": "array", "items": call, "minItems": 1, "maxItems": MAX_CALLS}
        # It first says whether anything is asked for. Given only a list to fill, a model fills it.
        forms = [_object(asked_for={"const": False}), _object(asked_for={"const": True}, calls=calls)]
        tokens, closing = await self._encode([*messages[:-1], asked])
        options = {
            "json_schema": call if required else {"anyOf": forms},
            "n_predict": MAX_CALL_TOKENS,
            "temperature": 0,
            "return_tokens": True,
        }
        text = await self._text((await self._complete(Urgency.REPLY, tokens + closing, options))["tokens"][:-1])
        try:
            return [ToolCall.model_validate_json(text)] if required else _Choice.model_validate_json(text).calls
        except ValidationError as error:
            raise ModelFailed("The language model did not finish choosing.") from error

    async def _text(self, tokens: list[int]) -> str:
        """A step can end inside a character, so the text is always taken from all of a reply's tokens."""
        return str((await self._post("/detokenize", {"tokens": tokens}))["content"]).rstrip("\ufffd")

    async def _complete(self, urgency: Urgency, tokens: list[int], options: dict[str, Any]) -> dict[str, Any]:
        while (result := await self._step(urgency, tokens, options)) is None:
            pass
        return result

    async def _step(self, urgency: Urgency, tokens: list[int], options: dict[str, Any]) -> dict[str, Any] | None:
        await self.sidecar.ready(self._timeout_s)  # Waiting for a restart must not hold the cores.
        return await self._arbiter.run(urgency, partial(self._advance, urgency, tokens, options))

    async def _advance(self, urgency: Urgency, tokens: list[int], options: dict[str, Any]) -> dict[str, Any] | None:
        """Run the request if little of it is unread; otherwise read one step's worth and return None."""
        known = self._known(tokens)
        # llama.cpp multiplies four rows at a time. Someone is waiting for a reply, so its steps may be longer.
        reach = max(4, 4 * round(self._read_per_step / 4)) * (3 if urgency is Urgency.REPLY else 1)
        prompt = tokens[: known + reach]
        whole = len(prompt) == len(tokens)
        result: dict[str, Any] = await self._post(
            "/completion",
            {"prompt": prompt, "response_fields": _FIELDS, **(options if whole else {"n_predict": 0})},
        )
        self._cached, self._cached_in = prompt + result.get("tokens", [])[:-1], self.sidecar.restarts
        timings = result["timings"]
        self.reused_tokens = timings["cache_n"]
        if timings["prompt_n"] >= 4:
            self._read_per_step += 0.3 * (STEP_S * timings["prompt_per_second"] - self._read_per_step)
        if timings["predicted_n"] >= 2:
            per_token_s = max(timings["predicted_ms"], 0.1) / 1000 / (timings["predicted_n"] - 1)
            self._written_per_step += 0.3 * (min(STEP_S / per_token_s, 16) - self._written_per_step)
        return result if whole else None

    def _known(self, tokens: list[int]) -> int:
        if self._cached_in != self.sidecar.restarts:
            return 0
        return sum(takewhile(bool, map(operator.eq, self._cached, tokens)))

    async def _encode(self, messages: Sequence[Message]) -> tuple[list[int], list[int]]:
        """The tokens up to the end of the last message's text, and those from there to the start of the reply.

        Template and text are tokenised apart, so no text can pose as one of the template's control tokens.
        """
        roles = tuple(message.role for message in messages)
        if roles not in self._frames:
            blank = [{"role": role, "content": _SLOT} for role in roles]
            request = {"messages": blank, "chat_template_kwargs": {"enable_thinking": False}}
            frames = (await self._post("/apply-template", request))["prompt"].split(_SLOT)
            self._frames[roles] = [await self._tokenize(frame, special=True) for frame in frames]
        *openings, closing = self._frames[roles]
        tokens: list[int] = []
        for opening, message in zip(openings, messages, strict=True):
            tokens += opening + await self._tokenize(message.content, special=False)
        if len(tokens) + len(closing) + MIN_REPLY_TOKENS > CONTEXT_TOKENS:
            raise ModelFailed("That is more than the language model can read at once. Send it in shorter parts.")
        return tokens, closing

    async def _tokenize(self, text: str, *, special: bool) -> list[int]:
        key = (text, special)
        if key not in self._tokenized:
            self._tokenized[key] = (await self._post("/tokenize", {"content": text, "parse_special": special}))[
                "tokens"
            ]
        self._tokenized.move_to_end(key)
        if len(self._tokenized) > 512:
            self._tokenized.popitem(last=False)
        return self._tokenized[key]

    async def _post(self, path: str, body: dict[str, Any]) -> Any:
        return await self.sidecar.post(path, body, self._timeout_s)


_FIELDS = ["tokens", "stop_type", "timings", "completion_probabilities"]
