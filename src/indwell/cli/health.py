"""`indwell status`, `indwell doctor` and `indwell token`."""

import json
from typing import TYPE_CHECKING, Any

import typer

from indwell.cli import options
from indwell.cli.terminal import printable, run

if TYPE_CHECKING:
    from indwell.app.doctor import Examination
    from indwell.home import Home


def token(profile: options.Profile = None) -> None:
    """Print the owner's token or a profile's, for signing in and for API clients."""
    from indwell.cli.client import token_of
    from indwell.home import Home

    print(token_of(Home(), profile))


def status(as_json: options.AsJson = False) -> None:
    """Show what is running."""
    from indwell.home import Home

    home = Home()
    url = home.server_url()
    report = {"running": bool(url), "url": url, "home": str(home.folder)} | (
        run(_fetch_status(home, url)) if url else {}
    )
    if as_json:
        print(json.dumps(report))
    elif not url:
        print(f"Indwell is not running. Start it with `indwell`. Its home is {home.folder}.")
    else:
        print(printable("\n".join(_status_lines(report))))


async def _fetch_status(home: "Home", url: str) -> dict[str, Any]:
    from indwell.cli.client import client_for

    async with client_for(url, home.token()) as client:
        return dict((await client.get("/api/status")).json())


def _status_lines(report: dict[str, Any]) -> list[str]:
    state = "ready" if report["ready"] else "loading" if report["loading"] else "not ready"
    models = [f"  {each['role']:9}{each['name']} on {each['device']}: {each['state']}" for each in report["models"]]
    return [f"{report['character']} is {state} at {report['url']} ({report['tier']} tier)", *models, *report["notices"]]


def doctor(as_json: options.AsJson = False) -> None:
    """Name each fault, its remedy, and where each model runs."""
    from indwell.app.doctor import Examination

    examination = Examination()
    with examination.checking("home"):
        run(_examine(examination))
    if as_json:
        print(json.dumps({"ok": examination.healthy, "checks": [each.model_dump() for each in examination.findings]}))
    else:
        for finding in examination.findings:
            print(printable(f"{finding.level:7}{finding.subject:11}{finding.detail}"))
    raise typer.Exit(0 if examination.healthy else 1)


async def _examine(examination: "Examination") -> None:
    from indwell.app.companion import Companion, Status
    from indwell.home import Home
    from indwell.network import listen
    from indwell.settings import Settings, load_settings

    home, settings = Home(), Settings()
    examination.report("home", "ok", str(home.folder))
    with examination.checking("settings"):
        settings = load_settings(home.config)
    with examination.checking("token"):
        home.token()
    examination.check_machine(embedded_model=not settings.llm.url)
    if url := home.server_url():
        with examination.checking("server"):
            examination.check_status(Status.model_validate(await _fetch_status(home, url)))
        return
    with examination.checking("port"), listen(settings.host, settings.port):
        examination.report("port", "ok", f"{settings.port} is free")
    with examination.checking("settings"):
        await examination.try_models(Companion(settings, home))
