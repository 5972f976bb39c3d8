"""Where a reply's words come from: a body's records, memory, or the model."""

import asyncio
from collections.abc import AsyncGenerator, Sequence
from dataclasses import dataclass
from functools import partial

from indwell.bodies.words import Answer, Claims, Phrasebook
from indwell.conversation.accounts import without_claims
from indwell.conversation.deeds import Deed, Deeds, Stop
from indwell.conversation.faculties import Faculties
from indwell.conversation.history import Entry
from indwell.conversation.prompt import Prompt
from indwell.conversation.recollection import Recollection
from indwell.conversation.reply import Reply
from indwell.conversation.ruts import Ruts
from indwell.memory.recall import Recalled
from indwell.tasks import Tasks

MAX_REPLY_TOKENS = 1024
MAX_ENGINE_WORDS = 400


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

    async def answer(self, message: str, before: Sequence[Entry], *, obeys: bool, stored: bool) -> None:
        """Unless `stored`, the messages `before` it are a client's own and not in memory."""
        reply, recollection, for_model = self.reply, self.recollection, self.faculties.model.style.weighs_memories
        command = recollection.command_in(message) if obeys else None
        said = [entry for entry in before if entry.role == "user"]
        if obeys and (deed := await self._deed(message, before, taken=bool(command))):
            return await reply.write(_whole(deed.said), MAX_ENGINE_WORDS)
        lore = [] if command else self.prompt.lore_for(message, before)
        if command:
            asked = [entry for entry in (await reply.acceptance())[0] if entry.role == "user"][-2:]
            recalled = await asyncio.shield(self.tasks.start(recollection.obey(command, asked)))
        else:
            recalled = await recollection.consult(message, said, stored=stored, for_model=for_model)
        if not (command or recalled.used) and reply.part.character.lore_for(message, 1000):
            recalled = Recalled()  # "Do you remember the old mill?" is about the character's world, not the user's.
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
            pieces = model.reply(messages, limit, ruts.found_in if style.falls_into_ruts else None)
            if self.deeds and not self.recollection.story:
                pieces = without_claims(pieces, Claims(language.code), Phrasebook(language.code).phrases.no_claim)
            await reply.write(pieces, style.reply_words)

    async def _deed(self, message: str, before: Sequence[Entry], *, taken: bool) -> Deed | None:
        """What the message leads a body to do. If it is `taken` by memory, only a stop or an answer counts."""
        if not (deeds := self.deeds):
            return None
        meaning, reply = deeds.read(message), self.reply
        if taken and not isinstance(meaning, Stop | Answer):
            return None
        if not meaning and not self.recollection.story:
            meaning = await deeds.interpret(message, partial(self.prompt.messages, self.scene, before, message))
        if not meaning:
            return None
        history, door = await reply.acceptance()
        if deed := await asyncio.shield(self.tasks.start(deeds.act(meaning, history, door))):
            reply.deed, reply.entry.about_body, history[-1].about_body = deed, True, True
        return deed


async def _whole(text: str) -> AsyncGenerator[str]:
    yield text
