"""`indwell camera`."""

import json
from typing import Annotated

from typer import Argument, Option, Typer

from indwell.cli import options
from indwell.cli.terminal import printable

camera = Typer(help="List cameras, and look through one.", no_args_is_help=True)


@camera.command("list")
def list_cameras(profile: options.Profile = None, as_json: options.AsJson = False) -> None:
    """The webcam, the robots' cameras and the feeds. None is opened."""
    from indwell.cli.client import call

    cameras = call(profile, "GET", "/api/cameras", ()).json()
    if as_json:
        print(json.dumps(cameras))
        return
    for each in cameras:
        state = each["fault"] or ("in use" if each["per_second"] else "idle")
        print(printable(f"{each['id']}  {each['kind']}  {each['body'] or each['profile']}  {state}"))
    if not cameras:
        print("There is no camera. Turn one on in the page, or set webcam = 0 under [seeing] in config.toml.")


@camera.command()
def look(
    question: Annotated[str, Argument(help="Without one, it says what it sees.")] = "",
    camera_id: Annotated[str | None, Option("--camera", help="An id from `indwell camera list`.")] = None,
    profile: options.Profile = None,
    as_json: options.AsJson = False,
) -> None:
    """Describe one fresh picture. Nothing is kept or remembered."""
    from indwell.cli.client import call

    asked = {"question": printable(question), "camera": camera_id and printable(camera_id)}
    seen = call(profile, "POST", "/api/cameras/look", (), json=asked).json()
    print(json.dumps(seen) if as_json else printable(seen["answer"]))
