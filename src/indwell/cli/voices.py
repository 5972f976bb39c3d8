"""`indwell voice` and `indwell engine`."""

import json
import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any
from urllib.parse import quote

import typer
from typer import Argument, Option, Typer

from indwell.cli import options
from indwell.cli.terminal import printable
from indwell.errors import BadInput

if TYPE_CHECKING:
    import httpx

    from indwell.speaking.engines import Engines

voice = Typer(help="List, download, try and choose voices.", no_args_is_help=True)
engine = Typer(help="Install and remove voice engines.", no_args_is_help=True)
Backend = Annotated[str, Argument(metavar="ENGINE", help="piper, kokoro, openai or one that you installed.")]
OptionalBackend = Annotated[str, Argument(metavar="[ENGINE]", help="As `indwell engine list` shows it.")]
VoiceName = Annotated[str, Argument(metavar="[VOICE]", help="Without one, the engine's first for the language.")]
Language = Annotated[str | None, Option(help="A code such as en or de.")]


def _call(method: str, path: str = "", **request: Any) -> "httpx.Response":
    from indwell.cli.client import call

    return call(None, method, f"/api/voices{path}", (), **request)


def _engines() -> "Engines":
    from indwell.home import Home
    from indwell.speaking.engines import Engines

    return Engines(Home().folder)


def _line(text: str) -> None:
    """A line break in a stranger's manifest must not pass for a line of Indwell's."""
    print(printable(text).replace("\n", "\\n").rstrip())


@voice.command("list")
def list_voices(language: Language = None, as_json: options.AsJson = False) -> None:
    """Show every voice, and which are downloaded or chosen."""
    overview = _call("GET").json()
    found = [each for listed in overview["engines"] for each in listed["voices"]]
    found = [each for each in found if not language or each["language"] in (None, language.lower())]
    if as_json:
        return print(json.dumps(found))
    unusable = {listed["id"] for listed in overview["engines"] if listed["problem"]}
    for each in found:
        state = "not set up" if each["backend"] in unusable else "ready" if each["downloaded"] else "to download"
        _line(f"{each['backend']:12} {each['voice']:38} {each['language'] or 'any':4} {state}")
    for code, choice in overview["chosen"].items():
        _line(f"Chosen for {code}: {choice['backend']} {choice['voice']}")
    return None


@voice.command()
def download(backend: Backend, name: VoiceName = "", language: Language = None) -> None:
    """Fetch a voice, so that it works without a network."""
    got = _call("POST", "/download", json={"backend": backend, "voice": name, "language": language}).json()
    _line(f"{got['backend']} {got['voice']} is ready.")


@voice.command("try")
def try_voice(
    backend: OptionalBackend = "",
    name: VoiceName = "",
    pack: Annotated[str | None, Option(metavar="ID", help="Hear this character's own voice.")] = None,
    text: Annotated[str, Option(help="What to say.")] = "Hello. This is how I sound.",
    language: Language = None,
    out: Annotated[Path, Option(help="The WAV file to write.")] = Path("sample.wav"),
) -> None:
    """Write a sample to a file. No other voice stands in: a failure is shown."""
    if bool(pack) == bool(backend):
        raise BadInput("Name an engine and a voice, as in `indwell voice try kokoro af_heart`, or give --pack alone.")
    which = {"pack": pack} if pack else {"backend": backend, "voice": name}
    asked = which | {"text": printable(text), "language": language}
    out.write_bytes(_call("POST", "/sample", json=asked).content)
    _line(f"Wrote {out}.")


@voice.command()
def use(
    backend: OptionalBackend = "",
    name: VoiceName = "",
    language: Language = None,
    reset: Annotated[bool, Option("--reset", help="Go back to the character's own voice.")] = False,
) -> None:
    """Choose a voice for a language. It wins over any character's."""
    from indwell.home import Home
    from indwell.settings import load_settings

    if reset == bool(backend):
        raise BadInput("Name an engine and a voice, as in `indwell voice use kokoro af_heart`, or give --reset alone.")
    code = language or load_settings(Home().config).language
    path = f"/chosen/{quote(printable(code), safe='')}"
    if reset:
        _call("DELETE", path)
        return _line(f"Characters speak {code} with their own voices.")
    chosen = _call("PUT", path, json={"backend": backend, "voice": name}).json()
    label, engines = f"{chosen['backend']} {chosen['voice']}", _call("GET").json()["engines"]
    if problem := next((each["problem"] for each in engines if each["id"] == chosen["backend"]), None):
        return _line(f"{label} is your choice for {code}, but cannot speak yet. {problem}")
    return _line(f"Every character now speaks {code} with {label}.")


@engine.command()
def install(
    source: Annotated[str, Argument(metavar="FOLDER", help="A folder with an engine.toml, or the example espeak-ng.")],
    yes: Annotated[bool, Option("--yes", help="Install without asking.")] = False,
) -> None:
    """Install an engine, after showing what it will run."""
    from indwell.speaking.engines import read_source

    found, engines = read_source(source), _engines()
    manifest = found.manifest
    _line(f"{found.id}, from {found.folder}")
    if manifest.launch.command:
        _line(f"It runs, with all your rights: {shlex.join(manifest.launch.command)}")
    if manifest.online or not manifest.launch.command:
        _line(f"It sends what is spoken to {manifest.ask.url or 'a server'}.")
    if found.id in engines.working():
        _line("It replaces the installed engine of that id.")
    if not (yes or typer.confirm("Install it?")):
        raise typer.Exit(1)
    engines.install(found)
    _line(f"Installed. Hear it with `indwell voice try {found.id}`.")
    if lack := found.lack(has_url=True):
        print(printable(lack), file=sys.stderr)


@engine.command("list")
def list_engines(as_json: options.AsJson = False) -> None:
    """Show each engine, and why any cannot speak."""
    listed = [each | {"voices": len(each["voices"])} for each in _call("GET").json()["engines"]]
    if as_json:
        return print(json.dumps(listed))
    for each in listed:
        origin = "bundled" if each["bundled"] else "installed"
        _line(f"{each['id']:12} {origin:10} {each['problem'] or each['description']}")
    return None


@engine.command()
def remove(engine_id: Annotated[str, Argument(metavar="ENGINE")]) -> None:
    """Delete an installed engine's folder."""
    _engines().remove(engine_id)
