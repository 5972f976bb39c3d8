"""`indwell memory`, `indwell task`, `indwell backup` and `indwell restore`."""

import json
import sys
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any
from urllib.parse import quote

from typer import Argument, Option, Typer

from indwell.cli import options
from indwell.cli.terminal import printable, run
from indwell.errors import BadInput, IndwellError

if TYPE_CHECKING:
    import httpx

    from indwell.app.companion import Role

memory = Typer(help="Search and change what is remembered.", no_args_is_help=True)
task = Typer(help="Keep a list of things to do.", no_args_is_help=True)
MAX_FILE_BYTES = 1024**3
_EMBEDDER: tuple["Role", ...] = ("memory",)
Words = Annotated[list[str], Argument(metavar="TEXT")]


def _call(
    profile: str | None, method: str, path: str, roles: Collection["Role"] = _EMBEDDER, **request: Any
) -> "httpx.Response":
    from indwell.cli.client import call

    return call(profile, method, path, roles, **request)


def _text(words: list[str]) -> str:
    return printable(" ".join(words))


def _show(answer: Any, *, as_json: bool, none: str = "") -> None:
    if as_json:
        return print(json.dumps(answer))
    for each in answer if isinstance(answer, list) else [answer]:
        who = f"{each['speaker']}: " if each["kind"] == "turn" else ""
        day, text = (each["time"] or "")[:10], " ".join(each["text"].split())
        print(printable(f"{each['key']}  {day:10}  {each['kind']:8}  {who}{text}"))
    return None if answer else print(none, file=sys.stderr)


@memory.command("add")
def add(
    text: Words,
    pin: Annotated[bool, Option("--pin", help="It always applies, and wins any conflict.")] = False,
    profile: options.Profile = None,
    as_json: options.AsJson = False,
) -> None:
    """Remember a fact."""
    _show(_call(profile, "POST", "/api/memory", json={"text": _text(text), "pinned": pin}).json(), as_json=as_json)


@memory.command()
def search(
    text: Words,
    k: Annotated[int, Option("-k", "--k", "--limit", help="How many to show.")] = 10,
    profile: options.Profile = None,
    as_json: options.AsJson = False,
) -> None:
    """Show the memories that best match."""
    found = _call(profile, "GET", "/api/memory/search", params={"q": _text(text), "k": k}).json()
    _show(found, as_json=as_json, none="Nothing is remembered yet.")


@memory.command()
def forget(
    text: Annotated[list[str] | None, Argument(metavar="ID_OR_TEXT")] = None,
    yes: Annotated[bool, Option("--yes", "-y", help="However many memories match.")] = False,
    everything: Annotated[bool, Option("--everything", help="All memories; needs --yes.")] = False,
    profile: options.Profile = None,
    as_json: options.AsJson = False,
) -> None:
    """Remove a memory for good, with all that repeats it."""
    if everything and not yes:
        raise BadInput("This cannot be undone. Add --yes to forget everything.")
    request = {"text": _text(text or []), "everything": everything} | ({"at_most": sys.maxsize} if yes else {})
    answer = _call(profile, "POST", "/api/memory/forget", json=request).json()
    if answer["matches"]:
        _show(answer["matches"], as_json=as_json)
        raise BadInput("That matches many memories, so none was forgotten. Give an id, or add --yes.")
    if not (answer["forgotten"] or everything):
        raise BadInput("No memory matches that. Find its id with `indwell memory search`.")
    print(json.dumps({"forgotten": answer["forgotten"]}) if as_json else f"Forgotten: {answer['forgotten']}.")


@memory.command("import")
def import_files(
    paths: Annotated[
        list[Path], Argument(help="Text, Markdown, JSON Lines, ChatGPT exports, recordings, or folders of them.")
    ],
    profile: options.Profile = None,
    as_json: options.AsJson = False,
) -> None:
    """Remember what files hold. Importing a file again adds nothing."""
    from indwell import audio
    from indwell.cli.client import connect
    from indwell.memory import formats

    def within(folder: Path) -> list[Path]:
        known = (*formats.TEXT_SUFFIXES, ".jsonl", *audio.SUFFIXES)
        visible = (path for path in folder.rglob("*") if all(part[0] != "." for part in path.relative_to(folder).parts))
        return sorted(
            path for path in visible if path.suffix.lower() in known and path.is_file() and path.stat().st_size
        )

    if not (files := [file for path in paths for file in (within(path) if path.is_dir() else [path])]):
        raise BadInput("That folder holds no file that Indwell imports. Check the path.")
    recordings = [file for file in files if file.suffix.lower() in audio.SUFFIXES]
    # A fault in the last file must not leave the first ones imported.
    for file in files if len(files) > 1 or not files[0].is_file() else ():
        content = _read(file)
        if file not in recordings:
            formats.read_records(str(file), content)
            continue
        try:
            audio.decode(content, formats.MAX_RECORDING_S)
        except BadInput as error:
            raise BadInput(f"{file}: {error} Nothing was imported.") from error

    async def upload() -> dict[str, int]:
        async with connect(["memory", "hearing"] if recordings else ["memory"], profile) as client:
            results = [await _upload(client, file, alone=len(files) == 1) for file in files]
        return {key: sum(result.get(key, 0) for result in results) for key in ("added", "known", "forgotten")}

    _report(run(upload()), as_json=as_json)


