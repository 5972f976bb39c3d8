"""`indwell body` and `indwell work`."""

import json
import secrets
import sys
from datetime import datetime
from typing import Annotated, Any
from urllib.parse import quote

import typer
from typer import Argument, Option, Typer

from indwell.cli import options
from indwell.cli.terminal import printable, run
from indwell.errors import BadInput

body = Typer(help="Add, drive and stop bodies.", no_args_is_help=True)
work = Typer(help="See what was asked for, and what came of it.", no_args_is_help=True)
BodyId = Annotated[str, Argument(metavar="BODY")]
WorkId = Annotated[str, Argument(metavar="ID")]
POLL_S = 0.05
_HEARING = {
    "no_audio": "no audio arrives",
    "only_zeros": "its microphone gives only zeros",
    "audio": "audio arrives",
    "understood": "words understood",
}


def _path(*parts: str) -> str:
    if not all(printable(part).strip(".") for part in parts):  # It would name another route.
        raise BadInput("That is no id. `indwell body list` and `indwell work list` show them.")
    return "/api/" + "/".join(quote(printable(part), safe="") for part in parts)


def _typed(fields: dict[str, Any]) -> dict[str, Any]:
    """httpx would raise on NaN or a broken character, where the server says what is wrong."""
    return {"content": json.dumps(fields), "headers": {"Content-Type": "application/json"}}


def _call(method: str, *path: str, profile: str | None = None, **request: Any) -> Any:
    from indwell.cli.client import call

    response = call(profile, method, _path(*path), (), **request)
    return response.json() if response.content else None


def _pairs(words: list[str] | None) -> dict[str, Any]:
    """`steps=3 direction=forward`. A value is JSON if it can be, and otherwise text."""
    pairs: dict[str, Any] = {}
    for key, equals, value in (word.partition("=") for word in words or ()):
        if not equals:
            raise BadInput(f"'{key}' has no value. Write it as name=value, such as steps=3.")
        try:
            pairs[key] = json.loads(value)
        except ValueError:
            pairs[key] = value
    return pairs


def _show_token(answer: dict[str, Any]) -> None:
    if "setups" in answer:
        first, *others = answer["setups"]
        # Only the settings go to the standard output, so that it can be sent to a file.
        print(f"{answer['directions']} The token is shown only now.\n", file=sys.stderr)
        print(first["text"], flush=True)
        if others:
            addresses = ", ".join(each["address"] for each in others)
            print(f"\nIf it cannot reach {first['address']}, use one of: {addresses}.", file=sys.stderr)
        if not answer["lan"]:
            print("\nThis works on this computer only. For another, or a Reachy Wireless, add --lan.", file=sys.stderr)
    elif "token" in answer:
        print(
            f"Robot id: {answer['id']}\nToken:    {answer['token']}  (shown only now)\nGateway:  {answer['urls'][-1]}"
        )


def _show_work(records: list[dict[str, Any]], *, as_json: bool, one: bool = False) -> None:
    if as_json:
        return print(json.dumps(records[0] if one else records))
    for each in records:
        when = datetime.fromtimestamp(each["stages"]["queued"]).strftime("%Y-%m-%d %H:%M:%S")
        args = " ".join(f"{key}={value}" for key, value in each["args"].items() if not isinstance(value, list))
        why = f"  ({each['why']})" if each["why"] else ""
        print(
            printable(f"{each['id']}  {when}  {each['state']:9}  {each['body']}: {each['name']} {args}".strip() + why)
        )
    return None if records else print("No work has been asked for yet.", file=sys.stderr)


@body.command()
def add(
    kind: Annotated[str, Argument(help="ainekio, reachy, reachy-app or satellite.")],
    body_id: Annotated[str, Argument(metavar="ID")],
    settings: Annotated[list[str] | None, Argument(metavar="[NAME=VALUE]...")] = None,
    name: Annotated[str | None, Option(help="What to call it aloud.")] = None,
    url: Annotated[str | None, Option(help="Of a Reachy's daemon, such as http://reachy-mini.local:8000.")] = None,
    virtual: Annotated[bool, Option("--virtual", help="Emulate it inside Indwell.")] = False,
    profile: Annotated[str | None, Option(help="Whose conversation it joins.")] = None,
    as_json: options.AsJson = False,
) -> None:
    """Add a body. A real Ainekio is given the token that this prints; `connect` makes one for the other kinds."""
    facts = {"kind": kind.lower(), "id": body_id, "name": name, "virtual": virtual, "profile": profile}
    answer = _call("POST", "bodies", **_typed(_pairs(settings) | facts | ({} if url is None else {"url": url})))
    if as_json:
        return print(json.dumps(answer))
    print(f"Added {answer['id']}.")
    if answer["takes_callers"]:
        client = "its app" if answer["kind"] == "reachy-app" else "a relay"
        print(f"`indwell body connect {answer['id']}` prints the settings for {client}.")
    return _show_token(answer)


