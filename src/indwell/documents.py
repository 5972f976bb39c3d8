"""Reading the files that people write by hand, and explaining what is wrong with any document."""

import difflib
import re
import tomllib
import unicodedata
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints, ValidationError, model_validator

from indwell.errors import BadInput

MAX_FILE_BYTES = 256 * 1024

Name = Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True, min_length=1)]
Version = Annotated[int, Field(ge=1, le=1)]
Words = Annotated[tuple[str, ...], BeforeValidator(lambda value: value.split(",") if isinstance(value, str) else value)]


class Section(BaseModel):
    """A TOML table. Keys match in any letter case, with dashes or underscores; unknown ones are refused."""

    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True)

    @model_validator(mode="before")
    @classmethod
    def _match_keys(cls, table: Any) -> Any:
        if not isinstance(table, dict):
            return table
        matched = {key.lower().replace("-", "_"): value for key, value in table.items()}
        if len(matched) < len(table):
            raise ValueError("a key is given twice in different spellings; keep one")
        if cls.model_config["extra"] == "forbid":
            for key in matched.keys() - cls.model_fields.keys():
                close = difflib.get_close_matches(key, cls.model_fields, n=1)
                hint = f"did you mean '{close[0]}'?" if close else f"the keys are {', '.join(cls.model_fields)}"
                raise ValueError(f"unknown key '{key}'; {hint}")
        return matched


Document = TypeVar("Document", bound=BaseModel)


def fits_header(secret: str) -> bool:
    """Whether HTTP can carry it as a bearer token."""
    return secret.isascii() and secret.isprintable() and secret == secret.strip()


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise BadInput(f"{path} is larger than {MAX_FILE_BYTES // 1024} KiB. Shorten it.")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise BadInput(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}.") from error


def read_toml(path: Path, shape: type[Document]) -> Document:
    text = read_text(path)
    try:
        return shape.model_validate(tomllib.loads(text))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise BadInput(f"{path} is not valid TOML: {error}.{culprit(text, str(error))}") from error
    except ValidationError as error:
        raise BadInput(f"{path}: {explain(error.errors()[0])}") from error


def culprit(text: str, message: str) -> str:
    """Names the character at fault: a curly quote or a no-break space looks right. The line itself may hold a key."""
    if not (place := re.search(r"line (\d+), column (\d+)", message)):
        return ""
    character = text.split("\n")[int(place[1]) - 1][int(place[2]) - 1 :][:1]
    if character.isalpha():
        return ' Text needs "quotes" around it.' if message.startswith("Invalid value") else ""
    name = character and unicodedata.name(character, "")
    return f" The character there is: {name.lower()}." if name else ""


def explain(problem: Any) -> str:
    """One of pydantic's error records as a sentence, without the offending value."""
    place = ".".join(str(part) for part in problem["loc"])
    message = str(problem["msg"]).removeprefix("Value error, ")
    return (f"{place}: " if place else "") + message + ("" if message.endswith(("?", ".")) else ".")