async def _upload(client: "httpx.AsyncClient", file: Path, *, alone: bool) -> dict[str, int]:
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    name, step = printable(file.name), dict[str, Any]()
    with Progress(console=Console(stderr=True), transient=True) as bars:
        bar = bars.add_task(escape(name), total=None)
        request = {"params": {"name": name, "progress": True}, "content": _read(file)}
        async with client.stream("POST", "/api/memory/import", **request) as response:  # type: ignore[arg-type]
            async for line in response.aiter_lines():
                if "stage" in (step := json.loads(line)):
                    bars.update(
                        bar, description=f"{escape(name)}: {step['stage']}", completed=step["done"], total=step["total"]
                    )
    if "error" in step and (alone or step["error"]["code"] != "empty_import"):
        raise IndwellError(step["error"]["message"])
    return step


@memory.command()
def export(
    file: Annotated[Path | None, Argument(help="Standard output, unless given.")] = None,
    profile: options.Profile = None,
    as_json: Annotated[bool, Option("--json", help="It is JSON Lines in any case.")] = False,
) -> None:
    """Write everything as JSON Lines."""
    content = _call(profile, "GET", "/api/memory/export", ()).content
    _write(file, content) if file else sys.stdout.buffer.write(content)


def backup(
    file: Annotated[Path | None, Argument(help="[default: a dated zip file in this folder]")] = None,
    profile: options.Profile = None,
    as_json: options.AsJson = False,
) -> None:
    """Save a profile, the settings and your packs in one zip file."""
    from datetime import datetime

    if not file or file.is_dir():
        file = (file or Path()) / f"indwell-backup-{datetime.now():%Y%m%d-%H%M%S}.zip"
    _write(file, _call(profile, "GET", "/api/backup", ()).content)
    print(json.dumps({"file": str(file)}) if as_json else file)


@memory.command("merge")
def restore(
    source: Annotated[Path, Argument(help="A backup, or a profile's folder.")],
    profile: options.Profile = None,
    as_json: options.AsJson = False,
) -> None:
    """Add what a backup or another machine's profile holds. What was forgotten stays forgotten."""
    from indwell.memory.archive import write_archive

    content = write_archive(source) if source.is_dir() else _read(source)
    _report(_call(profile, "POST", "/api/restore", content=content).json(), as_json=as_json)


@task.command("add")
def add_task(text: Words, profile: options.Profile = None, as_json: options.AsJson = False) -> None:
    """Put something on the list."""
    _show(_call(profile, "POST", "/api/tasks", json={"text": _text(text)}).json(), as_json=as_json)


@task.command("list")
def list_tasks(
    done_too: Annotated[bool, Option("--all", help="Finished ones too.")] = False,
    profile: options.Profile = None,
    as_json: options.AsJson = False,
) -> None:
    """Show the list."""
    tasks = _call(profile, "GET", "/api/tasks", params={"done_too": done_too}).json()
    _show(tasks, as_json=as_json, none="The list is empty.")


@task.command("done")
def complete_task(text: Words, profile: options.Profile = None, as_json: options.AsJson = False) -> None:
    """Tick off a task, by its id or its words."""
    path = f"/api/tasks/{quote(_text(text), safe='')}"
    _show(_call(profile, "PATCH", path, json={"done": True}).json(), as_json=as_json)


def _report(counts: dict[str, int], *, as_json: bool) -> None:
    summary = "Added {added}. Already known: {known}. Left out as forgotten: {forgotten}."
    print(json.dumps(counts) if as_json else summary.format(**counts))


def _read(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise BadInput(f"{path} is larger than {MAX_FILE_BYTES // 1024**3} GiB. Split it.")
        return path.read_bytes()
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}. Check the path.") from error


def _write(path: Path, content: bytes) -> None:
    from indwell.home import write_private

    try:
        write_private(path, content)
    except OSError as error:
        raise BadInput(f"Cannot write {path}: {error.strerror}. Choose another place.") from error
