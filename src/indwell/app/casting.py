"""Which character is in use. It follows its pack's files, and can be switched while Indwell runs."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from functools import cached_property

from indwell.conversation.cast import Cast
from indwell.errors import BadInput, IndwellError
from indwell.home import Home
from indwell.languages import Language
from indwell.packs import BUNDLED, Library, Pack
from indwell.packs.contents import Contents
from indwell.packs.entry import one_line
from indwell.settings import load_settings, save_setting

WATCH_EVERY_S = 1
STAND_IN = "wren"


class Casting:
    def __init__(self, home: Home, name: str, language: Language, recast: Callable[[], Awaitable[None]]) -> None:
        """`recast` is awaited after each change. Only the pack in the settings file may have a stand-in."""
        self.library = Library(home.packs)
        self.fault: str | None = None
        """Why the chosen pack, or its latest edit, is not in use."""
        self._config = home.config
        self._language = language
        self._recast = recast
        self._changing = asyncio.Lock()
        self._awaited: str | None = None
        try:
            self._take(self.library.get(name))
        except BadInput as error:
            if name != load_settings(home.config).pack:
                raise
            self._awaited = name
            self._take(self._stand_in())
            self.fault = self._absence(error)
            logging.getLogger(__name__).warning(self.fault)

    async def switch(self, pack: Pack) -> None:
        """It stays the choice after a restart."""
        async with self._changing:
            save_setting(self._config, ("pack",), pack.id)
            self._awaited = None
            await self._change_to(pack)

    async def refresh(self) -> None:
        """A pack that is half edited leaves the last good one in use."""
        async with self._changing:
            if self._awaited:
                await self._look_for(self._awaited)
                return
            try:
                await self._change_to(self.library.current(self.pack))
            except IndwellError as error:
                self.fault = f"The edits to {self.pack.name} are not in use. {error}"

    async def watch(self) -> None:
        while True:
            await asyncio.sleep(WATCH_EVERY_S)
            await self.refresh()

    async def _look_for(self, name: str) -> None:
        """The chosen pack takes over as soon as it is back."""
        try:
            pack = await asyncio.to_thread(self.library.get, name)
        except BadInput as error:
            await self._change_to(await asyncio.to_thread(self._stand_in), self._absence(error))
        else:
            self._awaited = None
            await self._change_to(pack)

    def _stand_in(self) -> Pack:
        try:
            return self.library.get(STAND_IN)
        except BadInput:  # The user's own copy is broken.
            return self._bundled_stand_in

    @cached_property
    def _bundled_stand_in(self) -> Pack:
        return Pack(Contents(BUNDLED / STAND_IN), bundled=True)

    def _absence(self, error: BadInput) -> str:
        return one_line(f"{self.pack.name} stands in for '{self._awaited}'. {error}")

    async def _change_to(self, pack: Pack, fault: str | None = None) -> None:
        self.fault = fault
        if pack is not self.pack:
            self._take(pack)
            await self._recast()

    def _take(self, pack: Pack) -> None:
        self.pack = pack
        self.cast = Cast(pack.character, pack.languages, self._language)
