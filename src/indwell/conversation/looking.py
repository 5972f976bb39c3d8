"""Answers that come from one still."""

import json
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing, suppress
from dataclasses import dataclass

from indwell.conversation.history import Entry, ToolUse, unanswered
from indwell.conversation.reply import Reply
from indwell.conversation.toolbelt import CAMERA
from indwell.errors import Unavailable
from indwell.languages.seeing_words import SeeingWords, load_seeing_words
from indwell.seeing.questions import asks_to_see
from indwell.seeing.sight import Sight


@dataclass
class Looking:
    sight: Sight
    profile: str
    reply: Reply
    client_has_camera: bool

    def at_what_was_sent(self, entries: Sequence[Entry]) -> AsyncGenerator[str] | None:
        """If a client's image, or its failure to take one, is what awaits an answer."""
        waiting = unanswered(entries)
        taken = next((each.tool for each in waiting if each.tool and each.result and each.tool.name == CAMERA), None)
        asked = " ".join(entry.text for entry in waiting if entry.text)
        if jpeg := next((entry.image for entry in waiting if entry.image), None):
            return self._describe(jpeg, asked or _question_of(taken), holding=not taken)
        return self._say(self._words.phrases.no_picture) if taken and not asked else None

    async def as_asked(self, message: str, *, in_story: bool) -> AsyncGenerator[str] | None:
        """No camera is used for a draft."""
        if in_story or not asks_to_see(message):
            return None
        history, door = await self.reply.acceptance()
        spoken = history[-1].spoken
        if spoken and (jpeg := self.sight.still_with(door.body, spoken.began_at)):
            return self._describe(jpeg, message)
        if self.client_has_camera:
            # The client answers only once this response has ended, and then asks for another.
            self.sight.prepare()
            self.reply.calls.append(ToolUse(CAMERA, json.dumps({"question": message})))
            self.reply.entry.by_engine = True
            return self._say(self._words.phrases.holding)
        if self.sight.can_look(self.profile, door.body):
            return self._look(message, door.body)
        if jpeg := next((entry.image for entry in history if entry.image), None):
            return self._describe(jpeg, message)
        self.reply.entry.by_engine = history[-1].by_engine = True
        return self._say(self._words.phrases.no_camera)

    @property
    def _words(self) -> SeeingWords:
        return load_seeing_words(self.reply.part.code)

    async def _say(self, phrase: str) -> AsyncGenerator[str]:
        yield phrase

    async def _look(self, question: str, body: str | None) -> AsyncGenerator[str]:
        self.sight.prepare()
        yield f"{self._words.phrases.holding}\n"
        try:
            jpeg = await self.sight.look(self.profile, body, question)
        except Unavailable:
            yield self._words.phrases.no_picture
            return
        async with aclosing(self._describe(jpeg, question, holding=False)) as pieces:
            async for piece in pieces:
                yield piece

    async def _describe(self, jpeg: bytes, question: str, *, holding: bool = True) -> AsyncGenerator[str]:
        if holding:
            yield f"{self._words.phrases.holding}\n"
        async with aclosing(self.sight.describe(self.profile, jpeg, question, self.reply.part.code)) as pieces:
            async for piece in pieces:
                yield piece


def _question_of(use: ToolUse | None) -> str:
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        return str(json.loads(use.arguments)["question"]) if use else ""
    return ""
