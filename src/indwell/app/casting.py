"""Which character is in use. It follows its pack's files, and can be switched while Indwell runs."""

import asyncio
from collections.abc import Awaitable, Callable

from indwell.conversation.cast import Cast
from indwell.errors import IndwellError
from indwell.home import Home
from indwell.languages import Language
from indwell.packs import Library, Pack
from indwell.settings import save_setting

WATCH_EVERY_S = 1


class Casting:
    def __init__(self, home: Home, name: str, language: Language, recast: Callable[[], Awaitable[None]]) -> None:
        """`recast` is awaited after each change."""
        self.library = Library(home.packs)
        self.fault: str | None = None
        """Why the latest edit is not in use."""
        self._config = home.config
        self._language = language
        self._recast = recast
        self._changing = asyncio.Lock()
        self._take(self.library.get(name))

    async def switch(self, pack: Pack) -> None:
        """It stays the choice after a restart."""
        async with self._changing:
            save_setting(self._config, ("pack",), pack.id)
            await self._change_to(pack)

    async def refresh(self) -> None:
        """A pack that is half edited leaves the last good one in use."""
        async with self._changing:
            try:
                await self._change_to(self.library.current(self.pack))
            except IndwellError as error:
                self.fault = f"The edits to {self.pack.name} are not in use. {error}"

    async def watch(self) -> None:
        while True:
            await asyncio.sleep(WATCH_EVERY_S)
            await self.refresh()

    async def _change_to(self, pack: Pack) -> None:
        self.fault = None
        if pack is not self.pack:
            self._take(pack)
            await self._recast()

    def _take(self, pack: Pack) -> None:
        self.pack = pack
        self.cast = Cast(pack.character, pack.languages, self._language)
