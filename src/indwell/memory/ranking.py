"""How well each memory answers a query: its words, its meaning, its neighbours, its speaker and its date."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

import numpy as np
import regex

from indwell.languages import words_of
from indwell.memory.dates import Period, find_period
from indwell.memory.index import ASKS, FIRST_PERSON, NAMES_SOMETHING, TELLS_TIME, Index, Ints, Mask
from indwell.memory.lexicon import Lexicon
from indwell.models.encoders import Vectors

MAX_TERMS = 24
TOLD_WITHIN_DAYS = 10
"""People tell of things in the days after."""
NEARBY = (("before", 1, 0.5), ("before", 2, 0.4), ("after", 1, 0.8), ("after", 2, 0.6))
"""How much a term counts for the turns around the one that holds it."""
WEIGHTS = {
    "every word": 0.5,
    "words nearby": 3.2,
    "words in session": 1.1,
    "names and dates as words": 1.0,
    "meaning": 4.0,
    "meaning before": 1.2,
    "meaning two before": 1.4,
    "meaning after": 0.7,
    "answers a like question": 1.1,
    "meaning in session": 3.4,
    "asks": -0.7,
    "first person": 0.4,
    "names something": 0.6,
    "tells time when asked": 2.4,
    "late in session": -0.3,
    "length": -0.5,
    "news": 0.4,
    "speaker": 2.7,
    "tells time": 0.3,
    "on the date": 3.0,
    "soon after the date": 2.7,
    "first speaker": 1.4,
}
"""Log odds, from a fit on conversations with known answers (docs/benchmarks.md)."""


@dataclass(frozen=True)
class Query:
    text: str
    """Without its date, and with its speaker as "I": as the answer would be put. Names mislead the embedder."""
    whole: str
    undated: str
    terms: list[str]
    lifted_terms: list[str]
    """Those of the names and the date."""
    speakers: list[list[int]]
    """For each name in it, who goes by that name."""
    by_user: bool
    period: Period | None
    asks_when: bool


def read_query(text: str, index: Index, lexicon: Lexicon, today: date) -> Query:
    known, rest = lexicon.words, text
    if period := find_period(text, today, known.dates):
        rest = text[: period.words.start] + text[period.words.stop :]
    undated, speakers = rest, dict[str, list[int]]()
    for name, code in index.speakers.items():
        for part in {" ".join(words_of(name)), *words_of(name)[:1]} - known.stop_words - {"", "user", "assistant"}:
            speakers.setdefault(part, []).append(code)
    named = {}
    present = set(words_of(regex.sub(r"['’]s\b", "", rest)))
    for name in sorted((name for name in speakers if present.issuperset(name.split())), key=len, reverse=True):
        pattern = regex.compile(rf"\b{regex.escape(name)}(?:['’]s)?\b", regex.IGNORECASE)
        if found := pattern.search(rest):
            named[text.lower().find(found[0].lower())] = speakers[name]
            rest = pattern.sub(known.subject, rest)
    terms = list(dict.fromkeys(lexicon.stems(words_of(rest))))[:MAX_TERMS]
    lifted = [term for term in dict.fromkeys(lexicon.stems(words_of(text))) if term not in terms][:MAX_TERMS]
    return Query(
        text=rest if terms else text,
        whole=text,
        undated=undated,
        terms=terms,
        lifted_terms=lifted,
        speakers=[named[position] for position in sorted(named)],
        by_user=not named and not known.first_person.isdisjoint(words_of(text)),
        period=period,
        asks_when=bool(known.questions.when.search(text)),
    )


def during(index: Index, period: Period, days_after: int = 0) -> Mask:
    edges = np.array([day.toordinal() for span in period.spans for day in span]) + np.tile(
        [0, days_after], len(period.spans)
    )
    return np.asarray(np.searchsorted(edges, index["day"], "right") % 2 == 1)


def score(index: Index, query: Query, likeness: Vectors) -> Vectors:
    """`likeness` is each row's cosine with the query."""
    scores = np.zeros(index.size, np.float32)
    for name, signal in signals(index, query, likeness):
        scores += np.float32(WEIGHTS[name]) * signal
    return scores


