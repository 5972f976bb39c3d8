"""What every profile's conversation shares."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field

from indwell.conversation.embodiment import Embodiment
from indwell.conversation.own_voice import OwnVoice
from indwell.hearing.ears import Ears
from indwell.hearing.wake.service import Wake
from indwell.models.language_model import LanguageModel
from indwell.packs import VoiceChoice
from indwell.seeing.sight import Sight
from indwell.speaking.voice import Voice


@dataclass
class Faculties:
    model: LanguageModel
    ears: Ears
    voice_for: Callable[[VoiceChoice | None, str], Voice]
    """Given the pack's wish and a language."""
    patience: float = 1
    floor: asyncio.Lock = field(default_factory=asyncio.Lock)
    """Held while a reply is written: the model has one slot, and each reply should know of the one before."""
    reading_ahead: asyncio.Task[None] | None = None
    """One at most: two would evict each other from the slot without end."""
    embodiment: Embodiment | None = None
    sight: Sight | None = None
    wake: Wake | None = None
    own_voice: OwnVoice = field(default_factory=OwnVoice)

    def stop_reading_ahead(self) -> None:
        if self.reading_ahead:
            self.reading_ahead.cancel()
