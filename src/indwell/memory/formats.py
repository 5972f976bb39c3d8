"""Reading the files that people import, and writing the one that they export."""

import io
import json
import re
import textwrap
import zipfile
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import PurePosixPath
from typing import Annotated, Any

from dateutil import parser as dates
from pydantic import BaseModel, BeforeValidator, ConfigDict, TypeAdapter, ValidationError
from pydantic_core import from_json

from indwell.documents import Section, explain
from indwell.errors import BadInput
from indwell.memory.archive import unpacked
from indwell.memory.lexicon import sentences
from indwell.memory.records import MAX_TEXT_CHARACTERS, YEARS, Author, Record, checked_text, key_of

EXPORT_VERSION = 1
TEXT_SUFFIXES = (".txt", ".text", ".md", ".markdown")
JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
MAX_RECORDS = 1_000_000
MAX_RECORDING_S = 3600
PASSAGE_CHARACTERS = 500
"""About as much as the embedder reads."""
WRAPPED_FROM_CHARACTERS = 55
_FRONT_MATTER = re.compile(r"\A---[ \t]*\n(?:[\w-]+:.*\n|[ \t].*\n|\n)*---[ \t]*\n")
_MARKER = re.compile(r"\s*(?:#+|[-*+]|\d+[.)])\s+")
_RECORD = TypeAdapter(Record)


def _moment(value: Any) -> datetime | None:
    if value is None or not (text := str(value).strip()):
        return None
    try:
        if re.fullmatch(r"\d{9,13}(\.\d*)?", text):
            return datetime.fromtimestamp(float(text) / (1000 if float(text) > 1e11 else 1), UTC)
        with suppress(ValueError):  # Fifty times faster, for the usual spelling.
            if (moment := datetime.fromisoformat(text)).year in YEARS:
                return moment
        # What the text leaves open comes out differently between these.
        readings = {
            dates.parse(text[:80], default=default, dayfirst=day_first and not text[:4].isdigit())
            for default, day_first in ((datetime(2000, 1, 1), "." in text[:3]), (datetime(2004, 3, 1), True))
        }
    except (ValueError, OverflowError, OSError):
        readings = set()
    if len(readings) != 1 or min(readings).year not in YEARS:
        problem = "is ambiguous or incomplete" if len(readings) > 1 else "is not a date"
        raise ValueError(f"'{text[:40]}' {problem}; write it like 2024-03-31T18:00")
    return readings.pop()


def _label(value: Any) -> Any:
    return "" if value is None else str(value) if type(value) in (int, float) else value


class _Line(Section):
    model_config = ConfigDict(extra="ignore")

    text: Annotated[str, BeforeValidator(lambda value: value if value is None else _label(value))]
    id: Annotated[str, BeforeValidator(_label)] = ""
    speaker: Annotated[str, BeforeValidator(_label)] = ""
    conversation: Annotated[str, BeforeValidator(_label)] = ""
    time: Annotated[datetime | None, BeforeValidator(_moment)] = None


class _ChatGptContent(BaseModel):
    parts: list[Any] | None = None


class _ChatGptMessage(BaseModel):
    id: str
    author: dict[str, Any]
    content: _ChatGptContent
    create_time: Annotated[datetime | None, BeforeValidator(lambda value: _moment(value or None))] = None
    recipient: str | None = "all"
    metadata: dict[str, Any] | None = None


class _ChatGptNode(BaseModel):
    parent: str | None = None
    message: _ChatGptMessage | None = None


class _ChatGptConversation(BaseModel):
    mapping: dict[str, _ChatGptNode]
    current_node: str | None = None


def read_records(name: str, content: bytes, user_name: str = "") -> list[Record]:
    """All of them, or an error that names the place. The same content always gets the same keys."""
    suffix = PurePosixPath(name).suffix.lower()
    if suffix == ".zip":
        return [record for inner, data in _conversation_files(name, content) for record in read_records(inner, data)]
    if suffix not in TEXT_SUFFIXES + JSON_SUFFIXES:
        known = ".txt, .md, .jsonl, a ChatGPT export (.zip or .json), .wav, .flac, .ogg and .mp3"
        raise BadInput(f"{name} is not a kind of file that Indwell imports. It reads {known}.")
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise BadInput(f"{name}, line {line}: this is not UTF-8 text. Save the file as UTF-8.") from error
    if "\0" in text:
        raise BadInput(f"{name} is not UTF-8 text. Save it as UTF-8.")
    text = io.StringIO(text, newline=None).read()
    if text.count("\n") > 4 * MAX_RECORDS:
        raise BadInput(f"{name} has more than {4 * MAX_RECORDS:,} lines. Split it.")
    if suffix in TEXT_SUFFIXES:
        return [Record("note", each, key_of("note", each), conversation=name) for each in passages(text)]
    return list(_from_json(name, text, user_name))


def export_line(record: Record) -> str:
    fields = _RECORD.dump_python(record, mode="json", exclude={"file"})
    return json.dumps(
        {"indwell": EXPORT_VERSION} | {key: value for key, value in fields.items() if value}, ensure_ascii=False
    )