def best(scores: Vectors, among: Mask, count: int) -> list[int]:
    """The rows with the highest scores; of equals, the newest first."""
    rows = np.flatnonzero(among)
    if len(rows) > count:
        rows = rows[np.argpartition(-scores[rows], count)[:count]]
    return list(rows[np.lexsort((-rows, -scores[rows]))].tolist())


def signals(index: Index, query: Query, likeness: Vectors) -> Iterator[tuple[str, Vectors | Mask]]:
    order, alone = index.order, index["session"] == 0
    asks = index["marks"] & ASKS > 0

    def around(values: Vectors, rows: Ints) -> Vectors:
        """What has no neighbours is its own, so that a fact can compete with a turn."""
        return np.where(alone, values, values[rows])

    own, nearby, in_session = _term_shares(index, query.terms)
    yield "every word", (own >= nearby.max() - 1e-6) & (own > 0)
    yield "words nearby", nearby
    yield "words in session", in_session
    yield "names and dates as words", _term_shares(index, query.lifted_terms)[0] * np.float32(1 if query.terms else 10)
    yield "meaning", np.tanh(2 * likeness)
    yield "meaning before", around(likeness, order.before)
    yield "meaning two before", around(likeness, order.before[order.before])
    yield "meaning after", around(likeness, order.after)
    yield "answers a like question", (likeness * asks)[order.before]
    best = np.zeros(index["session"].max() + 1, np.float32)
    np.maximum.at(best, index["session"], likeness)
    yield "meaning in session", np.where(alone, likeness, best[index["session"]])
    yield "asks", asks
    yield "first person", index["marks"] & FIRST_PERSON > 0
    yield "names something", index["marks"] & NAMES_SOMETHING > 0
    yield "tells time when asked" if query.asks_when else "tells time", index["marks"] & TELLS_TIME > 0
    yield "late in session", np.log1p(order.position.astype(np.float32))
    yield "length", np.log1p(np.clip(index["length"], 3, 30).astype(np.float32))
    yield "news", np.log1p(np.minimum(index["new_terms"], 10).astype(np.float32))
    if query.by_user:
        yield "speaker", index.spoken_by("user") | (index["speaker"] == 0)
    elif query.speakers:
        yield "speaker" if len(query.speakers) == 1 else "first speaker", np.isin(index["speaker"], query.speakers[0])
    if query.period:
        yield "on the date", during(index, query.period)
        yield "soon after the date", during(index, query.period, TOLD_WITHIN_DAYS)


def _term_shares(index: Index, terms: list[str]) -> tuple[Vectors, Vectors, Vectors]:
    """The share of the query's rarity that each row holds: itself, with its neighbours, and with its session."""
    own, nearby = np.zeros((2, index.size), np.float32)
    sessions, total, count = np.zeros(index["session"].max() + 1, np.float32), 0.0, index["alive"].sum()
    for term in terms:
        if not len(rows := index.holding(term)):
            continue
        total += (rarity := float(np.log(1 + (count - len(rows) + 0.5) / (len(rows) + 0.5))))
        own[rows] += rarity
        sessions[index["session"][rows]] += rarity
        reach = np.zeros(index.size, np.float32)
        for direction, steps, share in sorted(NEARBY, key=lambda each: each[2]):
            step = getattr(index.order, direction)
            reach[step[rows] if steps == 1 else step[step[rows]]] = share * rarity
        reach[rows] = rarity
        nearby += reach
    scale = np.float32(1 / np.sqrt(max(total, 1) * max(np.log(count + 1), 1)))
    return own * scale, nearby * scale, np.where(index["session"] == 0, own, sessions[index["session"]]) * scale
