"""Whose data lives where. Everything personal is inside one person's folder, which may be on another drive."""

import hmac
import json
import secrets
from pathlib import Path
from typing import Annotated, Any, Literal

import filelock
import regex
import tomlkit
from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, ValidationError

from indwell.documents import Section, Version, explain, read_text, read_toml
from indwell.errors import BadInput, Unavailable
from indwell.home import Home, write_private

SETTINGS_NAME = "profile.toml"
MAX_PROFILE_CHARACTERS = 1500
_ID = regex.compile(r"[a-z0-9][a-z0-9_-]{0,39}")

Mode = Annotated[Literal["companion", "assistant", "guest"], BeforeValidator(lambda mode: str(mode).strip().lower())]
Sentences = Annotated[
    tuple[Annotated[str, Field(max_length=MAX_PROFILE_CHARACTERS // 5)], ...],
    BeforeValidator(lambda value: value.splitlines() if isinstance(value, str) else value),
    AfterValidator(lambda lines: tuple(filter(None, lines))),
]


class Trust(Section):
    forget_in_conversation: bool = True
    """Whether saying "forget..." is enough."""
    memories_to_other_machines: bool = False
    """Whether a language model on another machine is shown memories."""


class Person(Section):
    """What `profile.toml` holds."""

    version: Version = 1
    name: str = Field(default="", max_length=80)
    mode: Mode = "companion"
    preferences: Sentences = ()
    values: Sentences = ()
    routines: Sentences = ()
    trust: Trust = Trust()

    def model_post_init(self, context: Any) -> None:
        if sum(map(len, self.preferences + self.values + self.routines)) > MAX_PROFILE_CHARACTERS:
            raise ValueError(
                f"preferences, values and routines hold at most {MAX_PROFILE_CHARACTERS} characters in all"
            )


class Profile(BaseModel, frozen=True):
    id: str
    folder: Path
    salt: str
    """Part of its token, so that a token ends with its profile."""

    def token(self, owners_token: str) -> str:
        """Opens this profile and no other."""
        proof = hmac.new(owners_token.encode(), f"profile {self.id} {self.salt}".encode(), "sha256")
        return f"{self.id}.{proof.hexdigest()[:40]}"

    def check_present(self) -> None:
        if not (self.folder / SETTINGS_NAME).is_file():
            remedy = f"Connect its drive or, if it has moved, run `indwell profile add {self.id} --folder FOLDER`."
            raise Unavailable(f"The profile '{self.id}' is not at {self.folder}. {remedy}", code="profile_missing")

    def person(self) -> Person:
        self.check_present()
        if not (self.folder / SETTINGS_NAME).stat().st_size:  # Half saved, it must not end guest mode.
            raise BadInput(f"{self.folder / SETTINGS_NAME} is empty. Write version = 1 in it to use the defaults.")
        return read_toml(self.folder / SETTINGS_NAME, Person)

    def update(self, **changes: Any) -> Person:
        """Comments and other keys in the file stay."""
        try:
            person = Person.model_validate(self.person().model_dump() | changes)
        except ValidationError as error:
            raise BadInput(f"The profile is unchanged. {explain(error.errors()[0])}") from error
        document = tomlkit.parse(read_text(self.folder / SETTINGS_NAME))
        spelled = {key.lower(): key for key in document}
        document.update(
            {spelled.get(key, key): value for key, value in person.model_dump(include=set(changes)).items()}
        )
        write_private(self.folder / SETTINGS_NAME, tomlkit.dumps(document))
        return person

    def lock(self) -> filelock.BaseFileLock:
        """Held by the process that has its memory open: two homes could name one folder."""
        self.check_present()
        try:
            (lock := filelock.FileLock(self.folder / "lock", mode=0o600)).acquire(timeout=0.2)
        except filelock.Timeout as error:
            raise Unavailable(f"Another Indwell is using the profile in {self.folder}. Stop it first.") from error
        return lock


class Profiles:
    """A home's list of profiles."""

    DEFAULT = "default"

    def __init__(self, home: Home) -> None:
        self._home = home.folder
        self._list = home.folder / "profiles.json"
        self._lock = filelock.FileLock(home.folder / "profiles.lock", mode=0o600)

    def all(self) -> dict[str, Profile]:
        try:
            stored = json.loads(self._list.read_bytes())
            if stored["version"] > 1:
                raise Unavailable(f"{self._list} was written by a newer Indwell. Upgrade Indwell.")
            listed = stored["profiles"].items()
            return {key: Profile(id=key, folder=self._home / each["folder"], salt=each["salt"]) for key, each in listed}
        except FileNotFoundError:
            return {}
        except (ValueError, KeyError, TypeError) as error:
            raise Unavailable(f"{self._list} is damaged. Delete it, and add each profile again.") from error

    def get(self, profile_id: str) -> Profile:
        """Only the default profile is made by asking for it, and only once."""
        with self._lock:
            if profile := self.all().get(profile_id := profile_id.lower()):
                return profile
            if profile_id == self.DEFAULT:
                return self.add(profile_id)
        raise BadInput(f"There is no profile '{profile_id}'. Add it with `indwell profile add`.", code="no_profile")

    def add(self, profile_id: str, folder: Path | None = None) -> Profile:
        """A folder that already holds a profile is taken as it is, which is also how a profile moves."""
        if not _ID.fullmatch(profile_id := profile_id.lower()):
            raise BadInput("A profile's id has up to 40 letters, digits, dashes and underscores. Choose another.")
        with self._lock:
            profiles, chosen = self.all(), folder is not None
            (self._home / "profiles").mkdir(0o700, exist_ok=True)
            folder = folder.expanduser().resolve() if folder else self._home / "profiles" / profile_id
            holds_one, known = (folder / SETTINGS_NAME).is_file(), profiles.pop(profile_id, None)
            if known and not (chosen and holds_one):
                raise BadInput(f"The profile '{profile_id}' exists. To move it, move its folder and give --folder.")
            for other in profiles.values():
                if folder.resolve().is_relative_to(other.folder.resolve()):
                    raise BadInput(f"{folder} belongs to the profile '{other.id}'. Choose another folder.")
            if not holds_one:
                _create(folder)
            profile = Profile(id=profile_id, folder=folder, salt=known.salt if known else secrets.token_hex(8))
            self._save([*profiles.values(), profile])
        return profile

    def remove(self, profile_id: str) -> Profile:
        """Its folder stays."""
        with self._lock:
            profile = self.get(profile_id)
            self._save([other for other in self.all().values() if other != profile])
        return profile

    def _save(self, profiles: list[Profile]) -> None:
        def stored(folder: Path) -> str:
            """Relative inside the home, so that the home can move."""
            return str(folder.relative_to(self._home) if folder.is_relative_to(self._home) else folder)

        listed = {profile.id: {"folder": stored(profile.folder), "salt": profile.salt} for profile in profiles}
        write_private(self._list, json.dumps({"version": 1, "profiles": listed}, indent=2))


def _create(folder: Path) -> None:
    if not folder.parent.is_dir():
        raise BadInput(f"{folder.parent} does not exist. Connect the drive, or make that folder first.")
    folder.mkdir(exist_ok=True)
    if any(folder.iterdir()):
        raise BadInput(f"{folder} holds other files. Choose a new or an empty folder.")
    folder.chmod(0o700)
    write_private(folder / SETTINGS_NAME, tomlkit.dumps(Person().model_dump()))
