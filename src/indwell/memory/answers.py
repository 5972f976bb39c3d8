"""Which remembered sentences answer a question, and how surely."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from indwell.memory.distilling import RECENT_TURNS, as_fact, current, said_in, was_drawn
from indwell.memory.facts import as_sentence, is_correction, slots_of, statements
from indwell.memory.fit import Topic
from indwell.memory.index import Mask
from indwell.memory.lexicon import MAX_SENTENCE_CHARACTERS, sentences
from indwell.memory.library import Library
from indwell.memory.ranking import Query
from indwell.memory.records import BELIEFS, Record
from indwell.memory.store import AMONG
from indwell.memory.telling import Passage

SEARCHED = 10
COMPARED = 10
READ = 5
"""The reader is the slow part."""
SURE, POSSIBLE, NOT_READ = 1.0, -8.0, -20.0
"""Log odds."""
WHOLE_FIT_ODDS = 9.0
CLOSE = 0.6
CHANCE = 2.0
AS_GOOD = 9.0
"""Of answers this near the best that fit as well, the newest stands."""
AFTERTHOUGHT = timedelta(minutes=10)


@dataclass(frozen=True)
class Answer:
    passage: Passage
    fit: float
    likeness: float
    odds: float
    odds_alone: float
    """As if nothing else were remembered."""

    @property
    def record(self) -> Record:
        return self.passage[0]

    @property
    def order(self) -> tuple[datetime, float]:
        """Greater is newer. What the owner has edited is as new as the edit."""
        edited = (
            datetime.fromtimestamp(self.record.edited_at)
            if self.record.file and self.record.edited_at
            else self.record.moment
        )
        return max(self.record.moment, edited), self.record.made_at


def answers_to(
    library: Library, query: Query, topic: Topic, among: Mask, at_hand: Sequence[Record] = (), *, least_fit: float = 0
) -> list[Answer]:
    """The surest first. Those that fit less than `least_fit` are not read."""
    facts = among & library.indexer.index.of_kind(*BELIEFS, "outdated")
    records = [hit.record for hit in library.search(query, SEARCHED, among, favoured=facts)]
    records += library.holding_most(topic.terms, SEARCHED // 2, facts)
    passages = [
        (record, text)
        for record in {record.key: record for record in [*at_hand, *records]}.values()
        for text in _passages(library, record, topic)
        if not topic.rules_out(text)
    ]
    question = query.text if query.speakers else query.whole
    answers = weighed(library, question, topic, passages, least_fit=least_fit)
    if answers and answers[0].odds >= POSSIBLE:
        known = {answer.passage[1] for answer in answers if answer.odds_alone > NOT_READ}
        after = [
            (record, text)
            for record in _afterthoughts(library, answers[0].record)
            for text in _passages(library, record, topic)
        ]
        answers += weighed(
            library, question, topic, [each for each in after if each[1] not in known and not topic.rules_out(each[1])]
        )
    return answers


def weighed(
    library: Library, question: str, topic: Topic, passages: Sequence[Passage], *, least_fit: float = 0
) -> list[Answer]:
    """An outdated fact that answers gives way to the one that replaced it."""
    if not passages:
        return []
    fits = {text: topic.fit(text) for _, text in passages}
    passages = sorted(passages, key=lambda each: (fits[each[1]] < 1, each[0].kind not in BELIEFS))[: 2 * COMPARED]
    texts = list(dict.fromkeys(text for _, text in passages))[:COMPARED]
    likeness = dict(zip(texts, library.likeness([question], texts)[0].tolist(), strict=True))
    likeliest = sorted(
        (text for text in texts if fits[text] >= least_fit), key=lambda text: -likeness[text] - fits[text] / 3
    )
    odds = _read(library, question, likeliest[:READ])
    found = []
    for record, text in passages:
        if text in likeness and (holding := current(library, record)):
            fit, close = fits[text], likeness[text] >= CLOSE
            unread = SURE - WHOLE_FIT_ODDS if not odds and (fit == 1 or (fit >= 0.5 and close)) else NOT_READ
            alone = odds.get(text, unread) + WHOLE_FIT_ODDS * (fit == 1)
            discount = _by_chance(library, record, likeness[text]) if odds or fit < 1 or record.kind == "turn" else 0
            passage = (holding, text if holding is record else holding.text)
            if holding is not record and _leaves_standing(holding.text, text, topic):
                passage = (record, max(sentences(text), key=topic.fit))
            found.append(Answer(passage, fit, likeness[text], alone - discount, alone))
    return sorted(found, key=lambda answer: (-answer.odds, -answer.likeness))


def _leaves_standing(new: str, old: str, topic: Topic) -> bool:
    """As "I moved to Porto" does the name in "I live in Leeds with my wife Anna"."""
    asked, lexicon = topic.reading, topic.lexicon
    settled = slots_of(new, lexicon) & slots_of(old, lexicon)
    return bool(asked.beings and settled) and asked.terms.isdisjoint(lexicon.read(new).implied)


def chosen(library: Library, answers: Sequence[Answer], *, several: bool) -> list[Answer]:
    """A pinned fact wins any conflict, and otherwise the newer does."""
    if not (possible := [each for each in answers if each.odds >= POSSIBLE]):
        return []
    best = possible[0]
    if pinned := [each for each in possible if each.record.kind == "pinned" and each.odds >= min(SURE, best.odds)]:
        return pinned if several else pinned[:1]
    later = [each for each in answers if each.order > best.order and each.odds_alone >= POSSIBLE]
    if corrections := [each for each in later if _corrects(library, each, best)]:
        return [replace(_newest(library, corrections), odds=best.odds)]
    rivals = [each for each in possible if each.odds >= max(SURE, best.odds - AS_GOOD) and each.fit >= best.fit] or [
        best
    ]
    return (
        rivals if several else [_newest(library, [*rivals, *(each for each in possible if each.order == best.order)])]
    )


def _newest(library: Library, answers: Sequence[Answer]) -> Answer:
    """Of one message's statements, what holds now comes before what has ended."""
    ending = library.lexicon.words.statements.ending
    return max(answers, key=lambda each: (each.order, not ending.search(each.passage[1]), each.fit, each.odds))


