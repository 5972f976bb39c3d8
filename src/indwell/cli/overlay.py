"""`indwell overlay`."""

import os
import sys
from typing import TYPE_CHECKING, Annotated

from typer import Option

from indwell.cli import options
from indwell.errors import Unavailable

if TYPE_CHECKING:
    from indwell.home import Home

EXTRA_MODULES = ("PySide6", "Xlib" if sys.platform == "linux" else "pynput")


def overlay(
    key: Annotated[str | None, Option(help="The push-to-talk key, such as f8 or ctrl+space. It is remembered.")] = None,
    url: Annotated[bool, Option("--url", help="Print the face's address for OBS, and show nothing.")] = False,
    new_url: Annotated[bool, Option("--new-url", help="Revoke that address and print a new one.")] = False,
    profile: options.Profile = None,
) -> None:
    """Show the character on the desktop."""
    from indwell.home import Home

    if url or new_url:
        print(_face_address(Home(), profile, renew=new_url))
    else:
        _show(Home(), profile, key)


def _face_address(home: "Home", profile: str | None, *, renew: bool) -> str:
    """It needs no server, so that a leaked address can be revoked before the next one starts."""
    from indwell.profiles import Profiles
    from indwell.server.face_keys import FACE_PAGE, FaceKeys
    from indwell.server.keys import Credential, Keys
    from indwell.settings import load_settings

    profiles = Profiles(home)
    holder = Credential(profiles.get(profile).id if profile else None)
    key = FaceKeys(Keys(home.token(), profiles), home).issue(holder, renew=renew)
    server = home.server_url() or f"http://127.0.0.1:{load_settings(home.config).port}"
    return f"{server}{FACE_PAGE}?key={key}"


def _show(home: "Home", profile: str | None, key: str | None) -> None:
    from indwell.cli.client import call, token_of
    from indwell.overlay import talk_key
    from indwell.overlay.preferences import Preferences

    file = home.folder / "overlay.json"
    preferences = Preferences.load(file)
    preferences.talk_key = "+".join(talk_key.parse(key or preferences.talk_key))
    _check_requirements(home)
    call(profile, "GET", "/api/status", ())  # A wrong token is better reported here than by an invisible window.
    if key:
        preferences.save(file)
    try:
        from indwell.overlay.desktop import run
    except ImportError as error:
        raise Unavailable(f"Qt cannot start ({error}). Install the system library that it names.") from error
    run(home, token_of(home, profile), preferences, file)


def _check_requirements(home: "Home") -> None:
    from importlib.util import find_spec

    if not all(map(find_spec, EXTRA_MODULES)):
        raise Unavailable("The overlay is an extra: install indwell[overlay], or use `uv run --extra overlay`.")
    if not home.server_url():
        raise Unavailable("Indwell is not running. Start it with `indwell`, then run this again.")
    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY"))):
        raise Unavailable("There is no desktop to show the overlay on. Run this from a graphical session.")
