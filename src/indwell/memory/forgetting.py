"""Removing a memory together with everything that repeats it."""

from collections.abc import Collection, Sequence

import numpy as np
import regex

from indwell.languages import words_of
from indwell.memory.answers import POSSIBLE, chosen, weighed
from indwell.memory.commands import command_in
from indwell.memory.distilling import current, recent_statements
from indwell.memory.facts import fingerprint, is_question, statements
from indwell.memory.fit import Topic
from indwell.memory.lexicon import plain, sentences
from indwell.memory.library import Library
from indwell.memory.records import BELIEFS, Record
from indwell.memory.store import AMONG

MAX_UNSEEN = 12
"""A loose or misheard word must not cost more than this."""
NEAR_MATCHES = 200
ECHO_ROWS = 20
_NAME_OR_NUMBER = regex.compile(r"(?<=[^.!?] )\p{Lu}\w+|\w*\d\w*")
_FACTS = (*BELIEFS, "outdated")
_DRAWN = (*_FACTS, "task", "done")
"""The kinds that stand for a sentence of a turn."""


def matching(library: Library, words: str) -> list[Record]:
    """All that holds these very words, or says all that they describe ("my dog's name")."""
    index, lexicon = library.indexer.index, library.lexicon
    if not (topic := Topic.of(words, lexicon)).terms:
        return _containing(library, words)
    own = index["alive"] & ~index.spoken_by("assistant") & ~index.of_kind("summary")
    near = library.holding_most({*topic.terms, *lexicon.stems(words_of(words))}, NEAR_MATCHES, own)

    def says_it(record: Record) -> bool:
        told = [each.text for each in statements(record.text, lexicon)] if record.kind == "turn" else [record.text]
        return (record.role == "user" or record.kind == "note") and any(topic.fit(text) == 1 for text in told)

    found = [*filter(says_it, near), *_containing(library, words)]
    if lexicon.words.questions.open_question.match(words):
        # "Where I work" is one fact, and not all that mentions work.
        said = [(record, record.text) for record in [each for each in found if each.file] or found]
        found = [answer.record for answer in chosen(library, weighed(library, words, topic, said), several=False)]
    elif lexicon.words.commands.by_description.match(words):
        found += filter(None, [current(library, record) for record in found])
    return list({record.key: record for record in found}.values())


def lately_meant(library: Library, words: str, last: Record) -> list[Record]:
    """The one recent statement that other words describe ("my weight"). Older ones are not guessed at."""
    topic, question = Topic.of(words, library.lexicon), library.lexicon.words.questions.about.format(what=words)
    said = [
        (fact, fact.text) for fact in recent_statements(library, last.conversation) if not topic.rules_out(fact.text)
    ]
    return [answer.passage[0] for answer in weighed(library, question, topic, said)[:1] if answer.odds >= POSSIBLE]


def repeated_by(library: Library, turn: Record) -> list[Record]:
    """The facts that it told again. They are linked only to the turn that told them first."""
    command = command_in(turn.text, library.lexicon.words)
    said = statements(command.what if command and command.verb == "remember" else turn.text, library.lexicon)
    prints = set() if turn.story else {fingerprint(Record("fact", each.text)) for each in said}
    known = library.holding_most(prints, NEAR_MATCHES, library.indexer.index.of_kind(*BELIEFS))
    return [fact for fact in known if fingerprint(fact) in prints and turn.key not in fact.sources]


def forget(library: Library, records: Sequence[Record], *, spare: Collection[str] = ()) -> None:
    """Also removes what was drawn from them, what they were drawn from, and the replies that echo them."""
    gone = {record.key: record for record in records}
    # What a fact replaced would otherwise be all that is left on the matter.
    for old in library.store.find("kind = 'outdated' ORDER BY row DESC"):
        if old.key not in spare and any(key in gone and gone[key].file for key in old.sources):
            gone[old.key] = old
    records = list(gone.values())
    shortened = _cut_from_turns(library, [record for record in records if record.kind in _DRAWN], gone)
    turns = [record for record in [*gone.values(), *shortened.values()] if record.kind == "turn"]
    gone |= {reply.key: reply for reply in _echoes(library, turns, list(gone.values()))}
    origins = {record.key for record in records if record.kind not in _FACTS}
    for record in library.store.find("sources != '' ORDER BY row"):
        if record.key in spare or not any(key in gone or key in shortened for key in record.sources):
            continue
        # A turn that lost one fact's sentence keeps its other facts.
        if record.kind not in _DRAWN or not origins.isdisjoint(record.sources):
            gone[record.key] = record
    # A reply may be older in the table than the fact it used, so replies get a second look.
    gone |= {r.key: r for r in library.store.find("sources != '' AND kind = 'turn'") if gone.keys() & r.sources}
    library.write([turn for key, turn in shortened.items() if key not in gone], gone.keys())
    library.scrub()