def _afterthoughts(library: Library, record: Record) -> list[Record]:
    """Corrections in the user's next few messages, which may share no word with the question."""
    said = library.store.select(f"kind = 'turn' AND key {AMONG}", [record.key, *record.sources])
    condition = "conversation = ? AND row > ? AND role = 'user' AND kind = 'turn' ORDER BY row LIMIT ?"
    turns = [
        each
        for row, turn in said.items()
        for each in library.store.find(condition, turn.conversation, row, RECENT_TURNS)
    ]
    corrections = [turn for turn in turns if is_correction(turn.text, library.lexicon)]
    return corrections + [
        fact for turn in corrections for fact in library.store.find("kind = 'fact' AND sources = ?", turn.key)
    ]


def _by_chance(library: Library, record: Record, likeness: float) -> float:
    """The more there is to choose from, the likelier it is that something passes by chance."""
    index = library.indexer.index
    rivals = (index.size / 12) if record.kind in ("turn", "note") else index.of_kind(*BELIEFS).sum() / 3
    return CHANCE * math.log(max(1, rivals)) * max(0.2, 3 - 3.3 * likeness)


def _corrects(library: Library, later: Answer, earlier: Answer) -> bool:
    turns = [each for each in library.store.with_keys(later.record.sources) if each.kind == "turn"] or [later.record]
    follows = later.fit >= earlier.fit > 0 or timedelta(0) <= later.order[0] - earlier.order[0] < AFTERTHOUGHT
    return follows and is_correction(turns[0].text, library.lexicon)


def _read(library: Library, question: str, texts: Sequence[str]) -> dict[str, float]:
    """Nothing without a reader, or for a question that no phrase answers ("Do I have a dog?")."""
    rules = library.lexicon.words.questions
    if not library.reader or not texts or not rules.open_question.search(question):
        return {}
    asked = as_sentence(question).rstrip(".!?") + "?"
    passages = [f"{rules.lead_in} {as_sentence(text)}" for text in texts]
    return dict(zip(texts, library.reader.answers(asked, passages), strict=True))


def _passages(library: Library, record: Record, topic: Topic) -> Iterator[str]:
    if record.kind != "turn" or record.role != "user":
        short = len(record.text) <= MAX_SENTENCE_CHARACTERS // 2
        yield record.text if short else max(sentences(record.text)[:SEARCHED], key=topic.fit)[:MAX_SENTENCE_CHARACTERS]
    elif stored := library.store.select("key = ?", record.key):
        for statement in said_in(library, record, next(iter(stored)))[:SEARCHED]:
            if not (statement.lasting and record.distilled) and not was_drawn(library, as_fact(record, statement)):
                yield statement.text
    else:
        yield from (statement.text for statement in statements(record.text, library.lexicon)[:SEARCHED])
