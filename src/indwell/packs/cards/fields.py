"""Reading a card's JSON leniently: whatever shape a value has, it comes out as the type that belongs there."""

import re
import unicodedata
from dataclasses import dataclass, field
from typing import Any

from indwell.errors import BadInput

MAX_TEXT_CHARACTERS = 1_000_000
MAX_LIST_ITEMS = 5000

_LINE_END = re.compile(r"\r+\n?|[\x85\u2028\u2029]")
_ODD_SPACE = re.compile(r"[\xa0\u2007\u202f]")
_INVISIBLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\ufeff\ud800-\udfff]")
_TRUE, _FALSE = ("true", "yes", "on", "1", "1.0"), ("false", "no", "off", "0", "0.0")


@dataclass
class Reading:
    """What all the tables of one card share."""

    repairs: list[str] = field(default_factory=list)
    characters: int = 0


class Fields:
    """A JSON object. Keys match in any letter case and spelling; the first of several names that is set wins."""

    def __init__(self, table: Any, reading: Reading) -> None:
        pairs = table.items() if isinstance(table, dict) else ()
        self._values = {_plain(key): value for key, value in pairs if value not in (None, "", [], {})}
        self._reading = reading

    def raw(self, *names: str) -> Any:
        return next((self._values[key] for key in map(_plain, names) if key in self._values), None)

    def table(self, *names: str) -> "Fields":
        value = self.raw(*names)
        return Fields(value[0] if isinstance(value, list) else value, self._reading)

    def tables(self, *names: str) -> list["Fields"]:
        value = self.raw(*names)
        if isinstance(value, dict):
            self._repaired(f"{names[0]} was an object and not a list")
            value = list(value.values()) if all(isinstance(item, dict) for item in value.values()) else [value]
        items = _bounded(value, names[0]) if isinstance(value, list) else []
        return [Fields(item, self._reading) for item in items if isinstance(item, dict)]

    def text(self, *names: str, separator: str = "\n") -> str:
        value = self.raw(*names)
        if value is not None and not isinstance(value, str):
            self._repaired(f"{names[0]} was not text")
        return separator.join(self._texts(value, names[0]))

    def line(self, *names: str) -> str:
        return " ".join(self.text(*names).split())

    def texts(self, *names: str) -> list[str]:
        value = self.raw(*names)
        if value is not None and not isinstance(value, list):
            self._repaired(f"{names[0]} was not a list")
        return self._texts(list(value.values()) if isinstance(value, dict) else value, names[0])

    def flag(self, *names: str, default: bool = False) -> bool:
        word = self._word(*names)
        return word in _TRUE or (default and word not in _FALSE)

    def number(self, *names: str) -> int | None:
        found = re.fullmatch(r"([-+]?[0-9]{1,9})(?:\.[0-9]*)?", self._word(*names))
        return int(found[1]) if found else None

    def _word(self, *names: str) -> str:
        value = self.raw(*names)
        return "" if isinstance(value, list | dict) else str(value).strip().lower()

    def _texts(self, value: Any, name: str, depth: int = 0) -> list[str]:
        if depth > 8:
            raise BadInput(f"The card's {name} is nested too deeply. Make it plain text.")
        if isinstance(value, list):
            return [text for item in _bounded(value, name) for text in self._texts(item, name, depth + 1)]
        if isinstance(value, dict):
            parts = {key: self._texts(item, name, depth + 1) for key, item in _bounded(list(value.items()), name)}
            return [f"{self._clean(key)}: {', '.join(texts)}" for key, texts in parts.items() if texts]
        text = "" if value is None or isinstance(value, bool) else self._clean(str(value))
        return [text] if text else []

    def _clean(self, text: str) -> str:
        self._reading.characters += len(text)
        if self._reading.characters > MAX_TEXT_CHARACTERS:
            raise BadInput(f"The card holds more than {MAX_TEXT_CHARACTERS:,} characters of text. Shorten it.")
        text = _LINE_END.sub("\n", text)
        visible = _ODD_SPACE.sub(" ", _INVISIBLE.sub("", text))
        if visible != text:
            self._repaired("it had non-breaking spaces or broken characters")
        return "\n".join(line.rstrip() for line in unicodedata.normalize("NFC", visible).split("\n")).strip()

    def _repaired(self, what: str) -> None:
        self._reading.repairs.append(what)


def _plain(key: str) -> str:
    return re.sub(r"[\W_]", "", key.lower())


def _bounded(items: list[Any], name: str) -> list[Any]:
    if len(items) > MAX_LIST_ITEMS:
        raise BadInput(f"The card's {name} has more than {MAX_LIST_ITEMS:,} items. Remove some.")
    return items
