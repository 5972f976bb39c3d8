"""A backup: a zip file that holds a profile's folder, less what can be built again."""

import io
import json
import os
import sqlite3
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from indwell.errors import BadInput
from indwell.home import write_private
from indwell.memory import store
from indwell.memory.library import VAULT_NAME, Library
from indwell.memory.merging import Merged, merge
from indwell.memory.vault import FILES
from indwell.profiles import SETTINGS_NAME, household

VERSION = 1
MAX_UNPACKED_BYTES = 1024**3
MAX_FILES = 100_000
_MANIFEST = "indwell-backup.json"
Files = Mapping[str, bytes]


def write_archive(folder: Path, beside: Iterable[Path] = ()) -> bytes:
    """`beside` are files and folders of the home's. It is safe while the profile is in use."""
    if not (folder / SETTINGS_NAME).is_file():
        raise BadInput(f"{folder} holds no profile. Give the folder that {SETTINGS_NAME} is in.")
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(_MANIFEST, json.dumps({"version": VERSION}))
        # The database first: changes reach the vault first, so the vault is then never the older of the two.
        if (folder / store.FILE_NAME).exists():
            with closing(store.connect(folder / store.FILE_NAME, read_only=True)) as db:
                archive.writestr(f"profile/{store.FILE_NAME}", db.serialize())
        roots = [
            ("profile", folder / SETTINGS_NAME),
            ("profile", folder / VAULT_NAME),
            ("profile", folder / household.FILE_NAME),
            *(("home", each) for each in beside),
        ]
        for part, root in roots:
            for path in [root, *sorted(root.rglob("*"))]:
                inner = path.relative_to(root.parent)
                if path.is_file() and not path.is_symlink() and not any(name[0] == "." for name in inner.parts):
                    archive.writestr(f"{part}/{inner.as_posix()}", path.read_bytes())
    return content.getvalue()


def read_archive(content: bytes) -> tuple[Files, Files]:
    """The profile's files and the home's."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            files = dict(unpacked(archive, archive.infolist()))
        if json.loads(files[_MANIFEST])["version"] > VERSION:
            raise BadInput("A newer Indwell wrote this backup. Upgrade Indwell.")
    except (zipfile.BadZipFile, KeyError, ValueError, TypeError) as error:
        raise BadInput("That file is damaged or not a backup. Make one with `indwell backup`.") from error
    for name in files:
        if ".." in PurePosixPath(name).parts or "//" in name or "\\" in name or (os.name == "nt" and ":" in name):
            raise BadInput("The backup names a file outside its folder, so Indwell did not write it. Use another.")
    profile, home = (
        {name.removeprefix(part): data for name, data in files.items() if name.startswith(part)}
        for part in ("profile/", "home/")
    )
    return profile, home


def unpacked(archive: zipfile.ZipFile, entries: Sequence[zipfile.ZipInfo]) -> Iterator[tuple[str, bytes]]:
    if len(entries) > MAX_FILES or sum(entry.file_size for entry in entries) > MAX_UNPACKED_BYTES:
        raise BadInput(f"The zip file unpacks to more than {MAX_UNPACKED_BYTES // 1024**3} GiB or {MAX_FILES:,} files.")
    try:
        yield from ((entry.filename, archive.read(entry)) for entry in entries if not entry.is_dir())
    except (zlib.error, EOFError, RuntimeError) as error:  # The last is for a password, or an unknown compression.
        raise zipfile.BadZipFile from error


def restore(library: Library, files: Files) -> Merged:
    """Add what a backup holds. Nothing here is lost, unless it was forgotten there."""
    library.store.check_writable()
    known_there = household.from_backup(files[household.FILE_NAME]) if household.FILE_NAME in files else None
    vault = {name.partition("/")[2]: data for name, data in files.items() if name.startswith(f"{VAULT_NAME}/")}
    # Inside the profile, which may be the only encrypted place.
    with TemporaryDirectory(prefix=".restoring-", dir=library.folder) as scratch, _blaming_the_backup():
        add_missing(Path(scratch), {store.FILE_NAME: files.get(store.FILE_NAME, b"")})
        add_missing(Path(scratch, VAULT_NAME), vault)
        with closing(Library(Path(scratch), library.lexicon.code, None)) as theirs:
            if theirs.store.read_only:
                raise BadInput("A newer Indwell wrote this backup. Upgrade Indwell.")
            theirs.sync_vault()
            records, forgotten = theirs.store.find("TRUE ORDER BY row"), theirs.store.forgotten()
            conversations = theirs.store.query("SELECT character, id, story FROM conversations")
    if known_there:
        household.HouseholdFile(library.folder).change(lambda known_here: known_here.merged(known_there))
    dead = library.store.forgotten([record.key for record in records])
    rewritten = {record.file for record in records if record.key in dead} | set(FILES.values())
    add_missing(library.vault.folder, {name: data for name, data in vault.items() if name not in rewritten})
    library.sync_vault()
    merged = merge(library, records, forgotten)
    for character, conversation, story in conversations:
        current, _ = library.store.conversation_of(character) or ("", False)
        if not current or not library.store.find("conversation = ? LIMIT 1", current):
            library.store.begin_conversation(character, conversation, story=story)
    return merged


@contextmanager
def _blaming_the_backup() -> Iterator[None]:
    """Or the owner would be told to move their own, sound database away."""
    try:
        yield
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise BadInput(f"The backup's {store.FILE_NAME} is damaged. Use another backup.") from error
        raise


def add_missing(folder: Path, files: Files) -> None:
    for name, data in files.items():
        if not (path := folder / name).exists():
            path.parent.mkdir(0o700, parents=True, exist_ok=True)
            write_private(path, data)
