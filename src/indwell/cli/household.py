"""`indwell household`."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any
from urllib.parse import quote

from typer import Argument, Exit, Option, Typer

from indwell.cli import options
from indwell.cli.terminal import printable, run
from indwell.errors import BadInput, IndwellError

if TYPE_CHECKING:
    import httpx

household = Typer(help="The people and pets that it knows by sight.", no_args_is_help=True)
PATH = "/api/household"
SUFFIXES = (".jpg", ".jpeg", ".png", ".webp")
_ABOUT_ONE_PICTURE = {
    *("nobody_found", "several_found", "too_small", "someone_else", "unlike"),
    *("invalid_image", "image_too_large", "unreadable"),
}
Who = Annotated[str, Argument(metavar="NAME")]


def _call(profile: str | None, method: str, path: str, **request: Any) -> "httpx.Response":
    from indwell.cli.client import call

    return call(profile, method, PATH + path, (), **request)


def _member_path(name: str) -> str:
    return "/members/" + quote(printable(name), safe="").replace(".", "%2E")


def _line(member: dict[str, Any]) -> str:
    state = "needs new pictures" if member["outdated"] else "here" if member["here"] else ""
    pictures = f"{member['pictures']} picture{'s' * (member['pictures'] != 1)}"
    return f"{member['name']:20} {member['kind']:7} {pictures:12} {state}".rstrip()


def _read(path: Path) -> bytes:
    from indwell.seeing.images import MAX_BYTES

    try:
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)  # Enough for the server to refuse.
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}.", code="unreadable") from error


def _pictures_in(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    return sorted(each for each in path.iterdir() if each.suffix.lower() in SUFFIXES and each.name[0] != ".")


@household.command("list")
def list_members(profile: options.Profile = None, as_json: options.AsJson = False) -> None:
    """Show who is enrolled."""
    answer = _call(profile, "GET", "").json()
    if as_json:
        print(json.dumps(answer["members"]))
    else:
        print(
            "\n".join(map(_line, answer["members"])) or "Nobody is enrolled. Add someone with `indwell household add`."
        )
    if answer["problem"]:
        print(answer["problem"], file=sys.stderr)


@household.command()
def add(
    name: Who,
    photographs: Annotated[list[Path] | None, Argument(help="Of them alone: files, or a folder.")] = None,
    pet: Annotated[bool, Option("--pet", help="A cat, dog or bird.")] = False,
    camera: Annotated[str | None, Option(help="Look through this one. See `indwell camera list`.")] = None,
    profile: options.Profile = None,
    as_json: options.AsJson = False,
) -> None:
    """Enrol someone, or learn from more pictures of them. No picture is kept."""
    from indwell.cli.client import connect

    files = [file for path in photographs or () for file in _pictures_in(path)]
    if bool(files) == bool(camera):
        raise BadInput("Give either photographs (JPEG, PNG or WebP) or --camera.")
    asked = {"name": printable(name)} | ({"kind": "pet"} if pet else {})
    refused: dict[str, str] = {}

    async def enrol() -> Any:
        async with connect((), profile) as client:
            if camera:
                return (await client.post(f"{PATH}/members", params=asked | {"camera": camera})).json()
            member = None
            for file in files:
                try:
                    member = (await client.post(f"{PATH}/members", params=asked, content=_read(file))).json()
                except IndwellError as error:
                    if error.code not in _ABOUT_ONE_PICTURE:
                        raise
                    refused[str(file)] = str(error)
            return member

    member = run(enrol())
    for file, reason in refused.items():
        print(printable(f"{file} was not used. {reason}"), file=sys.stderr)
    if not member:
        raise Exit(1)
    print(json.dumps(member | {"refused": refused}) if as_json else _line(member))


@household.command()
def rename(name: Who, new_name: str, profile: options.Profile = None, as_json: options.AsJson = False) -> None:
    """Change what someone is called."""
    member = _call(profile, "PATCH", _member_path(name), json={"name": printable(new_name)}).json()
    print(json.dumps(member) if as_json else _line(member))


@household.command()
def forget(name: Who, profile: options.Profile = None, as_json: options.AsJson = False) -> None:
    """Remove all that is known of how someone looks."""
    _call(profile, "DELETE", _member_path(name))
    print(json.dumps({"forgotten": name}) if as_json else printable(f"{name} is forgotten."))


@household.command()
def who(photograph: Path, profile: options.Profile = None, as_json: options.AsJson = False) -> None:
    """Say who is in a photograph, from left to right."""
    found = _call(profile, "POST", "/recognise", content=_read(photograph)).json()
    names = (seen["name"] or ("someone" if seen["kind"] == "person" else "an animal") for seen in found)
    print(json.dumps(found) if as_json else ", ".join(names) or "Nobody was found.")


@household.command()
def manners(
    greet_people: Annotated[bool | None, Option("--greet-people/--no-greet-people")] = None,
    greet_pets: Annotated[bool | None, Option("--greet-pets/--no-greet-pets")] = None,
    absence_s: Annotated[float | None, Option(help="Unseen for this many seconds, someone has been away.")] = None,
    cooldown_s: Annotated[float | None, Option(help="The least seconds between someone's greetings.")] = None,
    quiet_s: Annotated[float | None, Option(help="After this many silent seconds, a conversation is over.")] = None,
    profile: options.Profile = None,
    as_json: options.AsJson = False,
) -> None:
    """Show or change when it greets."""
    given = {"greet_people": greet_people, "greet_pets": greet_pets}
    times = {"absence_s": absence_s, "cooldown_s": cooldown_s, "quiet_s": quiet_s}
    # As text, since JSON has no way to write the "inf" and "nan" that the server refuses.
    changes = {key: str(value) for key, value in (given | times).items() if value is not None}
    now = _call(profile, "PATCH", "/manners", json=changes).json()
    print(json.dumps(now) if as_json else "\n".join(f"{key:13} {json.dumps(value)}" for key, value in now.items()))
