"""Whether a sentence answers a question, judged by what each is about. Likeness alone takes a dog for a cat."""

from dataclasses import dataclass

from indwell.memory.facts import OWN_NAME, slots_of
from indwell.memory.lexicon import USER, Lexicon, Reading

_VAGUE = frozenset({"#time", "#place", "#number", "#person"})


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
        return self.reading.terms - _VAGUE

    def fit(self, sentence: str) -> float:
        """The share of the topic that the sentence covers; nothing if it is about someone else."""
        asked, told = self.reading, self.lexicon.read(sentence)
        owner = asked.beings[-1] if asked.beings else USER if asked.mentions else ""
        if not self.terms or not told.implied.issuperset(asked.beings) or (owner == USER and _about_another(told)):
            return 0
        if owner == USER and self.terms == {"#name"}:
            return OWN_NAME in slots_of(sentence, self.lexicon)

        def covered(term: str) -> bool:
            owned = owner and term[0] == "#" and term[1:] in self.lexicon.words.traits
            if not owned or (owner, term) == (USER, "#name"):
                return term in told.implied
            return (owner, term) in told.traits or ("", term) in told.traits

        return any(map(covered, self.terms)) * sum(map(covered, asked.terms)) / len(asked.terms)


def _about_another(told: Reading) -> bool:
    """As "My sister lives in Oslo" is, and "My wife and I live in Oslo" is not."""
    return bool(told.beings) and all(being != USER for _, being in told.mentions)
