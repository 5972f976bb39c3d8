"""Whether a sentence answers a question, judged by what each is about. Likeness alone takes a dog for a cat."""

from dataclasses import dataclass

from indwell.memory.facts import OWN_NAME, slots_of
from indwell.memory.lexicon import USER, VAGUE, Lexicon, Reading
from indwell.memory.library import Library

SAME_WORD = 0.72
"""As "flight" is to "flying"."""
INSTANCE = 0.4
"""As "Heathrow" is to "airport"; but also as "laptop" is to "phone"."""
PARAPHRASE = 0.42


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

    def fit(self, sentence: str) -> float:
        """The share of the topic that the sentence covers; nothing if it is about someone else."""
        missing = self._missing(sentence, self.lexicon.read(sentence))
        return 0 if missing is None or missing >= self.terms else 1 - len(missing) / len(self.reading.terms)

    def could_describe(self, sentence: str) -> bool:
        """Whether it is about the right one, and about no other thing of theirs."""
        told = self.lexicon.read(sentence)
        return self._missing(sentence, told) is not None and not self.lexicon.words.statements.equation.match(sentence)

    def may_be_put_otherwise(self, sentence: str, likeness: float, library: Library) -> bool:
        """Whether it could be the answer in other words, and is not about a neighbouring thing."""
        told = self.lexicon.read(sentence)
        if (missing := self._missing(sentence, told)) is None or missing & VAGUE:
            return False
        others = [term for term in told.terms - self.reading.implied if term[0] != "@"]
        if not others or not missing:
            return False
        wanted = sorted(missing)
        alike = library.likeness([self.reading.words[term] for term in wanted], [told.words[term] for term in others])
        subject = self.lexicon.words.statements.equation.match(sentence)
        # What the sentence is about, as against what it says of it.
        frame = {term for term in others if term[0] == "#"} | (self.lexicon.read(subject["subject"]).terms if subject else set())
        unmatched, rival = set(wanted), set(frame.intersection(others))
        for term, row in zip(wanted, alike, strict=True):
            for other, value in zip(others, row, strict=True):
                named_apart = term[0] == other[0] == "#"
                if value >= SAME_WORD and not named_apart:
                    unmatched.discard(term)
                    rival.discard(other)
                elif value >= INSTANCE and other not in frame and term[1:] not in self.lexicon.words.traits:
                    unmatched.discard(term)
        return not unmatched and not (rival and subject) or (not rival and likeness >= PARAPHRASE and 2 * len(unmatched) <= len(self.terms))

    def _missing(self, sentence: str, told: Reading) -> frozenset[str] | None:
        asked = self.reading
        owner = asked.beings[-1] if asked.beings else USER if asked.mentions else ""
        if not self.terms or not told.implied.issuperset(asked.beings) or (owner == USER and _about_another(told)):
            return None
        if owner == USER and self.terms == {"#name"}:
            return frozenset() if OWN_NAME in slots_of(sentence, self.lexicon) else None

        def covered(term: str) -> bool:
            owned = owner and term[0] == "#" and term[1:] in self.lexicon.words.traits
            if not owned or (owner, term) == (USER, "#name"):
                return term in told.implied
            return (owner, term) in told.traits or ("", term) in told.traits

        return frozenset(term for term in asked.terms if not covered(term))


def _about_another(told: Reading) -> bool:
    """As "My sister lives in Oslo" is, and "My wife and I live in Oslo" is not."""
    return bool(told.beings) and not told.speaks_of_user