@body.command("connect")
def connect_body(
    body_id: BodyId,
    lan: Annotated[
        bool | None,
        Option("--lan/--no-lan", help="It runs on another computer: open the network port.", show_default="as before"),
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    """Print the settings for a Reachy or a satellite, with a new token. The old one ends at once."""
    answer = _call("POST", "bodies", body_id, "token", **_typed({"lan": lan}))
    return print(json.dumps(answer)) if as_json else _show_token(answer)


@body.command("list")
def list_bodies(profile: options.Profile = None, as_json: options.AsJson = False) -> None:
    """Show each body, and what it can do now."""
    bodies = _call("GET", "bodies", profile=profile)
    if as_json:
        return print(json.dumps(bodies))
    for each in bodies:
        state = "not connected" if not each["connected"] else "moving" if each["moving"] else "connected"
        unknown = f"; {len(each['unknown'])} unknown, see `indwell work list`" if each["unknown"] else ""
        state += f"; {_HEARING[each['presence']['stage']]}" if each["presence"] else ""
        print(printable(f"{each['id']:20} {each['kind']:10} {state}{unknown}  {' '.join(each['actions'])}".strip()))
    return None if bodies else print("No bodies. Try `indwell body add ainekio rex --virtual`.", file=sys.stderr)


@body.command()
def do(
    body_id: BodyId,
    action: str,
    args: Annotated[list[str] | None, Argument(metavar="[NAME=VALUE]...")] = None,
    key: Annotated[str | None, Option("--id", help="Given again, it shows the first result and moves nothing.")] = None,
    wait: Annotated[bool, Option(help="Follow it to its end. Ctrl-C then stops it.")] = True,
    profile: options.Profile = None,
    as_json: options.AsJson = False,
) -> None:
    """Do one action, such as: walk direction=forward steps=3. Exits 1 unless it completes."""
    import asyncio

    from indwell.cli.client import connect

    asked = _typed({"id": key or f"cli_{secrets.token_hex(8)}", "name": action.lower(), "args": _pairs(args)})

    async def follow() -> dict[str, Any]:
        async with connect((), profile) as client:
            record: dict[str, Any] = (await client.post(_path("bodies", body_id, "actions"), **asked)).json()
            try:
                while wait and record["state"] in ("queued", "running"):
                    await asyncio.sleep(POLL_S)
                    record = (await client.post(_path("actions", record["id"], "renew"))).json()
            except asyncio.CancelledError:
                await client.post(_path("work", record["id"], "cancel"))
                raise
            return record

    _show_work([record := run(follow())], as_json=as_json, one=True)
    raise typer.Exit(record["state"] not in ("completed", "queued", "running"))


@body.command()
def stop(as_json: options.AsJson = False) -> None:
    """Stop every body and all speech."""
    answer = _call("POST", "stop")
    print(json.dumps(answer) if as_json else f"Stopped: {', '.join(answer['stopped']) or 'no body is connected'}.")


@body.command()
def token(
    body_id: BodyId,
    revoke: Annotated[bool, Option("--revoke", help="End it without making another.")] = False,
    as_json: options.AsJson = False,
) -> None:
    """Make a new token for a robot. The old one ends at once."""
    answer = _call("DELETE" if revoke else "POST", "bodies", body_id, "token") or {}
    return print(json.dumps(answer)) if as_json else _show_token(answer)


@body.command()
def remove(body_id: BodyId) -> None:
    """Remove a body and end its token."""
    _call("DELETE", "bodies", body_id)


@body.command("test-model")
def test_model(as_json: options.AsJson = False) -> None:
    """Run the false-motion test on the language model. Exits 1 unless it passes."""
    from indwell.cli.client import call

    verdict = call(None, "POST", "/api/false-motion-test", ["language"]).json()
    figures = "{model}: {false_motions} false motions; {understood} of {commands} commands understood.".format(
        **verdict
    )
    print(json.dumps(verdict) if as_json else printable(f"{figures} {'Passed' if verdict['passed'] else 'Failed'}."))
    raise typer.Exit(not verdict["passed"])


@work.command("list")
def list_work(
    limit: Annotated[int, Option(help="How many to show.")] = 20,
    profile: options.Profile = None,
    as_json: options.AsJson = False,
) -> None:
    """Show the latest work, and any whose outcome is unknown."""
    _show_work(_call("GET", "work", profile=profile, params={"limit": limit}), as_json=as_json)


@work.command()
def show(work_id: WorkId, profile: options.Profile = None, as_json: options.AsJson = False) -> None:
    """Show one piece of work, stage by stage."""
    _show_work([record := _call("GET", "work", work_id, profile=profile)], as_json=as_json, one=True)
    if not as_json:
        print(f"  asked by {record['owner']} through {record['source']}; on the wire: {record['reference'] or 'no'}")
        for stage, at in record["stages"].items():
            print(f"  {at - record['stages']['queued']:8.3f} s  {stage}")


@work.command()
def cancel(work_id: WorkId, profile: options.Profile = None, as_json: options.AsJson = False) -> None:
    """Cancel work that has not ended. If it is moving a body, that body is stopped."""
    _show_work([_call("POST", "work", work_id, "cancel", profile=profile)], as_json=as_json, one=True)


@work.command()
def resolve(
    work_id: WorkId,
    state: Annotated[str, Argument(help="completed if it happened, failed if it did not.")],
    profile: options.Profile = None,
    as_json: options.AsJson = False,
) -> None:
    """Say what came of an action whose outcome is unknown. Nothing is sent again."""
    record = _call("POST", "work", work_id, "resolve", profile=profile, **_typed({"state": state.lower()}))
    _show_work([record], as_json=as_json, one=True)
