"""What the owner does to single memories and tasks."""

from collections.abc import Sequence

from indwell.errors import BadInput
from indwell.memory.distilling import remember
from indwell.memory.fit import Topic
from indwell.memory.lexicon import plain
from indwell.memory.library import MAX_PINNED_CHARACTERS, Hit, Library
from indwell.memory.records import Kind, Record, checked_text, now
from indwell.memory.store import AMONG

MAX_QUERY_CHARACTERS = 2000


def search(library: Library, text: str, count: int, kinds: Sequence[Kind] = ()) -> list[Hit]:
    if not text.strip() or len(text) > MAX_QUERY_CHARACTERS:
        raise BadInput(f"A search takes between 1 and {MAX_QUERY_CHARACTERS} characters. Change the query.")
    index = library.indexer.index
    hits = library.search(library.query(text), 2 * count, index.of_kind(*kinds) if kinds else index["alive"])
    # A fact that only repeats a turn would take a place from something else.
    texts = {hit.record.key: plain(hit.record.text) for hit in hits}
    repeats = {hit for hit in hits if any(texts.get(key) == texts[hit.record.key] for key in hit.record.sources)}
    return [hit for hit in hits if hit not in repeats or hit.record.kind == "pinned"][:count]


def listing(library: Library, kinds: Sequence[Kind], count: int, skip: int) -> list[Record]:
    """The latest first."""
    # The unary plus keeps SQLite from sorting every row of these kinds when most rows match.
    column = "+kind" if {"turn", "note"}.intersection(kinds) else "kind"
    return library.store.find(f"{column} {AMONG} ORDER BY row DESC LIMIT ? OFFSET ?", kinds, count, skip)


def add(library: Library, text: str, *, pin: bool = False) -> Record:
    if pin:
        check_room_to_pin(library, Record("pinned", text))
    fact = remember(library, text)
    return edit(library, fact.key, None, pin=True) if pin else fact


def edit(library: Library, name: str, text: str | None, *, pin: bool | None = None) -> Record:
    """A turn or a note is not moved by pinning: a pinned copy is made."""
    old = library.get(name)
    record = old if text is None else old.edited(text=checked_text(text))
    if pin and old.kind != "pinned":
        copy = Record("pinned", record.text, role="user", time=now(), sources=(old.key,))
        record = record.edited(kind="pinned") if old.kind in ("fact", "outdated") else copy
    elif pin is False and old.kind == "pinned":
        record = record.edited(kind="fact")
    if record.kind == "pinned":
        check_room_to_pin(library, record)
    [record] = library.write([record])
    if record.key == old.key and record.text != old.text:
        library.scrub()
    return record


def check_room_to_pin(library: Library, record: Record) -> None:
    others = library.store.find("kind = 'pinned' AND key != ?", record.key)
    if sum(len(each.text) for each in [*others, record]) > MAX_PINNED_CHARACTERS:
        raise BadInput(f"Pinned facts hold at most {MAX_PINNED_CHARACTERS} characters in all. Unpin or shorten one.")


def tasks(library: Library, *, done_too: bool = False) -> list[Record]:
    return library.store.find(f"kind {AMONG} ORDER BY row", ["task", "done"] if done_too else ["task"])


def add_task(library: Library, text: str, sources: tuple[str, ...] = ()) -> Record:
    task = Record("task", checked_text(text), role="user", time=now(), sources=sources)
    return (
        next((each for each in tasks(library) if plain(each.text) == plain(text) != ""), None)
        or library.write([task])[0]
    )


def complete_task(library: Library, name: str, *, done: bool = True) -> Record:
    """By its id, or by words that describe only one."""
    every, topic = tasks(library, done_too=True), Topic.of(name, library.lexicon)
    changeable = [task for task in every if (task.kind == "done") != done]
    found = (
        [task for task in every if task.key == name]
        or [task for task in changeable if plain(task.text) == plain(name)]
        or [task for task in changeable if topic.terms and topic.terms <= library.lexicon.read(task.text).implied]
    )
    if len(found) != 1:
        problem = "Several tasks match" if found else "No task matches"
        raise BadInput(f"{problem} that. Give its id from the list.", code="ambiguous_id" if found else "not_found")
    return library.write([found[0].edited(kind="done" if done else "task")])[0]
