"""Making, checking and sharing characters. Only `use` needs the companion."""

import gc
import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option, Typer

from indwell.cli import options
from indwell.cli.terminal import printable
from indwell.errors import BadInput

if TYPE_CHECKING:
    from indwell.packs import Library, Pack
    from indwell.packs.installing import Installer, Outcome

pack = Typer(help="Make, check and share characters.", no_args_is_help=True)
PackId = Annotated[str, Argument(metavar="ID")]
IdOrFolder = Annotated[str, Argument(metavar="ID|FOLDER")]
NewId = Annotated[str | None, Option("--id", help="The id to give it.")]


def _library() -> "Library":
    from indwell.home import Home
    from indwell.packs import Library

    return Library(Home().packs)


def _installer() -> "Installer":
    from indwell.packs.installing import Installer

    return Installer(_library())


def _named(name: str) -> "Pack":
    """A folder with a manifest wins over an installed pack of that name."""
    from indwell.packs import Pack
    from indwell.packs.installing import typed_path

    path = typed_path(name)
    folder = path.parent if path.name.lower() == "pack.toml" and path.is_file() else path
    if folder.is_dir() and ((found := Pack.at(folder.resolve())).contents.find("pack.toml") or folder.name != name):
        return found
    return _library().find(name)


def _active(library: "Library") -> "Pack | None":
    from indwell.home import Home
    from indwell.settings import load_settings

    if (home := Home()).server_url():
        from indwell.cli.client import call

        name = call(None, "GET", "/api/character", ()).json()["id"]
    else:
        name = load_settings(home.config).pack
    try:
        return library.get(name)
    except BadInput:  # One that is broken may go: another stands in for it.
        return None


def _say(headline: str, lines: list[str]) -> None:
    for line in (headline, *(f"  {line}" for line in lines)):
        print(printable(line).replace("\n", " "))


def _report(headline: str, outcome: "Outcome", *, as_json: bool) -> None:
    if as_json:
        return print(json.dumps(vars(outcome), default=str))
    return _say(headline, [*outcome.notes, *(f"Warning: {problem}" for problem in outcome.problems)])


def _report_added(verb: str, outcome: "Outcome", *, as_json: bool) -> None:
    headline = f"{verb} {outcome.id} in {outcome.folder}. Talk to it with `indwell pack use {outcome.id}`."
    _report(headline, outcome, as_json=as_json)


@pack.command("list")
def list_packs(as_json: options.AsJson = False) -> None:
    """Show every character, and why a broken one cannot be used."""
    gc.disable()  # The command is short and makes no cycles, so collecting would only cost time.
    from indwell.packs.index import listed

    packs = listed(_library().user_folder)
    gc.freeze()  # Or the exit would go through all of it once more.
    if as_json:
        return print(json.dumps([each.status() for each in packs]))
    for each in packs:
        warnings = f"{len(each.problems)} to look at: `indwell pack check {each.id}`" if each.problems else ""
        state = warnings if each.valid else f"BROKEN: {each.problems[0]}"
        _say(f"{each.id:20} {each.name:24} {'bundled' if each.bundled else 'yours':7}  {state}".rstrip(), [])
    return None


@pack.command()
def check(name: IdOrFolder, as_json: options.AsJson = False) -> None:
    """Look for faults, in the pictures too. Exits 1 only if the pack cannot be used."""
    from indwell.packs.checking import damaged_files

    found = _named(name)
    problems = found.problems
    problems += [fault for fault in damaged_files(found.contents) if not any(fault in known for known in problems)]
    if as_json:
        print(json.dumps(found.status() | {"problems": problems}))
    else:
        verdict = "cannot be used:" if not found.valid else "works, with warnings:" if problems else "is fine."
        _say(f"{found.name} ({found.id}) {verdict}", problems)
        if found.appearance and (licence := found.appearance.rig.licence):
            _say(f"Its model's licence: {licence}", [])
    raise typer.Exit(not found.valid)


