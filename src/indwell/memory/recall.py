"""Answering a question from memory, or knowing that it cannot be answered."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from indwell.memory.answers import POSSIBLE, SURE, answers_to, chosen
from indwell.memory.distilling import distil, highlights
from indwell.memory.facts import statements
from indwell.memory.fit import Topic
from indwell.memory.index import Mask
from indwell.memory.lexicon import Lexicon, plain
from indwell.memory.library import Library
from indwell.memory.questions import Question, question_in
from indwell.memory.ranking import Query, during
from indwell.memory.records import BELIEFS, Record
from indwell.memory.telling import Passage, tell

MAX_PASSAGES = 3
BUDGET_CHARACTERS = 600
MAX_RECAP_TURNS = 200
RELATED = 0.4
HELPFUL = 0.45
"""Likenesses."""


@dataclass(frozen=True)
class Recalled:
    answer: str = ""
    """In the engine's words. Empty when the model should answer."""
    used: list[Passage] = field(default_factory=list)
    related: list[Passage] = field(default_factory=list)
    """For a model that can weigh them."""


@dataclass(frozen=True)
class Asker:
    character: str
    at_hand: Sequence[Record] = ()
    """What the user is known to have said besides what is stored."""


def recall(library: Library, question: Question, asker: Asker) -> Recalled:
    distil(library, live_only=True)
    index, words = library.indexer.index, library.lexicon.words
    query, usable = library.query(question.text), index.known_to(asker.character) & ~index["story"]
    if question.sort == "about_me":
        known = library.store.find("kind IN ('pinned', 'fact') ORDER BY kind DESC, row DESC LIMIT ?", MAX_PASSAGES)
        return _told([(record, record.text) for record in [*asker.at_hand, *known] if record.kind != "turn"], library)
    if question.sort == "recap":
        return _recap(library, question, query, usable, asker)
    topic = Topic.of(query.text if query.speakers else question.text, library.lexicon)
    if query.speakers:
        theirs = usable & index.of_kind("turn") & np.isin(index["speaker"], query.speakers[0]) & index.spoken_by("")
        if (heard := answers_to(library, query, topic, theirs)) and heard[0].odds >= SURE:
            return _told([heard[0].passage], library, [each.passage for each in heard if each.likeness >= RELATED])
        topic = Topic.of(question.text, library.lexicon)
    own = index.of_kind(*BELIEFS, "outdated", "note") | (index.of_kind("turn") & index.spoken_by("user") & usable)
    general = question.sort == "general"
    if not topic.reading.terms or (general and not _anything_on(library, topic, own, asker)):
        return Recalled()
    answers = answers_to(library, query, topic, own, asker.at_hand, least_fit=0.5 * general)
    related = _within_budget([each.passage for each in answers if each.likeness >= RELATED or each.odds >= POSSIBLE])
    best = chosen(library, answers, several=bool(words.questions.several.search(question.text)))
    if best and best[0].odds >= SURE and not (general and words.questions.advice.search(question.text)):
        return _told([each.passage for each in best], library, related)
    if general:
        helpful = [each for each in answers if each.fit and (each.likeness >= HELPFUL or each.odds >= POSSIBLE)]
        return Recalled(
            "", _within_budget([each.passage for each in helpful if each.passage[0].kind in BELIEFS][:1]), related
        )
    if best:
        return Recalled(f"{words.phrases.unsure} {tell([best[0].passage], words)}", [best[0].passage], related)
    return Recalled(words.phrases.unknown, [], related)


def recall_unaided(question: Question, at_hand: Sequence[Record], lexicon: Lexicon) -> Recalled:
    """Without a memory, from what was said in this conversation."""
    if question.sort in ("general", "recap"):
        return Recalled()
    topic = Topic.of(question.text, lexicon)
    said = [(record, each.text) for record in at_hand for each in statements(record.text, lexicon)]
    answers = [passage for passage in said if topic.fit(passage[1]) == 1]
    return Recalled(tell(answers[-1:], lexicon.words) or lexicon.words.phrases.private)


def background(library: Library, message: str) -> Recalled:
    """The facts that bear on a message which asks nothing of memory."""
    if not (beliefs := library.indexer.index.of_kind("fact")).any():
        return Recalled()
    hits = library.search(library.query(message), MAX_PASSAGES, beliefs)
    facts = [hit.record for hit in hits if hit.likeness >= RELATED and plain(hit.record.text) not in plain(message)]
    return Recalled(related=_within_budget([(fact, fact.text) for fact in facts]))


def _told(passages: list[Passage], library: Library, related: Sequence[Passage] = ()) -> Recalled:
    used, words = _within_budget(passages[:MAX_PASSAGES]), library.lexicon.words
    return Recalled(tell(used, words) or words.phrases.unknown, used, _within_budget([*used, *related]))


def _within_budget(passages: Sequence[Passage]) -> list[Passage]:
    kept, room = {}, BUDGET_CHARACTERS
    for record, text in passages:
        if text not in kept and len(text) <= room:
            kept[text], room = record, room - len(text)
    return [(record, text) for text, record in kept.items()]


def _anything_on(library: Library, topic: Topic, among: Mask, asker: Asker) -> bool:
    """Without the embedder: whether a fact has any of the topic's terms, or anything else has all of them."""
    index = library.indexer.index
    held = index.count_held(topic.terms)
    stems = [term for term in topic.terms if term[0] not in "#@"]
    return bool(
        (index.of_kind(*BELIEFS) & (held > 0)).any()
        or (stems and (among & (held >= len(stems))).any())
        or any(topic.fit(record.text) == 1 for record in asker.at_hand)
    )


def _recap(library: Library, question: Question, query: Query, usable: Mask, asker: Asker) -> Recalled:
    index, lexicon = library.indexer.index, library.lexicon
    topic = Topic.of(about := lexicon.words.questions.recap.sub("", query.undated, 1), lexicon)
    mine = bool(lexicon.words.questions.own_words.search(question.text))
    among = index.of_kind("turn") & usable & index.spoken_by("assistant" if mine else "user")
    if query.period:
        among &= during(index, query.period)
    if topic.terms and not mine and not query.period:
        return recall(library, Question(about, "personal"), asker)
    if topic.terms:
        hits = library.search(query, MAX_PASSAGES, among)
        turns = [hit.record for hit in hits if topic.fit(hit.record.text) >= 0.5 or hit.likeness >= HELPFUL][:1]
    else:
        turns = library.store.at(np.flatnonzero(among)[-MAX_RECAP_TURNS:].tolist())
        turns += [] if mine or query.period else [record for record in asker.at_hand if record.kind == "turn"]
        turns = [turn for turn in turns if not (found := question_in(turn.text, lexicon)) or found.sort != "recap"]
        if not query.period:
            latest = [turn for turn in turns if turn.conversation == turns[-1].conversation]
            turns = latest[-1:] if mine or lexicon.words.questions.just_now.search(question.text) else latest
    if not (said := highlights(turns, lexicon)):
        return Recalled(lexicon.words.phrases.nothing_then if query.period else lexicon.words.phrases.unknown)
    return _told(said, library)
