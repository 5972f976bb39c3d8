"""`indwell profile`. These need no token: whoever can write the home owns it."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from indwell.cli import options
from indwell.cli.terminal import printable, run
from indwell.errors import BadInput, IndwellError

profile = Typer(help="Keep several people apart on one machine.", no_args_is_help=True)
ProfileId = Annotated[str, Argument(metavar="ID")]
PersonName = Annotated[str | None, Option(help="What the companion calls this person.")]


@profile.command("list")
def list_profiles(as_json: options.AsJson = False) -> None:
    """Show each profile, its mode and its folder."""
    from indwell.home import Home
    from indwell.profiles import Profiles

    profiles, rows = Profiles(Home()), []
    for each in profiles.all().values() or [profiles.get(Profiles.DEFAULT)]:
        try:
            facts = each.person().model_dump(include={"name", "mode"}) | {"problem": None}
        except IndwellError as error:
            facts = {"name": None, "mode": None, "problem": str(error)}
        rows.append({"id": each.id, "folder": str(each.folder)} | facts)
    lines = (f"{row['id']:12} {row['problem'] or '{mode:10} {name:12} {folder}'.format(**row)}" for row in rows)
    print(json.dumps(rows) if as_json else printable("\n".join(lines)))


@profile.command()
def add(
    profile_id: ProfileId,
    name: PersonName = None,
    folder: Annotated[
        Path | None, Option(help="Keep it here. A folder that holds a profile is taken as it is.")
    ] = None,
) -> None:
    """Make a profile, or say where one has moved to."""
    from indwell.home import Home
    from indwell.profiles import Profiles

    added = Profiles(Home()).add(profile_id, folder)
    if name:
        added.update(name=name)
    print(f"The profile is in {added.folder}. `indwell token --profile {added.id}` prints its token.")


@profile.command("set")
def change(
    name: PersonName = None,
    mode: Annotated[str | None, Option(help="companion, assistant or guest.")] = None,
    profile_id: options.Profile = None,
) -> None:
    """Change a profile's name or mode. Its other settings are in its profile.toml."""
    from indwell.cli.client import client_for
    from indwell.home import Home
    from indwell.profiles import Profiles
    from indwell.settings import load_settings

    if not (changes := {key: value for key, value in (("name", name), ("mode", mode)) if value is not None}):
        raise BadInput("There is nothing to set. Give --name or --mode.")
    home = Home()
    chosen = Profiles(home).get(profile_id or load_settings(home.config).profile)
    chosen.update(**changes)

    async def take_effect(url: str) -> None:
        async with client_for(url, chosen.token(home.token())) as client:
            await client.get("/api/conversation")

    if url := home.server_url():
        run(take_effect(url))


@profile.command()
def remove(profile_id: ProfileId) -> None:
    """Take a profile off the list and end its token. Its folder stays."""
    from indwell.home import Home
    from indwell.profiles import Profiles

    print(f"Its data is still in {Profiles(Home()).remove(profile_id).folder}. Delete that folder to erase it.")
