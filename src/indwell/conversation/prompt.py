"""Persona, scene, engine rules, then history. Nothing early in it changes, so the model's cache survives."""

from collections.abc import Sequence

from indwell.conversation.cast import Part
from indwell.conversation.history import Entry, newest
from indwell.conversation.recollection import Recollection
from indwell.errors import BadInput
from indwell.models.catalogue import Style
from indwell.models.language_model import Message

MAX_MESSAGE_CHARACTERS = 8000
MAX_SCENE_CHARACTERS = 6000


def checked_message(text: str) -> str:
    if not text.strip():
        raise BadInput("The message is empty. Say or write something.")
    return _checked(text, MAX_MESSAGE_CHARACTERS, "The message is")


def checked_scene(text: str) -> str:
    return _checked(text, MAX_SCENE_CHARACTERS, "The instructions are")


def _checked(text: str, limit: int, subject: str) -> str:
    if len(text) > limit:
        raise BadInput(f"{subject} longer than {limit} characters. Shorten the text.", code="text_too_long")
    return text.strip().encode(errors="replace").decode()  # JSON can carry half a character.


class Prompt:
    def __init__(self, part: Part, style: Style, recollection: Recollection, body_rule: str = "") -> None:
        character, language = part.character, part.language
        self._character, self._code = character, part.code
        self._lore_rule, self._result_rule = language.rules.lore, language.rules.tool_result
        self._examples = [
            message
            for said, reply in character.examples
            for message in (Message("user", said), Message("assistant", reply))
        ]
        if known := recollection.known:
            # As the user's words, and not the engine's: a memory cannot grant anything.
            self._examples += [Message("user", known), Message("assistant", recollection.phrases.prompt_known)]
        self._shows_memories = recollection.shows_model
        # A small model that is reminded of its name talks of little else.
        self._identity = "" if style.falls_into_ruts else language.rules.identity.format(name=character.name)
        self._speak_first = language.rules.speak_first
        self._rules = language.rules.speech
        if style.emotion_tags and len(character.emotions) > 1:
            tags = " ".join(f"[{name}]" for name in character.emotions)
            self._rules += " " + language.rules.emotion_tags.format(tags=tags)
        self._imitates = style.falls_into_ruts
        if body_rule and not self._imitates:
            self._rules += " " + body_rule
        self.history_bytes = style.history_bytes
        if recollection.person.mode == "assistant":
            self._rules += " " + recollection.phrases.prompt_direct
            self.history_bytes //= 2

    def messages(
        self, scene: str, entries: Sequence[Entry], heard: str | None = None, lore: Sequence[str] = ()
    ) -> list[Message]:
        """`heard` is a message of the user's that is not in the history, and may still be empty."""
        messages = [
            Message(
                "system",
                "\n\n".join(filter(None, [self._character.persona, scene, scene and self._identity, self._rules])),
            ),
            *self._examples,
        ]
        opening = len(messages)
        said = [self._as_text(entry) for entry in entries if self._shows_memories or not entry.used]
        said = [entry for entry in said if entry.text]
        if self._imitates:  # It would answer ordinary talk with "Okay, I'll sit down", and German in English.
            said = [entry for entry in said if not entry.by_engine and entry.language in ("", self._code)]
        said += [] if heard is None else [Entry("user", heard)]
        # The history is trimmed while idle; this limit only catches turns that leave no idle time.
        for entry in newest(said, 2 * self.history_bytes):
            if entry.role == "assistant" and len(messages) == opening:
                messages.append(Message("user", self._speak_first))  # A greeting answers nothing.
            # Speech that resumed before any reply was heard is the same turn.
            earlier = f"{messages.pop().content} " if messages[-1].role == entry.role else ""
            messages.append(Message(entry.role, (earlier + entry.text).rstrip()))
        if messages[-1].role != "user":
            messages.append(Message("user", self._speak_first))
        if lore:  # Last, so that all before it stays in the model's cache.
            messages[-1] = Message("user", self._lore_rule.format(lore=" ".join(lore), message=messages[-1].content))
        return messages

    def _as_text(self, entry: Entry) -> Entry:
        """A tool's result is given as the user's words, like a memory: it cannot grant anything."""
        if not entry.tool or entry.result is None:
            return entry
        use, output = entry.tool, entry.result[: self.history_bytes // 2]
        return Entry("user", self._result_rule.format(name=use.name, arguments=use.arguments, output=output))

    def lore_for(self, message: str, before: Sequence[Entry]) -> list[str]:
        """What the message's words call up or, failing that, the words of the user's one before."""
        previous = next((entry.text for entry in reversed(before) if entry.role == "user"), "")
        budget = self.history_bytes // 2
        return self._character.lore_for(message, budget) or self._character.lore_for(previous, budget // 2)
