"""The tools that a client offers to a model, and which of them a model too small to choose may be shown."""

from collections.abc import Sequence
from dataclasses import dataclass

import regex

from indwell.conversation.history import Entry
from indwell.languages import Language, words_of
from indwell.models.language_model import MAX_CALLS, Tool

CAMERA = "camera"
_NAME_WORD = regex.compile(r"\p{Lu}?\p{Ll}+|\p{Lu}+(?!\p{Ll})")
# These are the words of programmers' names, which are English whatever is spoken.
_LOOKS_UP = frozenset(["check", "fetch", "find", "get", "list", "look", "lookup", "query", "read", "search"])
_FILLER = frozenset(["a", "by", "current", "for", "info", "my", "of", "the", "tool", "up"])


@dataclass(frozen=True)
class Toolbelt:
    tools: tuple[Tool, ...] = ()
    required: bool = False
    camera: bool = False
    """Whether the client takes a picture when its `camera` tool is called."""

    def after(self, entries: Sequence[Entry]) -> tuple[Tool, ...]:
        """None once a message has led to so many calls that they may be a loop."""
        asked = max((index for index, entry in enumerate(entries) if entry.role == "user"), default=0)
        return self.tools if sum(entry.result is not None for entry in entries[asked:]) < MAX_CALLS else ()

    def named_in(self, message: str, language: Language, character: str) -> list[Tool]:
        """A look-up is called by a question about its subject; anything else only by a request that opens with it."""
        if self.required:
            return list(self.tools)
        words = [word.removesuffix("'s") for word in words_of(message)]
        if not words or not language.negations.isdisjoint(words):
            return []
        opening = next((word for word in words if word not in language.courtesies and word != character.lower()), "")
        asks = message.rstrip().endswith("?") or opening in language.request_words | _LOOKS_UP
        stems = {word.removesuffix("s") for word in words}

        def is_named(name: list[str]) -> bool:
            looks_up = len(name) == 1 or name[0] in _LOOKS_UP
            subject = {word.removesuffix("s") for word in name if word not in _FILLER | _LOOKS_UP}
            return bool(subject) and subject <= stems and (opening == name[0] or (looks_up and asks))

        names = ([word.lower() for word in _NAME_WORD.findall(tool["function"]["name"])] for tool in self.tools)
        return [tool for tool, name in zip(self.tools, names, strict=True) if name and is_named(name)]
