"""Answering a question from memory, or knowing that it cannot be answered."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from indwell.memory.distilling import as_fact, current, distil, highlights, said_in, was_drawn
from indwell.memory.facts import statements
from indwell.memory.fit import Topic
from indwell.memory.index import Mask
from indwell.memory.lexicon import MAX_SENTENCE_CHARACTERS, Lexicon, sentences
from indwell.memory.library import Library
from indwell.memory.questions import Question, question_in
from indwell.memory.ranking import Query, during
from indwell.memory.records import BELIEFS, Record
from indwell.memory.telling import Passage, tell

CANDIDATES = 12
MAX_PASSAGES = 3
BUDGET_CHARACTERS = 600
MAX_RECAP_TURNS = 200
RELATED = 0.4
HELPFUL = 0.45
CLOSE = 0.55
SAME_THING = 0.12
"""Answers this near the best in likeness are taken to be about the same thing, so the newest stands."""
_STANDING = {"pinned": 3, "fact": 2, "note": 1}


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


@dataclass(frozen=True)
class _Candidate:
    passage: Passage
    matched: str
    """The passage, or the outdated fact that led to it."""
    fit: float
    likeness: float


def recall(library: Library, question: Question, asker: Asker) -> Recalled:
    distil(library)
    index, words = library.indexer.index, library.lexicon.words
    query, usable = library.query(question.text), index.known_to(asker.character) & ~index["story"]
    if question.sort == "about_me":
        known = library.store.find("kind IN ('pinned', 'fact') ORDER BY kind DESC, row DESC LIMIT ?", MAX_PASSAGES)
        return _told([(record, record.text) for record in [*asker.at_hand, *known] if record.kind != "turn"], library)
    if question.sort == "recap":
        return _recap(library, question, query, usable, asker)
    topic = Topic.of(query.text if query.speakers else question.text, library.lexicon)
    if query.speakers and (heard := _from_others(library, query, topic, usable)):
        return _told(heard, library)
    own = index.of_kind(*BELIEFS, "outdated", "note") | (index.of_kind("turn") & index.spoken_by("user") & usable)
    if question.sort == "general" and not (topic.terms and _anything_on(library, topic, own, asker)):
        return Recalled()
    if not topic.reading.terms:  # "What do I do?"
        return Recalled()
    candidates = _candidates(library, query, topic, own, asker)
    related = _within_budget([each.passage for each in candidates if each.likeness >= RELATED or each.fit == 1])
    answers = _best(candidates, several=bool(words.questions.several.search(question.text)))
    if question.sort == "general":
        # "I visited the capital of France" does not say what it is.
        timed = "#time" in topic.reading.terms
        sure = [
            each.passage
            for each in answers
            if each.likeness >= RELATED and ((timed and each.passage[0].kind in BELIEFS) or not _is_about_user(each, library))
        ]
        helpful = [each.passage for each in candidates if each.fit and each.likeness >= HELPFUL]
        helpful = [passage for passage in helpful if passage[0].kind in BELIEFS][:1]
        return Recalled(tell(sure, words), sure, related) if sure else Recalled("", _within_budget(helpful), related)
    if answers:
        return _told([each.passage for each in answers], library, related)
    for each in candidates[:MAX_PASSAGES]:
        if topic.may_be_put_otherwise(each.matched, each.likeness, library):
            return Recalled(f"{words.phrases.unsure} {tell([each.passage], words)}", [each.passage], related)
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
    return Recalled(related=_within_budget([(hit.record, hit.record.text) for hit in hits if hit.likeness >= RELATED]))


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
    held = np.zeros(index.size, np.int32)
    for term in topic.terms:
        held[index.holding(term)] += 1
    stems = [term for term in topic.terms if term[0] not in "#@"]
    return bool(
        (index.of_kind(*BELIEFS) & (held > 0)).any()
        or (stems and (among & (held >= len(stems))).any())
        or any(topic.fit(record.text) == 1 for record in asker.at_hand)
    )


def _candidates(library: Library, query: Query, topic: Topic, among: Mask, asker: Asker) -> list[_Candidate]:
    """The likeliest first."""
    records = [hit.record for hit in library.search(query, CANDIDATES, among)]
    records += library.holding_most(topic.terms, CANDIDATES, library.indexer.index.of_kind(*BELIEFS, "outdated"))
    passages = [
        (record, text, topic.fit(text))
        for record in {record.key: record for record in [*records, *asker.at_hand]}.values()
        for text in _passages(library, record)
    ]
    # Embedding is the slow part, so only the fittest get it.
    passages = sorted(passages, key=lambda each: (-each[2], -_STANDING.get(each[0].kind, 0)))[: CANDIDATES // 2 + 2]
    likeness, candidates = library.likeness([query.text], [text for _, text, _ in passages])[0].tolist(), []
    for (record, text, fit), like in zip(passages, likeness, strict=True):
        if holding := current(library, record):
            candidates.append(_Candidate((holding, text if holding is record else holding.text), text, fit, like))
    return sorted(candidates, key=lambda each: -each.likeness - each.fit)


def _passages(library: Library, record: Record) -> Iterator[str]:
    if record.kind != "turn":
        short = len(record.text) <= MAX_SENTENCE_CHARACTERS // 2
        yield from [record.text] if short else sentences(record.text)[:CANDIDATES]
    elif stored := library.store.select("key = ?", record.key):
        said = said_in(library, record, next(iter(stored)))
        for statement in said:
            if not (statement.lasting and record.distilled) and not was_drawn(library, as_fact(record, statement)):
                yield statement.text
    else:
        yield from (statement.text for statement in statements(record.text, library.lexicon))


def _best(candidates: list[_Candidate], *, several: bool) -> list[_Candidate]:
    if not (whole := [each for each in candidates if each.fit == 1]):
        return []
    standing = max(_STANDING.get(each.passage[0].kind, 0) for each in whole)
    if standing == _STANDING["pinned"] or several:
        whole = [each for each in whole if _STANDING.get(each.passage[0].kind, 0) == standing]
    if several:
        return whole
    weighed = {each: each.likeness + SAME_THING / 2 * _STANDING.get(each.passage[0].kind, 0) for each in whole}
    alike = [each for each in whole if weighed[each] >= max(weighed.values()) - SAME_THING]
    return [max(alike, key=lambda each: (each.passage[0].moment, each.passage[0].made_at))]


def _is_about_user(candidate: _Candidate, library: Library) -> bool:
    return candidate.passage[1].lower().replace("'", " ").split()[0] == library.lexicon.words.subject


def _from_others(library: Library, query: Query, topic: Topic, usable: Mask) -> list[Passage]:
    """What someone in an imported conversation said of it."""
    index = library.indexer.index
    theirs = usable & index.of_kind("turn") & np.isin(index["speaker"], query.speakers[0]) & index.spoken_by("")
    for hit in library.search(query, MAX_PASSAGES, theirs):
        best = max(sentences(hit.record.text)[:CANDIDATES], key=topic.fit)
        if topic.fit(best) >= 0.5 and hit.likeness >= RELATED:
            return [(hit.record, hit.record.text if len(hit.record.text) <= MAX_SENTENCE_CHARACTERS // 2 else best)]
    return []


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
        hits = library.search(query, CANDIDATES, among)
        turns = [hit.record for hit in hits if topic.fit(hit.record.text) >= 0.5 or hit.likeness >= CLOSE][:1]
    else:
        turns = library.store.at(np.flatnonzero(among)[-MAX_RECAP_TURNS:].tolist())
        turns += [] if mine or query.period else [record for record in asker.at_hand if record.kind == "turn"]
        turns = [turn for turn in turns if not (found := question_in(turn.text, lexicon)) or found.sort != "recap"]
        if not query.period:
            latest = [turn for turn in turns if turn.conversation == turns[-1].conversation]
            turns = latest[-1:] if mine or lexicon.words.questions.just_now.search(question.text) else latest
    if not (chosen := highlights(turns, lexicon)):
        return Recalled(lexicon.words.phrases.nothing_then if query.period else lexicon.words.phrases.unknown)
    return _told(chosen, library)
