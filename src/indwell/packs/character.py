"""A pack as it is used in one language."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import accumulate
from typing import NamedTuple

from indwell.packs.lore import Lorebook, cut_at_sentence
from indwell.packs.manifest import NEUTRAL, LoreEntry
from indwell.packs.placeholders import fill

MAX_PERSONA_CHARACTERS = 6000
"""For the persona, its examples and the constant lore together."""
_EXAMPLES_SHARE = 1500
_LORE_SHARE = 1500
Example = tuple[str, str]


@dataclass(frozen=True)
class VoiceChoice:
    backend: str
    voice: str
    """The engine's name for it, or the checked absolute path of a Piper voice that the pack carries."""


@dataclass(frozen=True)
class Character:
    id: str
    name: str
    language: str
    """That of the persona, which need not be the one asked for."""
    persona: str
    examples: Sequence[Example] = ()
    """Things a user might say, each with the character's reply."""
    greetings: Sequence[str] = ()
    voice: VoiceChoice | None = None
    emotions: tuple[str, ...] = (NEUTRAL,)
    nickname: str = ""
    lore: Lorebook = field(default=Lorebook(), repr=False)

    def addressing(self, user: str) -> "Character":
        """With every placeholder filled."""
        filled = partial(fill, character=self.nickname or self.name, user=user)

        def filled_entry(entry: LoreEntry) -> LoreEntry:
            keys, also = tuple(map(filled, entry.keys)), tuple(map(filled, entry.also))
            return entry.model_copy(update={"text": filled(entry.text), "keys": keys, "also": also})

        return replace(
            self,
            persona=filled(self.persona),
            examples=tuple((filled(said), filled(reply)) for said, reply in self.examples),
            greetings=tuple(filter(None, map(filled, self.greetings))),
            lore=Lorebook(tuple(map(filled_entry, self.lore.entries))),
        )

    def lore_for(self, text: str, budget_characters: int) -> list[str]:
        """The entries whose keywords occur in the text, as many as fit."""
        return self.lore.triggered_by(text, budget_characters)


class Fitted(NamedTuple):
    persona: str
    examples: tuple[Example, ...]
    lore: tuple[LoreEntry, ...]
    """What is not in the persona, and so waits for its keywords."""
    whole: bool


def fit(persona: str, examples: Sequence[Example], lore: Sequence[LoreEntry]) -> Fitted:
    """A long persona leaves a share to the examples, which small models follow best, and to the constant lore."""
    lore = sorted(lore, key=lambda entry: entry.order)
    constant_size = sum(len(entry.text) + 2 for entry in lore if entry.constant)
    allowance = max(_EXAMPLES_SHARE, MAX_PERSONA_CHARACTERS - len(persona) - constant_size)
    sizes = [size for size in accumulate(len(said) + len(reply) for said, reply in examples) if size <= allowance]
    room = MAX_PERSONA_CHARACTERS - max(sizes, default=0)
    text = cut_at_sentence(persona, room - min(constant_size, _LORE_SHARE))
    whole = text == persona and len(sizes) == len(examples)
    waiting = []
    for entry in lore:
        if entry.constant and len(text) + len(entry.text) + 2 <= room:
            text += f"\n\n{entry.text}"
        else:
            whole &= not entry.constant
            waiting.append(entry)
    return Fitted(text, tuple(examples[: len(sizes)]), tuple(waiting), whole)
