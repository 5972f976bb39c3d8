"""One profile while Indwell runs: its memory, its conversation and its mode."""

import asyncio
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress

from indwell.conversation.cast import Cast
from indwell.conversation.recollection import Recollection
from indwell.conversation.service import Conversation
from indwell.errors import BadInput, IndwellError, Unavailable
from indwell.memory.service import WATCH_EVERY_S, Memory
from indwell.profiles import Person, Profile
from indwell.tasks import Tasks

Recollect = Callable[[Memory | None, Person], Recollection]
Converse = Callable[[Recollection], Conversation]


class Resident:
    def __init__(self, profile: Profile, memory: Memory, recollect: Recollect, converse: Converse | None) -> None:
        """A command that loads no language model has nothing to `converse` with."""
        self.profile = profile
        self.person = profile.person()
        self._memory = memory
        self._recollect = recollect
        self._conversation = converse(recollect(None, self.person)) if converse else None
        self._resources = AsyncExitStack()
        self._refreshing = asyncio.Lock()
        self._adrift = False

    @property
    def memory(self) -> Memory:
        self.check_private()
        return self._memory

    @property
    def conversation(self) -> Conversation:
        if not self._conversation:
            raise Unavailable("No language model is loaded. Start Indwell with `indwell`.", code="not_ready")
        return self._conversation

    @property
    def notices(self) -> list[str]:
        journal = self._conversation and self._conversation.recollection.journal
        return list(
            dict.fromkeys([*self._memory.faults.values(), *([str(journal.fault)] if journal and journal.fault else [])])
        )

    def check_private(self) -> None:
        if not self._memory_for(self.person):
            message = "Memory is closed in guest mode. Leave it with `indwell profile set --mode companion`."
            raise BadInput(message, code="guest_mode")

    async def start(self, *, warm: bool) -> None:
        """If `warm`, it returns once the model has read the prompt."""
        self._resources.callback(self.profile.lock().release)
        self._resources.push_async_callback(self._memory.close)
        if self._conversation:
            self._resources.push_async_callback(self._conversation.aclose)
            self._memory.on_change = self._conversation.memory_changed
        await self._become(self.person)
        if self._conversation and warm:
            await asyncio.wait([self._conversation.read_ahead()])
        self._memory.start_upkeep()  # Last: loading a large index would slow the model's reading several times over.
        self._resources.push_async_callback((tasks := Tasks()).close)
        tasks.start(self._watch())

    async def aclose(self) -> None:
        await self._resources.aclose()

    async def refresh(self, *, always: bool = False) -> None:
        """Take up any change to `profile.toml`."""
        async with self._refreshing:
            if (person := self.profile.person()) != self.person or always or self._adrift:
                await self._become(person)

    async def recast(self, cast: Cast) -> None:
        """Another character brings its own conversation. An edited one keeps the present one."""
        if not (conversation := self._conversation):
            return None
        async with self._refreshing:
            before, after = conversation.character, cast.part(cast.home.code, "").character
            if (before.id, before.name) == (after.id, after.name):
                return conversation.recast(cast)
            try:
                await conversation.resume(self._recollect(self._memory_for(self.person), self.person), cast)
            except IndwellError:  # Its drive is out. The next request that finds it back restores the memory.
                await conversation.resume(self._recollect(None, self.person), cast)
                self._adrift = True

    def hush(self) -> None:
        if self._conversation:
            self._conversation.hush()

    def _memory_for(self, person: Person) -> Memory | None:
        """The one place where guest mode is enforced: no door and no conversation has another way to the memory."""
        return None if person.mode == "guest" else self._memory

    async def _become(self, person: Person) -> None:
        if self._conversation:
            await self._conversation.resume(self._recollect(self._memory_for(person), person))
        self.person, self._adrift = person, False

    async def _watch(self) -> None:
        while True:
            await asyncio.sleep(WATCH_EVERY_S)
            with suppress(IndwellError):  # The next request reports it.
                await self.refresh()
