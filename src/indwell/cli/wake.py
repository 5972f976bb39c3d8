"""`indwell wake`."""

import json
from base64 import b64encode
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any
from urllib.parse import quote

from typer import Argument, Option, Typer

from indwell.cli import options
from indwell.cli.terminal import printable
from indwell.errors import BadInput

if TYPE_CHECKING:
    from indwell.app.companion import Role

wake = Typer(help="Listen only after a wake word.", no_args_is_help=True)
Word = Annotated[str, Argument(metavar="[MODEL|name]", help="An installed model, or name for the character's name.")]


def _ask(method: str, path: str = "", roles: Collection["Role"] = (), **request: Any) -> Any:
    from indwell.cli.client import call

    response = call(None, method, f"/api/wake{path}", roles, **request)
    return response.json() if response.content else None


def _describe(state: dict[str, Any]) -> None:
    if not state["word"]:
        print("The wake word is off: an open microphone always listens.")
    elif state["fault"]:
        print(printable(state["fault"]))
    else:
        follow_up = f"and for {state['follow_up_s']:g} s after each reply"
        print(printable(f'Open microphones listen after "{state["phrase"]}", {follow_up}.'))


@wake.command()
def status(as_json: options.AsJson = False) -> None:
    """Show what wakes it."""
    state = _ask("GET")
    return print(json.dumps(state)) if as_json else _describe(state)


@wake.command("list")
def list_models(as_json: options.AsJson = False) -> None:
    """Show the installed models, and the bundled ones."""
    models = _ask("GET", "/models")
    if as_json:
        return print(json.dumps(models))
    for each in models:
        state = each["problem"] or (f'installed: "{each["phrase"]}"' if each["installed"] else "bundled, not installed")
        print(printable(f"{each['id']:20} {state}"))
    return None if models else print("There are no wake models. The wake extra brings four: install indwell[wake].")


@wake.command()
def install(
    source: Annotated[str, Argument(help="A bundled model's id, a manifest, its folder, or its address.")],
    sha256: Annotated[str | None, Option(help="The .tflite file's hash, as its maker gives it.")] = None,
    replace: Annotated[bool, Option("--replace", help="Replace another model for the same phrase.")] = False,
) -> None:
    """Check a microWakeWord model, and install it."""
    from indwell.hearing.wake import sources

    which: dict[str, Any] = {"source": printable(source)}
    if not sources.is_address(source) and ((path := Path(source).expanduser()).exists() or path.stem != source):
        model = sources.from_path(path)
        which = {"manifest": model.manifest.model_dump(), "model": b64encode(model.content).decode()}
    done = _ask("POST", "/models", json=which | {"sha256": sha256, "replace": replace})
    print(f'Installed "{done["phrase"]}" (SHA-256 {done["sha256"]}). Use it with `indwell wake on {done["id"]}`.')


@wake.command()
def remove(model: str) -> None:
    """Delete an installed model."""
    _ask("DELETE", f"/models/{quote(printable(model), safe='')}")


@wake.command()
def on(word: Word = "") -> None:
    """Ignore open microphones until the wake word. With one model installed, it need not be named."""
    if not word:
        installed = [each["id"] for each in _ask("GET", "/models") if each["installed"]]
        if len(installed) != 1:
            remedy = f"Name one of {', '.join(installed)}" if installed else "Run `indwell wake install hey_jarvis`"
            raise BadInput(
                f"{len(installed) or 'No'} wake models are installed. {remedy}, or use `indwell wake on name`."
            )
        word = installed[0]
    _describe(_ask("PUT", json={"word": printable(word)}))


@wake.command()
def off() -> None:
    """Let open microphones always listen."""
    _ask("DELETE")
    _describe({"word": None})


@wake.command()
def test(recording: Path, word: Word = "", as_json: options.AsJson = False) -> None:
    """Show when a recording would wake it. Nothing of the recording is kept."""
    from indwell.settings.wake import BY_NAME

    content, word = recording.read_bytes(), printable(word).lower() or _ask("GET")["word"]
    roles: list[Role] = ["hearing"] if word == BY_NAME else []
    trial = _ask("POST", "/test", roles, params={"word": word} if word else {}, content=content)
    if as_json:
        return print(json.dumps(trial))
    times = ", ".join(f"{at_s:.1f} s" for at_s in trial["wakes_at_s"])
    return print(printable(f'"{trial["phrase"]}" ' + (f"was heard at {times}." if times else "was not heard.")))
