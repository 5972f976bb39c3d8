"""`indwell` and `indwell serve`."""

import sys
from typing import Annotated, Any

import typer
from typer import Option

from indwell.cli import options


def default(
    context: typer.Context, version: Annotated[bool, Option("--version", help="Print the version.")] = False
) -> None:
    """A companion that lives on this computer. With no command, it starts and opens its page."""
    if version:
        from importlib import metadata

        print(metadata.version("indwell"))
        raise typer.Exit
    if context.invoked_subcommand is None:
        _run(browser=True, join=True)


def serve(
    host: Annotated[str | None, Option(help="The address to listen on.  [default: 127.0.0.1]")] = None,
    port: Annotated[int | None, Option(help="[default: 8765]")] = None,
    robot_port: Annotated[int | None, Option(help="Opens once a body needs it.  [default: 8790]")] = None,
    browser: Annotated[bool, Option(help="Open the page, signed in.")] = True,
    tier: options.Tier = None,
    pack: options.Pack = None,
    profile: options.Profile = None,
    llm_url: options.LlmUrl = None,
    llm_model: options.LlmModel = None,
) -> None:
    """Run the companion until it is stopped."""
    given = {"host": host, "port": port, "robot_port": robot_port, "tier": tier, "pack": pack, "profile": profile}
    _run(browser=browser, join=False, llm_url=llm_url, llm_model=llm_model, **given)


def _run(*, browser: bool, join: bool, **given: Any) -> None:
    """With `join`, a server that already runs is shown instead of being an error."""
    import asyncio
    from contextlib import suppress

    from indwell.cli.client import client_for
    from indwell.home import Home

    home = Home()

    async def show_running(url: str) -> None:
        async with client_for(url, home.token()) as client:
            link = url + (await client.post("/api/signin-links")).json()["path"]
        print(f"Indwell is already running: {link}", flush=True)
        _open(link)

    async def run() -> None:
        from indwell.app.companion import EVERYTHING
        from indwell.cli.running import running
        from indwell.packs import Library
        from indwell.settings import load_settings
        from indwell.tasks import abandonable

        if named := given.get("pack"):
            Library(home.packs).get(named)  # Nobody stands in for a pack that was asked for by name.
        async with running(load_settings(home.config, **given), home, EVERYTHING, public=True) as own:
            status = await own.companion.status()
            for notice in status.notices:
                if notice != own.companion.casting.fault:  # That one is shown before the models load.
                    print(notice, file=sys.stderr)
            print(f"{status.character} is ready ({status.tier} tier): {own.url}{own.keys.signin_path()}", flush=True)
            if browser:
                await abandonable(lambda: _open(own.url + own.keys.signin_path()))
            await asyncio.Event().wait()

    with suppress(KeyboardInterrupt, asyncio.CancelledError):
        asyncio.run(show_running(url) if join and (url := home.server_url()) else run())


def _open(link: str) -> None:
    import os
    import webbrowser

    # With no screen, Python would start a text browser on top of this terminal.
    if sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER"))):
        webbrowser.open(link)
