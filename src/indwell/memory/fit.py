"""How much of a question a sentence covers, and whether both are about the same one."""

from dataclasses import dataclass

from indwell.memory.facts import OWN_NAME, slots_of
from indwell.memory.lexicon import USER, VAGUE, Lexicon, Reading


@dataclass(frozen=True)
class Topic:
    reading: Reading
    lexicon: Lexicon

    @classmethod
    def of(cls, text: str, lexicon: Lexicon) -> "Topic":
        return cls(lexicon.read(text, without=lexicon.words.questions.empty_words), lexicon)

    @property
    def terms(self) -> frozenset[str]:
        """Less those that only say what sort of answer is wanted."""
        return self.reading.terms - VAGUE

    @property
    def owner(self) -> str:
        return self.reading.beings[-1] if self.reading.beings else USER if self.reading.mentions else ""

    def fit(self, sentence: str) -> float:
        """The share of the topic that the sentence covers."""
        asked, told = self.reading, self.lexicon.read(sentence)
        if not told.implied.issuperset(asked.beings) or self.rules_out(sentence):
            return 0

        def covered(term: str) -> bool:
            owned = self.owner and term[0] == "#" and term[1:] in self.lexicon.words.traits
            if not owned or (self.owner, term) == (USER, "#name"):
                return term in told.implied or (self.lexicon.words.compounds and _is_part(term, told))
            return (self.owner, term) in told.traits or ("", term) in told.traits

        return sum(map(covered, asked.terms)) / len(asked.terms) if any(map(covered, self.terms)) else 0

    def rules_out(self, sentence: str) -> bool:
        """Whether it is about someone else. The small models take a dog for a cat, and a sister for the user."""
        told = self.lexicon.read(sentence)
        if self.owner == USER and self.terms == {"#name"}:
            return OWN_NAME not in slots_of(sentence, self.lexicon)
        rules = self.lexicon.words.questions
        if self.owner == USER and (outsider := rules.outsider.match(sentence)):
            asks_for_them = (
                "#person" in self.reading.terms or self.lexicon.read(outsider[0]).terms <= self.reading.implied
            )
            return not asks_for_them
        if not told.beings or not self.owner:
            of_a_person = self.owner not in ("", USER, "@pet") and "@pet" not in self.lexicon.families_of(self.owner)
            return of_a_person and told.speaks_of_user and not rules.name.search(sentence)
        if self.owner == USER:
            if "#person" in self.reading.terms:
                return False  # "Who do I rent from?"
            named_outright = any(
                word[0].isupper() and term[0] != "#" and term in told.implied
                for term, word in self.reading.words.items()
            )
            return not told.speaks_of_user and not named_outright
        subjects = told.beings if told.speaks_of_user else told.beings[:1]
        return not any(self.lexicon.families_of(being).intersection(self.reading.beings) for being in subjects)


def _is_part(term: str, told: Reading) -> bool:
    """As "Chor" is of "Chorprobe"."""
    return len(term) >= 4 and any(whole.startswith(term) or whole.endswith(term) for whole in told.terms)
