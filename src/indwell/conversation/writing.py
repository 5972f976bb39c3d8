"""Where a reply's words come from: a body's records, memory, a still, or the model."""

import asyncio
import json
import logging
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from functools import partial

from indwell.bodies.words import Answer, Claims, Phrasebook, Request
from indwell.conversation.accounts import without_claims
from indwell.conversation.deeds import Deed, Deeds, Stop
from indwell.conversation.faculties import Faculties
from indwell.conversation.history import Entry, ToolUse, unanswered
from indwell.conversation.looking import Looking
from indwell.conversation.prompt import Prompt
from indwell.conversation.recollection import Recollection
from indwell.conversation.reply import Reply
from indwell.conversation.results import read_out
from indwell.conversation.ruts import Ruts
from indwell.conversation.toolbelt import Toolbelt
from indwell.errors import IndwellError, ModelFailed
from indwell.memory.recall import Recalled
from indwell.models.language_model import CallsTools, Choice, Message, Tool, ToolCall
from indwell.seeing.questions import asks_to_see
from indwell.tasks import Tasks

MAX_REPLY_TOKENS = 1024
MAX_ENGINE_WORDS = 400
log = logging.getLogger(__name__)


@dataclass
class Writing:
    """Of one reply. Whatever it does to a body or to memory waits for the reply to be accepted."""

    reply: Reply
    prompt: Prompt
    scene: str
    faculties: Faculties
    recollection: Recollection
    deeds: Deeds | None
    """None without a body."""
    tasks: Tasks
    """For what must finish even if the reply is cancelled."""
    max_tokens: int | None
    toolbelt: Toolbelt
    looking: Looking | None

    async def respond(self, entries: Sequence[Entry], heard: str | None, *, obeys: bool, stored: bool) -> None:
        """To `heard`, or else to the entries as they stand. Any fault becomes the reply's failure."""
        try:
            await self._respond(entries, heard, obeys=obeys, stored=stored)
        except IndwellError as error:
            self.reply.failure = error
        except Exception:
            log.exception("A reply could not be written")
            self.reply.failure = ModelFailed("Indwell failed while writing the reply. Its log says why.")

    async def _respond(self, entries: Sequence[Entry], heard: str | None, *, obeys: bool, stored: bool) -> None:
        sent = [*entries, Entry("user", heard)] if heard else entries
        seen = self.looking and self.looking.at_what_was_sent(sent)
        if seen and not (obeys and self._is_command(sent[-1])):
            return await self.reply.write(seen, MAX_ENGINE_WORDS)
        if sent and sent[-1].result is not None and not self.faculties.model.style.weighs_memories:
            results = [entry.result for entry in unanswered(sent) if entry.result is not None]
            told = " ".join(read_out(result, self.reply.part.language.phrases) for result in results)
            return await self.reply.write(_whole(told), MAX_ENGINE_WORDS)
        if heard is None and entries and entries[-1].role == "user":
            heard, entries = entries[-1].text, entries[:-1]
        return await (self.answer(heard, entries, obeys=obeys, stored=stored) if heard else self.compose(entries))

    async def answer(self, message: str, before: Sequence[Entry], *, obeys: bool, stored: bool) -> None:
        """Unless `stored`, the messages `before` it are a client's own and not in memory."""
        reply, recollection, for_model = self.reply, self.recollection, self.faculties.model.style.weighs_memories
        command = recollection.command_in(message) if obeys else None
        said = [entry for entry in before if entry.role == "user"]
        if obeys and (deed := await self._deed(message, before, taken=bool(command))):
            return await reply.write(_whole(deed.said), MAX_ENGINE_WORDS)
        looking = self.looking if obeys and not command else None
        if looking and (seen := await looking.as_asked(message, in_story=recollection.story)):
            return await reply.write(seen, MAX_ENGINE_WORDS)
        if not command and (self.toolbelt.required or self._shortlist(message)):
            return await self.compose(before, message)
        lore = [] if command else self.prompt.lore_for(message, before)
        if command:
            asked = [entry for entry in (await reply.acceptance())[0] if entry.role == "user"][-2:]
            recalled = await asyncio.shield(self.tasks.start(recollection.obey(command, asked)))
        else:
            recalled = await recollection.consult(message, said, stored=stored, for_model=for_model)
        # "Do you remember the old mill?" may be about the character's world, and "what's on my calendar?" for a tool.
        has_tools = self.toolbelt.tools and isinstance(self.faculties.model, CallsTools)
        if not (command or recalled.used) and (has_tools or reply.part.character.lore_for(message, 1000)):
            recalled = Recalled()
        reply.use(recalled.used)
        if recalled.answer:
            return await reply.write(_whole(recalled.answer), MAX_ENGINE_WORDS)
        noted = recollection.with_notes(message, recalled, for_model=for_model) if recalled.used else message
        return await self.compose(before, noted, lore)

    async def compose(self, entries: Sequence[Entry], heard: str | None = None, lore: Sequence[str] = ()) -> None:
        reply, model, language = self.reply, self.faculties.model, self.reply.part.language
        async with self.faculties.floor:
            self.faculties.stop_reading_ahead()
            messages, style = self.prompt.messages(self.scene, entries, heard, lore), model.style
            worn = f"{self.recollection.phrases.claims} {reply.part.character.persona}"
            ruts = Ruts(worn, entries, reply.heard, language)
            limit = min(self.max_tokens or MAX_REPLY_TOKENS, MAX_REPLY_TOKENS)
            tools = self.toolbelt.after([*entries, Entry("user", heard)] if heard else entries)
            if tools and isinstance(model, CallsTools):
                pieces = self._words_or_calls(model, messages, limit, Choice(tools, self.toolbelt.required))
            elif named := self._shortlist(heard) if heard else tools if self.toolbelt.required else ():
                pieces = self._call_one_of(named, messages)
            else:
                pieces = model.reply(messages, limit, ruts.found_in if style.falls_into_ruts else None)
            if self.deeds and not self.recollection.story:
                pieces = without_claims(pieces, Claims(language.code), Phrasebook(language.code).phrases.no_claim)
            await reply.write(pieces, style.reply_words)

    def _is_command(self, entry: Entry) -> bool:
        """Whether it is for a body or for memory, and so not about an image that came before it."""
        if entry.role != "user" or entry.image or not entry.text or asks_to_see(entry.text):
            return False
        meaning = self.deeds and self.deeds.read(entry.text)
        command = self.recollection.command_in(entry.text)
        return isinstance(meaning, Request | Stop | Answer) or bool(command)

    def _shortlist(self, message: str) -> list[Tool]:
        return self.toolbelt.named_in(message, self.reply.part.language, self.reply.part.character.name)

    async def _words_or_calls(
        self, model: CallsTools, messages: Sequence[Message], limit: int, choice: Choice
    ) -> AsyncGenerator[str]:
        async with aclosing(model.reply_or_call(messages, limit, choice)) as pieces:
            async for piece in pieces:
                yield piece
        if self._take(choice.calls, choice.tools) and not self.reply.script.shown:
            yield self.reply.part.language.phrases.one_moment

    async def _call_one_of(self, tools: Sequence[Tool], messages: Sequence[Message]) -> AsyncGenerator[str]:
        language, self.reply.entry.by_engine = self.reply.part.language, True
        yield f"{language.phrases.one_moment}\n"
        self._take(await self.faculties.model.choose(messages, tools, language.rules.fill_tool, required=True), tools)

    def _take(self, calls: Sequence[ToolCall], offered: Sequence[Tool]) -> bool:
        """A model can name a tool that was kept from it, such as one that moves a robot."""
        names = {tool["function"]["name"] for tool in offered}
        self.reply.calls += [ToolUse(call.name, json.dumps(call.arguments)) for call in calls if call.name in names]
        return bool(self.reply.calls)

    async def _deed(self, message: str, before: Sequence[Entry], *, taken: bool) -> Deed | None:
        """What the message leads a body to do. If it is `taken` by memory, only a stop or an answer counts."""
        if not (deeds := self.deeds):
            return None
        meaning, reply = deeds.read(message), self.reply
        if taken and not isinstance(meaning, Stop | Answer):
            return None
        if not (meaning or self.recollection.story or asks_to_see(message) or self._shortlist(message)):
            meaning = await deeds.interpret(message, partial(self.prompt.messages, self.scene, before, message))
        if not meaning:
            return None
        history, door = await reply.acceptance()
        reply.acting, acting = True, self.tasks.start(deeds.act(meaning, history, door))
        acting.add_done_callback(lambda _: setattr(reply, "acting", False))
        if deed := await asyncio.shield(acting):
            reply.deed, reply.entry.by_engine, history[-1].by_engine = deed, True, True
        return deed


async def _whole(text: str) -> AsyncGenerator[str]:
    yield text
