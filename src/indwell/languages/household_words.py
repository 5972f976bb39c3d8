"""How a language greets those who arrive: each language's `household.toml`."""

import random
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from indwell.documents import Section, Version, read_toml


class HouseholdWords(Section):
    version: Version
    greetings: tuple[str, ...]
    """Each has {names}, and suits one name as well as several."""
    pet_greetings: tuple[str, ...]
    conjunction: str

    def greeting(self, people: Sequence[str], pets: Sequence[str]) -> str:
        *first, last = *people, *pets
        names = f"{', '.join(first)} {self.conjunction} {last}" if first else last
        return random.choice(self.greetings if people else self.pet_greetings).format(names=names)


@cache
def load_household_words(code: str) -> HouseholdWords:
    return read_toml(Path(__file__).with_name(code) / "household.toml", HouseholdWords)
