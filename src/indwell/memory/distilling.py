"""Drawing facts and summaries from turns."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from itertools import groupby

from indwell.languages import words_of
from indwell.memory.commands import command_in
from indwell.memory.facts import Statement, as_sentence, fingerprint, is_question, replaces, slots_of, statements
from indwell.memory.lexicon import MAX_SENTENCE_CHARACTERS, VAGUE, Lexicon, plain, sentences
from indwell.memory.library import Library
from indwell.memory.records import BELIEFS, Record, checked_text, key_of, now
from indwell.memory.revising import revises
from indwell.memory.store import UNDISTILLED

TURNS_PER_STEP = 8
RIVALS = 12
RECENT_TURNS = 4
MAX_REVISIONS = 100
SUMMARY_SENTENCES = 3
SUMMARISED_FROM_TURNS = 3


def remember(library: Library, text: str, sources: tuple[str, ...] = ()) -> Record:
    """Keep it as it is written, whatever it says. Saying the same again adds nothing."""
    text = checked_text(text)
    read = statements(text, library.lexicon)
    statement = replace(read[0] if len(read) == 1 else Statement(text), lasting=True)
    return believe(library, Record("fact", text, role="user", time=now(), sources=sources), statement)


def believe(library: Library, fact: Record, statement: Statement, recent: Sequence[Record] = ()) -> Record:
    """Of two facts that cannot both hold, the older is kept as outdated, linked to the newer. A pinned one never is.

    `recent` are the user's last statements. A passing remark is kept only if it corrects one.
    """
    lexicon, beliefs = library.lexicon, library.indexer.index.of_kind(*BELIEFS)
    rivals = library.holding_most([fingerprint(fact), *slots_of(statement.text, lexicon)], RIVALS, beliefs)
    if statement.corrects or lexicon.words.statements.ending.search(statement.text):
        terms = (lexicon.read(statement.text).implied | lexicon.read(statement.rejected).terms) - VAGUE
        rivals += library.holding_most(terms, RIVALS // 2, beliefs)
    if same := next((rival for rival in rivals if plain(rival.text) == plain(fact.text) != ""), None):
        return same
    older = {}
    for rival in (rival for rival in [*recent, *rivals] if rival.kind == "fact" and rival.file):
        if (rival.moment, rival.made_at) <= (fact.moment, fact.made_at):
            older[rival.text] = rival
        elif statement.lasting and replaces(Statement(rival.text), fact.text, lexicon):
            return library.write([_outdated(fact, rival)])[0]
    replaced = [text for text in older if replaces(statement, text, lexicon)]
    if not replaced and statement.retracts and not lexicon.words.statements.addition.search(statement.text):
        replaced = [last.text for last in recent[-1:] if last.file and revises(statement, last.text, library)]
    if not (replaced or statement.lasting):
        return fact
    return library.write([fact, *(_outdated(older[text], fact) for text in replaced)])[0]


def current(library: Library, record: Record) -> Record | None:
    """What holds in place of an outdated fact, if anything still does."""
    for _ in range(MAX_REVISIONS):
        if record.kind != "outdated":
            return record
        if not (later := [each for each in library.store.with_keys(record.sources) if each.file]):
            break
        record = later[-1]
    return None


def distil(library: Library, *, live_only: bool = False) -> bool:
    """Draw the facts from the newest few turns that have not been read. Returns whether there were any."""
    unread = library.store.select(f"{UNDISTILLED} ORDER BY row DESC LIMIT ?", TURNS_PER_STEP)
    turns = {row: turn for row, turn in unread.items() if turn.character or not live_only}
    if not turns or library.store.read_only:
        return False
    for row, turn in sorted(turns.items()):
        for statement in said_in(library, turn, row):
            fact = as_fact(turn, statement)
            if (statement.lasting or statement.corrects) and not was_drawn(library, fact):
                believe(
                    library,
                    fact,
                    statement,
                    recent_statements(library, turn.conversation, row) if statement.corrects else (),
                )
    library.write([replace(turn, distilled=True) for turn in turns.values()])
    return True


def as_fact(turn: Record, statement: Statement) -> Record:
    key = key_of(turn.key, statement.text)
    return Record("fact", statement.text, key, role="user", time=turn.time, sources=(turn.key,), made_at=turn.made_at)


def was_drawn(library: Library, fact: Record) -> bool:
    return bool(library.store.forgotten([fact.key]) or library.store.with_keys([fact.key]))


def _outdated(old: Record, new: Record) -> Record:
    return old.edited(kind="outdated", sources=(*old.sources, new.key))


def recent_statements(library: Library, conversation: str, before_row: int = sys.maxsize) -> list[Record]:
    """As facts, whether or not they are kept as such."""
    condition = "conversation = ? AND row < ? AND role = 'user' AND kind = 'turn' ORDER BY row DESC LIMIT ?"
    recent = []
    for earlier_row, earlier in sorted(library.store.select(condition, conversation, before_row, RECENT_TURNS).items()):
        recent += library.store.find("kind = 'fact' AND sources = ?", earlier.key) or [
            fact
            for statement in said_in(library, earlier, earlier_row)
            if not was_drawn(library, fact := as_fact(earlier, statement))
        ]
    return recent


def said_in(library: Library, turn: Record, row: int) -> list[Statement]:
    if turn.story or command_in(turn.text, library.lexicon.words):
        return []
    condition = "conversation = ? AND row < ? AND role = 'user' ORDER BY row DESC LIMIT 1"
    before = library.store.find(condition, turn.conversation, row) if turn.conversation else []
    return statements(turn.text, library.lexicon, before[0].text if before else "")


def highlights(turns: Sequence[Record], lexicon: Lexicon, count: int = SUMMARY_SENTENCES) -> list[tuple[Record, str]]:
    """The sentences that say the most, statements before questions, in the order they were said."""
    said = {
        plain(sentence): (turn, as_sentence(sentence))
        for turn in turns
        for sentence in sentences(turn.text)
        if len(sentence) <= MAX_SENTENCE_CHARACTERS and lexicon.stems(words_of(sentence))
    }

    def weight(words: str) -> tuple[bool, bool, int]:
        terms = set(lexicon.stems(words.split()))
        return len(terms) > 1, not is_question(said[words][1], lexicon), len(terms)

    chosen = sorted(said, key=weight, reverse=True)[:count]
    return [said[words] for words in said if words in chosen]


def summarise(library: Library, conversation: str, *, before: date) -> None:
    """One summary for each day of the conversation, once."""
    condition = "conversation = ? AND kind = 'turn' AND role = 'user' AND NOT story AND time < ? AND time > ?"
    [[latest]] = library.store.query(
        "SELECT max(time) FROM records WHERE kind = 'summary' AND conversation = ?", conversation
    )
    turns = library.store.find(f"{condition} ORDER BY row", conversation, before.isoformat(), latest or "")
    summaries = []
    for day, grouped in groupby(turns, lambda turn: turn.moment.date()):
        said, key = (
            [turn for turn in grouped if not command_in(turn.text, library.lexicon.words)],
            key_of(conversation, day),
        )
        if len(said) >= SUMMARISED_FROM_TURNS and (chosen := highlights(said, library.lexicon)):
            text = f"{day}: " + " ".join(f"“{sentence}”" for _, sentence in chosen)
            sources = tuple(dict.fromkeys(turn.key for turn, _ in chosen))
            last = replace(said[-1], id="", role="", speaker="", body="", distilled=False)
            summaries.append(last.edited(kind="summary", text=text, key=key, sources=sources))
    if fresh := [summary for summary in summaries if not was_drawn(library, summary)]:
        library.write(fresh)