def forget_named(library: Library, name: str, at_most: int) -> tuple[list[Record], bool]:
    """By key or id, or else by words. Returns the matches, and whether they were few enough to be forgotten."""
    if library.store.find("key = ?1 OR id = ?1 LIMIT 1", name):
        forget(library, found := [library.get(name)])
        return found, True
    found = matching(library, name)
    drawn_from = {key for record in found for key in record.sources if record.kind in BELIEFS}
    distinct = [record for record in found if record.role != "assistant" and record.key not in drawn_from] or found
    if done := 0 < len(distinct) <= at_most:
        _forget_matching(library, name, found)
    return distinct, done


def _forget_matching(library: Library, words: str, records: Sequence[Record]) -> None:
    """As `forget`, but a long turn loses only the sentences that match."""
    topic, phrase = Topic.of(words, library.lexicon), plain(words)
    sourced = {key for record in records if record.kind in _DRAWN for key in record.sources}
    whole = [record for record in records if record.kind != "turn" or record.key not in sourced]
    stand_ins = [
        Record("fact", sentence, sources=(record.key,))
        for record in records
        if record.kind == "turn"
        for sentence in sentences(record.text)
        if _holds(sentence, phrase) or topic.fit(sentence) == 1
    ]
    cut = {record.sources[0] for record in stand_ins}
    forget(library, [*stand_ins, *(record for record in whole if record.key not in cut)])


def forget_everything(library: Library) -> int:
    keys = [key for [key] in library.store.query("SELECT key FROM records")]
    library.write(forget=keys)
    library.scrub()
    return len(keys)


def _containing(library: Library, words: str) -> list[Record]:
    index, phrase = library.indexer.index, plain(words)
    if not (stems := library.lexicon.stems(phrase.split())):
        return []
    rows = np.flatnonzero(index.count_held(stems) >= len(set(stems)))
    return [record for record in library.store.at(rows.tolist()) if _holds(record.text, phrase)]


def _holds(text: str, phrase: str) -> bool:
    return any(f" {phrase}{after}" in f" {plain(text)} " for after in " '")


def _cut_from_turns(library: Library, facts: Sequence[Record], gone: dict[str, Record]) -> dict[str, Record]:
    """The turns that said these facts, without those sentences. A turn with nothing left joins `gone`."""
    lexicon, shortened, searched = library.lexicon, dict[str, Record](), set[str]()
    for fact in facts:
        stems = set(lexicon.stems(words_of(fact.text)))
        origins = library.store.with_keys(fact.sources)
        # A task may be one word ("milk"), and other mentions of that do not repeat it.
        if fact.kind in _FACTS and fact.text not in searched:
            searched.add(fact.text)
            origins += _containing(library, fact.text)
        for said in origins:
            if said.kind != "turn":
                gone |= {said.key: said} if plain(said.text) == plain(fact.text) else {}
                continue
            turn = shortened.get(said.key, said)
            every = sentences(turn.text)
            shared = {
                each: len(stems.intersection(lexicon.stems(words_of(each)))) for each in [*every, *sentences(said.text)]
            }
            # The likest sentence is sought in the turn as it was: an earlier fact may have taken it already.
            enough = max(len(stems) / 2, *shared.values())
            kept = [each for each in every if shared[each] < enough and not _holds(fact.text, plain(each))]
            # If no sentence is recognised, the fact was edited since, and any of them may be the one.
            if kept and (kept != every or said.key in shortened):
                shortened[said.key] = turn.edited(text=" ".join(kept))
            else:
                gone[said.key] = said
    return shortened


def _echoes(library: Library, turns: Sequence[Record], forgotten: Sequence[Record]) -> list[Record]:
    """The reply to each of the user's turns, and later ones with a word that only the forgotten text brought up."""
    index, lexicon = library.indexer.index, library.lexicon
    rows = library.store.select(f"key {AMONG}", [record.key for record in [*turns, *forgotten]])
    replies, others = index.spoken_by("assistant"), ~index.spoken_by("assistant") & ~index.of_kind("summary")
    others[list(rows)] = False
    said = [row for row, record in rows.items() if record.kind == "turn" and record.role == "user"]
    echoes = {int(after) for after in index.order.after[said] if after and replies[after]}
    told = " ".join(each for record in forgotten for each in sentences(record.text) if not is_question(each, lexicon))
    names = set(lexicon.stems(words_of(" ".join(_NAME_OR_NUMBER.findall(told)))))
    sessions = index["session"][list(rows)]
    for stem in set(lexicon.stems(words_of(told))):
        if not others[holders := index.holding(stem)].any():
            later = holders[replies[holders] & (holders > min(rows, default=0))]
            # An everyday word echoes it only soon after.
            soon = np.isin(index["session"][later], sessions) & (later < max(rows, default=0) + ECHO_ROWS)
            echoes.update((later if stem in names else later[soon]).tolist())
    return library.store.at(list(echoes))
