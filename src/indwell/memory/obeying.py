"""Carrying out a spoken or typed command, and saying what came of it."""

from dataclasses import replace

from indwell.errors import BadInput
from indwell.memory import editing, forgetting
from indwell.memory.commands import Command, command_in
from indwell.memory.distilling import believe, distil, remember
from indwell.memory.facts import as_sentence, statements
from indwell.memory.library import Library
from indwell.memory.recall import Recalled
from indwell.memory.records import Record, now
from indwell.memory.telling import turned

SPOKEN_TASKS = 7


def obey(library: Library, command: Command, turn: str, previous: str) -> Recalled:
    """`turn` and `previous` are the keys of the user's request and of their message before it."""
    words = library.lexicon.words
    distil(library, live_only=True)
    last = library.store.with_keys([previous])
    match command.verb:
        case "remember":
            return Recalled(
                words.phrases.remembered, [(each, each.text) for each in _keep(library, command.what, turn)]
            )
        case "remember_last" if last and not command_in(last[0].text, words):
            kept = _keep(library, last[0].text, previous)
            return Recalled(words.phrases.remembered, [(each, each.text) for each in kept])
        case "forget_all":
            return Recalled(words.phrases.forget_on_page)
        case "forget_last" if last:
            forgetting.forget(library, [*last, *forgetting.repeated_by(library, last[0])])
            return Recalled(words.phrases.forgotten)
        case "forget":
            return Recalled(_forget(library, command.what, last))
        case "add_task":
            return _task(editing.add_task(library, command.what, (turn,)), words.phrases.task_added, library)
        case "complete_task":
            try:
                return _task(editing.complete_task(library, command.what), words.phrases.task_done, library)
            except BadInput:
                return Recalled(words.phrases.no_such_task)
        case "list_tasks":
            return _list_tasks(library)
    return Recalled(words.phrases.nothing_to_forget if command.is_secret else words.phrases.remember_what)


def _keep(library: Library, text: str, source: str) -> list[Record]:
    """Statement by statement, so that each can be replaced or forgotten alone; but never less than was asked."""
    read = [replace(each, lasting=True) for each in statements(as_sentence(text), library.lexicon)]
    if sum(len(statement.text) for statement in read) < 0.7 * len(text):
        return [remember(library, as_sentence(text), (source,))]
    return [
        believe(library, Record("fact", each.text, role="user", time=now(), sources=(source,)), each) for each in read
    ]


def _forget(library: Library, what: str, last: list[Record]) -> str:
    phrases = library.lexicon.words.phrases
    found, done = forgetting.forget_named(library, what, forgetting.MAX_UNSEEN)
    if not found and last and (meant := forgetting.lately_meant(library, what, last[0])):
        forgetting.forget(library, meant)
        return phrases.forgotten
    return phrases.forgotten if done else phrases.too_much_to_forget if found else phrases.nothing_to_forget


def _task(task: Record, phrase: str, library: Library) -> Recalled:
    return Recalled(phrase.format(text=turned(task.text.rstrip("."), library.lexicon.words)), [(task, task.text)])


def _list_tasks(library: Library) -> Recalled:
    words, tasks = library.lexicon.words, editing.tasks(library)
    if not (spoken := tasks[:SPOKEN_TASKS]):
        return Recalled(words.phrases.no_tasks)
    listed = words.phrases.tasks.format(text="; ".join(turned(task.text.rstrip("."), words) for task in spoken))
    more = words.phrases.more_tasks.format(count=len(tasks) - len(spoken)) if tasks != spoken else ""
    return Recalled(f"{listed} {more}".strip(), [(task, task.text) for task in spoken])
