"""The file in which a profile keeps whom it knows by sight: names and embeddings, and never a picture."""

import secrets
import threading
import unicodedata
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Literal

import regex
from pydantic import AfterValidator, BaseModel, Field, FiniteFloat, ValidationError

from indwell.documents import Section, Version, explain
from indwell.errors import BadInput, Unavailable
from indwell.home import write_private

FILE_NAME = "household.json"
MAX_NAME_CHARACTERS = 40
MAX_MEMBERS = 50
MAX_EMBEDDINGS = 20
WEEK_S = 7 * 24 * 3600
# A name is spoken and shown to models, so it has none of the signs that tags and markup are made of.
_NAME = regex.compile(r"\p{L}[\p{L}\p{M}\p{N} .'’\u200c\u200d-]*")
_WRITING = threading.Lock()

Kind = Literal["person", "pet"]


def checked_name(text: str) -> str:
    name = " ".join(unicodedata.normalize("NFC", text).split())
    if len(name) > MAX_NAME_CHARACTERS or not _NAME.fullmatch(name):
        rule = f"up to {MAX_NAME_CHARACTERS} letters, digits, spaces, dots, hyphens and apostrophes"
        raise ValueError(f"A name starts with a letter and has {rule}. Choose another.")
    return name


MemberName = Annotated[str, AfterValidator(checked_name)]


class Member(BaseModel, frozen=True):
    id: str = Field(default_factory=lambda: secrets.token_hex(6), pattern=r"^[0-9a-f]{12}$")
    name: MemberName
    kind: Kind
    model: str
    """Which one made the embeddings. Another model's mean nothing."""
    embeddings: tuple[tuple[FiniteFloat, ...], ...] = Field(min_length=1, max_length=MAX_EMBEDDINGS)

    def learning(self, embeddings: tuple[tuple[float, ...], ...]) -> "Member":
        """The newest are kept."""
        kept = tuple(dict.fromkeys(self.embeddings + embeddings))[-MAX_EMBEDDINGS:]
        return self.model_copy(update={"embeddings": kept})


class Manners(Section):
    """When to greet."""

    greet_people: bool = True
    greet_pets: bool = True
    absence_s: float = Field(default=600, ge=1, le=WEEK_S, description="Unseen for this long, someone has been away.")
    cooldown_s: float = Field(default=3600, ge=0, le=WEEK_S, description="The least time between someone's greetings.")
    quiet_s: float = Field(default=15, ge=2, le=3600, description="After this much silence, a conversation is over.")


class Household(BaseModel, frozen=True):
    version: Version = 1
    members: tuple[Member, ...] = ()
    manners: Manners = Manners()
    forgotten: frozenset[str] = frozenset()
    """Ids, so that no backup brings them back."""

    def called(self, name: str) -> Member | None:
        return next((member for member in self.members if _folded(member.name) == _folded(name)), None)

    def get(self, name_or_id: str) -> Member:
        if member := next((each for each in self.members if each.id == name_or_id), None) or self.called(name_or_id):
            return member
        raise BadInput("Nobody of that name is enrolled. `indwell household list` shows who is.", code="not_found")

    def including(self, member: Member) -> "Household":
        if (namesake := self.called(member.name)) and namesake.id != member.id:
            raise BadInput(f"{namesake.name} is enrolled already. Choose another name.", code="conflict")
        if len(members := {each.id: each for each in (*self.members, member)}) > MAX_MEMBERS:
            raise BadInput(f"A household holds up to {MAX_MEMBERS} people and pets. Forget someone first.")
        return self.model_copy(update={"members": tuple(members.values())})

    def forgetting(self, ids: frozenset[str]) -> "Household":
        members = tuple(member for member in self.members if member.id not in ids)
        return self.model_copy(update={"members": members, "forgotten": self.forgotten | ids})

    def merged(self, backup: "Household") -> "Household":
        """Whoever is here stays as they are, unless they were forgotten there."""
        merged = self.forgetting(backup.forgotten)
        for member in backup.forgetting(merged.forgotten).members:
            if not merged.called(member.name) and all(member.id != each.id for each in merged.members):
                merged = merged.including(member)
        return merged.model_copy(update={"manners": backup.manners}) if self.manners == Manners() else merged


def _folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("’", "'").split())


def from_backup(content: bytes) -> Household:
    try:
        return Household.model_validate_json(content)
    except ValidationError as error:
        raise BadInput(f"The backup's {FILE_NAME} is damaged, or from a newer Indwell. Use another backup.") from error


class HouseholdFile:
    def __init__(self, folder: Path) -> None:
        self.path = folder / FILE_NAME
        self._last: tuple[object, Household] = None, Household()

    def read(self) -> Household:
        """Cheap while the file is unchanged."""
        try:
            stat = self.path.stat()
            if (stamp := (stat.st_ino, stat.st_mtime_ns, stat.st_size)) != self._last[0]:
                self._last = stamp, Household.model_validate_json(self.path.read_bytes())
        except FileNotFoundError:
            self._last = None, Household()
        except OSError as error:
            raise Unavailable(f"Cannot read {self.path}: {error.strerror}.") from error
        except ValidationError as error:
            remedy = "Upgrade Indwell if a newer one wrote it. Otherwise delete it, and enrol everyone again."
            raise Unavailable(f"{self.path} cannot be used. {explain(error.errors()[0])} {remedy}") from error
        return self._last[1]

    def change(self, edit: Callable[[Household], Household]) -> Household:
        """Blocking. The new file takes the old one's place, so nothing of what was left out remains."""
        with _WRITING:
            household = edit(self.read())
            try:
                for draft in self.path.parent.glob(f".{FILE_NAME}.*.draft"):  # Left by a crash.
                    draft.unlink()
                write_private(self.path, household.model_dump_json())
            except OSError as error:
                raise Unavailable(f"Cannot write {self.path}: {error.strerror}. Check its drive.") from error
            self._last = None, household
        return household
