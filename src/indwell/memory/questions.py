"""What a message asks of memory. This is the gate that ordinary turns pass for nothing."""

from dataclasses import dataclass
from typing import Literal

from indwell.languages import words_of
from indwell.memory.facts import is_question
from indwell.memory.lexicon import MAX_SENTENCE_CHARACTERS, Lexicon, sentences, without_leading


@dataclass(frozen=True)
class Question:
    text: str
    sort: Literal["personal", "recap", "about_me", "general"]
    """Only memory can answer the first three. A model would make something up."""


def question_in(message: str, lexicon: Lexicon, earlier: str = "") -> Question | None:
    """Its last question. `earlier` is the user's message before it."""
    rules = lexicon.words.questions
    for sentence in reversed(sentences(message.replace("’", "'"))[-3:]):
        whole = without_leading(lexicon.words.statements.filler, sentence)
        text = without_leading(rules.preamble, whole)
        if len(sentence) > MAX_SENTENCE_CHARACTERS or (text == whole and not is_question(sentence, lexicon)):
            continue
        if rules.about_me.match(text) or rules.about_me.match(whole):
            return Question(text, "about_me")
        if rules.recap.match(text):
            return Question(text, "recap")
        text = lexicon.resolved(text, earlier)
        own = rules.personal.match(text) or rules.recalling.search(whole) or rules.someone_known.search(text)
        if own and not rules.advice.search(text):
            return Question(text, "personal")
        about_the_companion = not lexicon.words.second_person.isdisjoint(words_of(text))
        return None if about_the_companion else Question(text, "general")
    return None
