"""The wake word in use."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from indwell.errors import BadInput, IndwellError
from indwell.hearing.wake.detector import Detector, detector_for, require_extra
from indwell.hearing.wake.manifest import Model
from indwell.hearing.wake.probe import probe
from indwell.hearing.wake.shelf import Shelf
from indwell.home import Home
from indwell.settings import save_setting
from indwell.settings.wake import BY_NAME, WakeSettings


@dataclass(frozen=True)
class WakeWord:
    id: str
    phrase: str = ""
    detector: Callable[[], Detector] | None = None
    """Makes one for each stream."""
    fault: str = ""
    """Why nothing can wake it."""

    @property
    def by_name(self) -> bool:
        return self.id == BY_NAME


class Wake:
    def __init__(self, home: Home, settings: WakeSettings) -> None:
        self.settings = settings
        self.shelf = Shelf(home.folder / "wake")
        self.word: WakeWord | None = None
        """None while it is off. Each microphone looks here with every frame, so a change applies at once."""
        self._config = home.config
        self._invited_until: dict[str | None, float] = {}
        if settings.word:
            try:
                self.word = self.load(settings.word)
            except IndwellError as error:
                # Someone who asked for a wake word would rather be unheard than overheard.
                fault = f"Open microphones are ignored. {error} Or run `indwell wake off`."
                self.word = WakeWord(settings.word, fault=fault)

    @property
    def notices(self) -> list[str]:
        return [self.word.fault] if self.word and self.word.fault else []

    def invite(self, body_id: str) -> None:
        """The body has just spoken outside any call, so an answer needs no wake word."""
        self._invited_until[body_id] = asyncio.get_running_loop().time() + self.settings.follow_up_s

    def invited(self, body_id: str | None) -> bool:
        return asyncio.get_running_loop().time() < self._invited_until.get(body_id, float("-inf"))

    def load(self, word_id: str) -> WakeWord:
        if word_id == BY_NAME:
            return WakeWord(BY_NAME)
        require_extra()
        model = self.shelf.get(word_id)
        return WakeWord(word_id, model.manifest.wake_word, partial(detector_for, model))

    def use(self, word_id: str | None) -> None:
        """None switches it off."""
        word = None if word_id is None else self.load(word_id)
        save_setting(self._config, ["wake", "word"], word_id)
        self.word = word

    async def install(self, model: Model, sha256: str | None = None, *, replace: bool = False) -> None:
        require_extra()
        model.check_hash(sha256)
        await asyncio.to_thread(probe, model)
        model_id, there = model.manifest.id, model
        with suppress(IndwellError):
            there = self.shelf.get(model_id)
        if there.sha256 != model.sha256 and not replace:
            raise BadInput(f"Another model is installed as {model_id}. Add --replace to replace it.", code="conflict")
        self.shelf.put(model)
        if self.word and self.word.id == model_id:
            self.word = self.load(model_id)

    def remove(self, model_id: str) -> None:
        if self.word and self.word.id == model_id:
            raise BadInput(f"{model_id} is in use. Choose another, or run `indwell wake off`.", code="conflict")
        self.shelf.remove(model_id)