@pack.command()
def new(name: str, pack_id: NewId = None, as_json: options.AsJson = False) -> None:
    """Start a character that already talks."""
    _report_added("Made", _installer().new(name, pack_id), as_json=as_json)


@pack.command()
def export(
    name: IdOrFolder,
    file: Annotated[Path | None, Argument(help="Default: ID.zip in this folder.")] = None,
    out: Annotated[Path | None, Option("--out", "-o", help="The same as FILE.")] = None,
    replace: Annotated[bool, Option("--replace", help="Overwrite the file.")] = False,
    as_json: options.AsJson = False,
) -> None:
    """Write a pack as a zip to send to a friend."""
    import io

    from indwell.packs.archives import write_zip
    from indwell.packs.installing import Outcome, left_out_notes

    (found := _named(name)).usable()
    path = out or file or Path()
    path = path / f"{found.id}.zip" if path.is_dir() else path
    if path.exists() and path.stat().st_size and not replace:
        raise BadInput(f"{path} already exists. Name another file, or add --replace.")
    if not path.parent.is_dir():
        raise BadInput(f"There is no folder {path.parent}. Name a file in a folder that exists.")
    _installer().check_shareable(found)
    notes = left_out_notes(write_zip(found.contents, found.id, archive := io.BytesIO()))
    path.write_bytes(archive.getbuffer())
    if as_json:
        return print(json.dumps({"id": found.id, "file": str(path), "notes": notes, "problems": found.problems}))
    return _report(f"Wrote {path}.", Outcome(found.id, found.folder, notes, found.problems), as_json=False)


@pack.command()
def install(
    source: Annotated[str, Argument(help="A folder, a zip or a git address.")],
    pack_id: NewId = None,
    replace: Annotated[bool, Option("--replace", help="Take the place of a pack of that id, with a backup.")] = False,
    as_json: options.AsJson = False,
) -> None:
    """Install a pack. Only its data is copied: a pack never runs code."""
    _report_added("Installed", _installer().install(source, pack_id=pack_id, replace=replace), as_json=as_json)


@pack.command()
def update(pack_id: PackId, as_json: options.AsJson = False) -> None:
    """Fetch a pack again from where it was installed. The old folder is kept as a backup."""
    installer = _installer()
    outcome = installer.update(installer.library.find(pack_id))
    _report(f"Updated {outcome.id}." if outcome.changed else f"{outcome.id} is up to date.", outcome, as_json=as_json)


@pack.command()
def remove(pack_id: PackId, as_json: options.AsJson = False) -> None:
    """Remove one of your packs. Its folder is kept as a backup."""
    installer = _installer()
    outcome = installer.remove(installer.library.find(pack_id), _active(installer.library))
    _report(f"Removed {outcome.id}.", outcome, as_json=as_json)


@pack.command("import")
def import_card(
    file: Annotated[Path, Argument(help="A character card: PNG, JSON or CHARX.")],
    sprites: Annotated[Path | None, Option(help="A folder of pictures named for emotions.")] = None,
    pack_id: NewId = None,
    language: Annotated[str | None, Option(help="The card's language, such as en. Default: guessed.")] = None,
    as_json: options.AsJson = False,
) -> None:
    """Turn a character card into a pack. It never overwrites one."""
    outcome = _installer().import_file(file, pack_id=pack_id, language=language, sprites=sprites)
    _report_added("Imported", outcome, as_json=as_json)


@pack.command()
def use(pack_id: PackId, as_json: options.AsJson = False) -> None:
    """Switch to a character, from the next turn on."""
    from indwell.cli.client import call

    chosen = _library().get(pack_id)
    call(None, "PUT", "/api/character", (), json={"id": chosen.id})
    return print(json.dumps(chosen.status())) if as_json else _say(f"Now talking to {chosen.name}.", [])


@pack.command()
def schema(as_json: options.AsJson = True) -> None:
    """Print the JSON Schema of pack.toml."""
    from indwell.packs.manifest import json_schema

    print(json.dumps(json_schema(), indent=2))
