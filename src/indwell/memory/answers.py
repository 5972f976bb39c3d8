"""Which remembered sentences answer a question, and how surely."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from indwell.memory.distilling import as_fact, current, said_in, was_drawn
from indwell.memory.facts import as_sentence, slots_of, statements
from indwell.memory.fit import Topic
from indwell.memory.index import Mask
from indwell.memory.lexicon import MAX_SENTENCE_CHARACTERS, sentences
from indwell.memory.library import Library
from indwell.memory.ranking import Query
from indwell.memory.records import BELIEFS, Record
from indwell.memory.telling import Passage

SEARCHED = 10
COMPARED = 10
READ = 5
"""The reader is the slow part."""
SURE, POSSIBLE, NOT_READ = 1.0, -8.0, -20.0
"""Log odds."""
WHOLE_FIT_ODDS = 9.0
CLOSE = 0.6
AS_GOOD = 9.0
"""Of answers this near the best that fit as well, the newest stands."""
AFTERTHOUGHT = timedelta(minutes=10)


@dataclass(frozen=True)
class Answer:
    passage: Passage
    fit: float
    likeness: float
    odds: float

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
    return weighed(library, query.text if query.speakers else query.whole, topic, passages, least_fit=least_fit)


def weighed(
    library: Library, question: str, topic: Topic, passages: Sequence[Passage], *, least_fit: float = 0
) -> list[Answer]:
    """An outdated fact that answers gives way to the one that replaced it."""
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
            unread = (
                SURE - WHOLE_FIT_ODDS
                if fits[text] == 1 or (fits[text] >= 0.5 and likeness[text] >= CLOSE)
                else NOT_READ
            )
            sureness = odds.get(text, NOT_READ if odds else unread) + WHOLE_FIT_ODDS * (fits[text] == 1)
            passage = (holding, text if holding is record else holding.text)
            if holding is not record and _leaves_standing(holding.text, text, topic):
                passage = (record, max(sentences(text), key=topic.fit))
            found.append(Answer(passage, fits[text], likeness[text], sureness))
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
    if corrections := [each for each in possible if each.order > best.order and _corrects(library, each, best)]:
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
    return max(answers, key=lambda each: (each.order, not ending.search(each.passage[1]), each.odds))


def _corrects(library: Library, later: Answer, earlier: Answer) -> bool:
    rules = library.lexicon.words.statements
    said = " ".join(each.text for each in [later.record, *library.store.with_keys(later.record.sources)])
    follows = later.fit > 0 or later.order[0] - earlier.order[0] < AFTERTHOUGHT
    cued = rules.correction.search(said) or rules.retraction.search(said)
    return follows and bool(cued)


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
