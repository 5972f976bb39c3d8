"""Reads an utterance against what the bodies can do, in every shipped language."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from indwell.bodies.actions import Action, Step, by_name
from indwell.bodies.words.guessing import Guesser
from indwell.bodies.words.intuition import Embed, intuition_of, known_words
from indwell.bodies.words.readings import Reading, Request, Unable
from indwell.bodies.words.replies import prepare_replies, reply_in
from indwell.bodies.words.requests import request_in
from indwell.bodies.words.stops import prepare_stops
from indwell.bodies.words.tools import steps_from, suits_a_model, tool_for
from indwell.bodies.words.utterance import Listener, Utterance, is_aside, tokens_of, vetoed
from indwell.bodies.words.vocabulary import Term, vocabulary_of
from indwell.languages import load_language, shipped_languages
from indwell.languages.action_words import load_commands

MAX_CHARACTERS = 300
"""Longer text is a story or a document, whatever commands it holds."""


@lru_cache(32)
def _listener(language: str, bodies: tuple[tuple[str, str], ...], character: str) -> Listener:
    return Listener(language, dict(bodies), character)


@lru_cache(32)
def _vocabulary(actions: tuple[Action, ...], language: str) -> list[Term]:
    prepare_replies(language)
    prepare_stops(language)
    return vocabulary_of(actions, language)


@lru_cache(32)
def _guesser(actions: tuple[Action, ...], language: str) -> Guesser:
    return Guesser(_vocabulary(actions, language), language)


def _familiarity(tokens: Sequence[str], language: str) -> int:
    common, known = load_commands(language).spelling.common, known_words(language)
    return sum((token in common) + (token in known) for token in tokens)


class Reader:
    """The first one learns the grammar and the examples, so build it off the event loop. Later ones are cheap."""

    def __init__(self, actions: Sequence[Action], bodies: Mapping[str, str], character: str, language: str) -> None:
        self._actions = by_name(action for action in actions if action.spoken)
        self._language = load_language(language).code
        languages = [language, *(code for code in shipped_languages() if code != language)]
        self._listeners = {code: _listener(code, tuple(bodies.items()), character) for code in languages}
        self._terms = {code: _vocabulary(tuple(self._actions.values()), code) for code in languages}
        self._guessers = {code: _guesser(tuple(self._actions.values()), code) for code in languages}

    def prepare(self, embed: Embed) -> None:
        """Embeds the examples, which takes seconds that the first guess would otherwise wait for."""
        intuition_of(self._language, embed)

    def read(self, text: str) -> Reading | None:
        if len(text) > MAX_CHARACTERS:
            return None
        readings = [reading for language in self._listeners if (reading := self._read_in(text, language))]
        sure = (reading for reading in readings if not isinstance(reading, Request) or reading.clear)
        reading = next(sure, readings[0] if readings else None)
        if not isinstance(reading, Request | Unable) or reading.language == self.language_of(text):
            return reading
        # The words may mean something else in the text's own language, or be negated or reported in it.
        return reading if isinstance(reading, Request) and (reading.clear or not vetoed(self._heard(text))) else None

    def might_ask(self, text: str) -> bool:
        """Whether it could be a roundabout request for a move. It is lenient: enough to propose one, not to make it."""
        if len(text) > MAX_CHARACTERS or not self._actions:
            return False
        utterance = self._heard(text)
        return self._guessers[utterance.language].could_ask(utterance)

    def vetoed(self, text: str) -> bool:
        """Whether it may negate, quote, report, postpone or ask about a move, or be meant for someone else.

        It is strict: nothing that was guessed from such a text may act unconfirmed.
        """
        utterance = self._heard(text)
        return len(text) > MAX_CHARACTERS or vetoed(utterance) or is_aside(utterance)

    def body_in(self, text: str) -> str | None:
        return self._heard(text).body

    def language_of(self, text: str) -> str:
        tokens = tokens_of(text[:MAX_CHARACTERS])
        return max(self._listeners, key=lambda code: _familiarity(tokens, code))

    def guess(self, text: str, embed: Embed | None) -> Request | None:
        """`embed` must know the configured language. Text in another one is read by its words alone."""
        if not self.might_ask(text):
            return None
        utterance = self._heard(text)
        language = utterance.language
        steps = self._guessers[language].steps(utterance, text, embed if language == self._language else None)
        return Request(steps, utterance.body, False, language) if steps else None

    def from_model(self, text: str, calls: Sequence[Step]) -> Request | None:
        """A model's tool calls as a proposal. Every number comes from the text."""
        utterance = self._heard(text)
        steps = steps_from(calls, utterance, self._tools)
        return Request(steps, utterance.body, False, utterance.language) if steps else None

    def tools(self) -> list[dict[str, Any]]:
        return [tool_for(action, self._language) for action in self._tools.values()]

    @property
    def _tools(self) -> dict[str, Action]:
        return by_name(filter(suits_a_model, self._actions.values()))

    def _heard(self, text: str) -> Utterance:
        return self._listeners[self.language_of(text)].hear(text[:MAX_CHARACTERS])

    def _read_in(self, text: str, language: str) -> Reading | None:
        listener, terms = self._listeners[language], self._terms[language]
        utterance = listener.hear(text)
        if reply := reply_in(utterance):
            return reply
        if load_commands(language).cues.servo.search(utterance.marked) and not vetoed(utterance):
            return Unable("servo", language)
        request = request_in(utterance, terms)
        # A name may also be a word of a command: a body called Crab can still do the crab.
        if not request and "_" in utterance.words:
            return request_in(listener.hear(text, names=False), terms)
        if isinstance(request, Request) and not request.clear:
            if self._guessers[language].dismisses(utterance):
                return None
            # The templates pass over a move that is put in other words.
            steps = self._guessers[language].sequence(utterance)
            return replace(request, steps=max(request.steps, steps, key=len))
        return request
