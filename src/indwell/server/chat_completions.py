"""The companion as an OpenAI chat model."""

import json
import time
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing
from typing import Any, Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field
from starlette.responses import JSONResponse, Response, StreamingResponse

from indwell.app.companion import Companion
from indwell.conversation.history import Entry, new_id
from indwell.conversation.prompt import checked_message
from indwell.conversation.reply import Reply
from indwell.conversation.service import Conversation
from indwell.conversation.turn import begin_turn, delivered
from indwell.errors import BadInput, IndwellError
from indwell.server.callers import Caller
from indwell.server.problems import describe

MAX_MESSAGES = 10_000


class Part(BaseModel):
    type: str
    text: str = ""


class Message(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool"]
    content: list[Part] | str | None = None

    @property
    def text(self) -> str:
        if not isinstance(self.content, list):
            return self.content or ""
        if any(part.type != "text" for part in self.content):
            raise BadInput("This route takes only text. Send audio to /api/turns.")
        return "\n".join(part.text for part in self.content)


class CompletionRequest(BaseModel):
    """Sampling belongs to the engine, so other options are accepted and ignored."""

    messages: list[Message] = Field(min_length=1, max_length=MAX_MESSAGES)
    stream: bool | None = False
    max_tokens: int | None = Field(default=None, ge=1)
    max_completion_tokens: int | None = Field(default=None, ge=1)


def routes(companion: Companion) -> APIRouter:
    router = APIRouter(prefix="/v1")
    started = int(time.time())

    @router.get("/models")
    async def models() -> dict[str, Any]:
        model = {"id": companion.character.id, "object": "model", "created": started, "owned_by": "indwell"}
        return {"object": "list", "data": [model]}

    @router.post("/chat/completions")
    async def complete(request: CompletionRequest, caller: Caller) -> Response:
        """A lone user message continues the shared conversation; a client's own history is used in its place."""
        scene = "\n\n".join(message.text for message in request.messages if message.role in ("system", "developer"))
        said = [
            Entry(each.role, each.text.strip() and checked_message(each.text))
            for each in request.messages
            if each.role in ("user", "assistant")
        ]
        if not said or said[-1].role != "user":
            raise BadInput("The last message must be the user's.")
        max_tokens = request.max_completion_tokens or request.max_tokens
        reply = begin_turn(caller.conversation, said[-1].text, "chat", scene, said[:-1] or None, max_tokens)
        head = {"id": new_id("chatcmpl"), "created": int(time.time()), "model": companion.character.id}
        pieces = delivered(reply)
        # A failure before the first word can still be an HTTP status.
        first = await anext(pieces)
        if request.stream:
            return StreamingResponse(
                _stream(head, first, pieces, reply, caller.conversation), media_type="text/event-stream"
            )
        message = {"role": "assistant", "content": first + "".join([piece async for piece in pieces])}
        await caller.conversation.unsaved()
        choice = {"index": 0, "message": message, "finish_reason": _finish_reason(reply)}
        return JSONResponse(head | {"object": "chat.completion", "choices": [choice]})

    return router


async def _stream(
    head: dict[str, Any], first: str, rest: AsyncGenerator[str], reply: Reply, conversation: Conversation
) -> AsyncIterator[str]:
    def chunk(delta: dict[str, str], finish_reason: str | None = None) -> str:
        choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
        return f"data: {json.dumps(head | {'object': 'chat.completion.chunk', 'choices': [choice]})}\n\n"

    try:
        async with aclosing(rest):
            yield chunk({"role": "assistant", "content": first})
            async for piece in rest:
                yield chunk({"content": piece})
        await conversation.unsaved()
        yield chunk({}, _finish_reason(reply))
    except IndwellError as error:
        yield f"data: {json.dumps({'error': describe(error)})}\n\n"
    yield "data: [DONE]\n\n"


def _finish_reason(reply: Reply) -> str:
    return "length" if reply.out_of_tokens else "stop"