def passages(text: str) -> Iterator[str]:
    """Each paragraph, heading, list item or short line; long ones in pieces of whole sentences."""
    lines: list[str] = []
    for line in [*_FRONT_MATTER.sub("", text).split("\n"), ""]:
        wrapped = lines and len(lines[-1]) >= WRAPPED_FROM_CHARACTERS and lines[-1][-1] not in ".!?"
        if not wrapped or not line.strip() or _MARKER.match(line):
            yield from _pieces(" ".join(lines))
            lines = []
        if any(map(str.isalnum, line)):
            lines.append(line[marker.end() if (marker := _MARKER.match(line)) else 0 :].strip())


def _pieces(paragraph: str) -> Iterator[str]:
    piece = ""
    for sentence in sentences(paragraph):
        for part in textwrap.wrap(sentence, PASSAGE_CHARACTERS) if len(sentence) > PASSAGE_CHARACTERS else [sentence]:
            if piece and len(piece) + len(part) > PASSAGE_CHARACTERS:
                yield piece
                piece = ""
            piece = f"{piece} {part}".strip()
    if piece:
        yield piece


def _conversation_files(name: str, content: bytes) -> list[tuple[str, bytes]]:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            wanted = [
                each for each in archive.infolist() if re.search(r"(^|/)conversations[-\d]*\.json$", each.filename)
            ]
            files = [(f"{name}: {inner}", data) for inner, data in unpacked(archive, wanted)]
    except zipfile.BadZipFile as error:
        raise BadInput(f"{name} is damaged or not a zip file. Download it again.") from error
    if not files:
        raise BadInput(f"{name} holds no conversations.json. If it is a backup, use `indwell restore`.")
    return files


def _from_json(name: str, text: str, user_name: str) -> Iterator[Record]:
    repeats = Counter[str]()
    for place, value in _json_values(name, text):
        try:
            if not isinstance(value, dict):
                raise BadInput('each entry must be an object like {"text": "..."}.')
            if "mapping" in value and "text" not in value:
                yield from _from_chatgpt(_ChatGptConversation.model_validate(value))
            elif "indwell" in value:
                yield _from_export(value)
            else:
                for record in _from_line(_Line.model_validate(value), user_name):
                    # "Yes" may well be said twice in a minute.
                    repeats[record.key] += 1
                    yield replace(record, key=key_of(record.key, repeats[record.key]))
        except (ValidationError, BadInput) as error:
            problem = explain(error.errors()[0]) if isinstance(error, ValidationError) else error
            raise BadInput(f"{name}, {place}: {problem} Nothing was imported.") from error


def _json_values(name: str, text: str) -> Iterator[tuple[str, Any]]:
    whole = text.lstrip().startswith("[") and name.lower().endswith(".json")
    for number, line in enumerate([text] if whole else text.split("\n"), 1):
        try:
            value = from_json(line) if line.strip() else []
        except ValueError as error:
            problem, _, place = str(error).partition(" at line ")
            where = place.split()[0] if whole and place else number
            raise BadInput(f"{name}, line {where}: this is not JSON ({problem}). Nothing was imported.") from error
        if whole or not line.strip():
            yield from ((f"entry {index}", entry) for index, entry in enumerate(value, 1))
        else:
            yield f"line {number}", value


def _from_line(line: _Line, user_name: str) -> Iterator[Record]:
    speaker = line.speaker.casefold()
    role: Author = "assistant" if speaker == "assistant" else ""
    role = "user" if speaker and speaker in ("user", "me", user_name.casefold()) else role
    for text in _within_limit(line.text):
        key = key_of(line.conversation, line.id, line.speaker, line.time, text)
        yield Record(
            "turn" if speaker else "note", text, key, line.id, line.speaker, role, line.time, line.conversation
        )


def _from_export(value: dict[str, Any]) -> Record:
    if value["indwell"] != EXPORT_VERSION:
        raise BadInput("a newer Indwell wrote this. Upgrade Indwell.")
    record = _RECORD.validate_python(value | {"file": ""})
    stamps_fit = all(0 <= stamp < 1e10 for stamp in (record.made_at, record.edited_at))
    if not stamps_fit or (record.time and record.time.year not in YEARS):
        raise BadInput("a time is out of range. Export the memories again.")
    return replace(record, text=checked_text(record.text))


def _from_chatgpt(conversation: _ChatGptConversation) -> Iterator[Record]:
    """The branch that was last on screen."""
    nodes, branch = dict(conversation.mapping), []
    name = conversation.current_node or next(reversed(nodes), None)
    while name in nodes:
        branch.append(node := nodes.pop(name))
        name = node.parent
    messages = [node.message for node in reversed(branch) if node.message]
    for message in messages:
        role, parts = message.author.get("role"), message.content.parts or []
        hidden = (message.metadata or {}).get("is_visually_hidden_from_conversation") or message.recipient not in (
            "all",
            None,
        )
        said = [part.get("text") if isinstance(part, dict) else part for part in parts]
        text = "\n".join(part for part in said if isinstance(part, str))
        if role in ("user", "assistant") and text.strip() and not hidden:
            for index, piece in enumerate(_within_limit(text)):
                key = key_of("chatgpt", message.id, index, piece)
                yield Record(
                    "turn", piece, key, message.id, role, role, message.create_time, f"chatgpt-{messages[0].id}"
                )


def _within_limit(text: str) -> list[str]:
    return [checked_text(text)] if len(text) <= MAX_TEXT_CHARACTERS else list(map(checked_text, passages(text)))
