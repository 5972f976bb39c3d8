"""What a user can tell memory to do in plain words."""

import re
from dataclasses import dataclass
from typing import Literal, get_args

from indwell.languages.memory_words import MemoryWords
from indwell.memory.lexicon import without_leading

Verb = Literal[
    "forget_last",
    "forget_all",
    "complete_task",
    "forget",
    "add_task",
    "list_tasks",
    "remember_last",
    "remember",
]
"""In the order in which they are tried."""
MAX_COMMAND_CHARACTERS = 1000
_CLAUSE_END = re.compile(r"(?<=[.!?,;]) ")


@dataclass(frozen=True)
class Command:
    verb: Verb
    what: str = ""

    @property
    def is_secret(self) -> bool:
        """A request to forget names what it forgets, so it must not be kept either."""
        return self.verb.startswith("forget")


def command_in(message: str, words: MemoryWords) -> Command | None:
    if len(message) > MAX_COMMAND_CHARACTERS:
        return None
    message = " ".join(message.replace("’", "'").split())
    if words.commands.never_mind.match(message):
        return None
    if command := _command_in(message, words):
        return command
    # People lead up to forgetting: "That was private. Forget it all."
    for part in reversed(_CLAUSE_END.split(message)[-3:]):
        if (command := _command_in(part, words)) and command.is_secret:
            return command
    return None


def _command_in(message: str, words: MemoryWords) -> Command | None:
    rules = words.commands
    text = without_leading(rules.courtesy_before, message).rstrip(".!? ")
    for found in rules.courtesy_after.finditer(text):
        if found.end() == len(text):
            text = text[: found.start()].rstrip(",. ")
    for verb in get_args(Verb):
        if whole := getattr(rules, verb).fullmatch(text):
            asks_instead = verb.startswith("remember") and message.endswith("?") and message.startswith(text)
            if asks_instead:
                return None
            what = whole.groupdict().get("what") or ""
            return Command(verb, rules.aside.sub("", what).rstrip(",. ") if verb == "forget" else what)
    return None
