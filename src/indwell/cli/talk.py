"""`indwell ask` and `indwell chat`."""

import base64
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from indwell.cli import options
from indwell.cli.terminal import printable, run
from indwell.errors import BadInput, IndwellError

if TYPE_CHECKING:
    import httpx

    from indwell.app.companion import Role

MAX_AUDIO_BYTES = 70 * 1024 * 1024


def ask(
    text: Annotated[str | None, Argument(help="What to say. Without it or --audio, standard input is read.")] = None,
    audio: Annotated[Path | None, Option(help="A WAV, FLAC, OGG or MP3 file to hear.")] = None,
    out: Annotated[Path | None, Option(help="Write the spoken reply to this WAV file.")] = None,
    as_json: options.AsJson = False,
    tier: options.Tier = None,
    pack: options.Pack = None,
    profile: options.Profile = None,
    llm_url: options.LlmUrl = None,
    llm_model: options.LlmModel = None,
) -> None:
    """Take one turn."""
    from indwell.cli.client import connect

    if text is None and not audio and not sys.stdin.isatty():
        text = sys.stdin.read()
    if not audio and not (text or "").strip():
        raise BadInput('There is nothing to ask. Try: indwell ask "How are you?"')
    if out and (out.is_dir() or not out.parent.is_dir()):
        raise BadInput(f"Cannot write {out}. Give --out a file name in a folder that exists.")
    request: dict[str, Any] = {"text": printable(text or ""), "speak": bool(out), "audio": audio and _encoded(audio)}
    wanted: dict[Role, object] = {"language": True, "memory": True, "hearing": audio, "voice": out}

    async def take_turn() -> dict[str, Any]:
        roles = [role for role, needed in wanted.items() if needed]
        async with connect(roles, profile, tier=tier, pack=pack, llm_url=llm_url, llm_model=llm_model) as client:
            return dict((await client.post("/api/turns", json=request)).json())

    answer = run(take_turn())
    sound = answer.pop("audio")
    if audio and not as_json:
        print(f"> {printable(answer['heard'])}", file=sys.stderr)
    print(json.dumps(answer) if as_json else printable(answer["shown"]))
    if answer["unsaved"]:
        print(f"This turn was not stored. {answer['unsaved']}", file=sys.stderr)
    if out:
        try:
            out.write_bytes(base64.b64decode(sound))
        except OSError as error:
            raise BadInput(f"Cannot write {out}: {error.strerror}. Choose another --out.") from error


def _encoded(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_AUDIO_BYTES + 1)
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    if len(content) > MAX_AUDIO_BYTES:
        raise BadInput(f"{path} is larger than {MAX_AUDIO_BYTES // 2**20} MiB. Save it as FLAC, or split it.")
    return base64.b64encode(content).decode()


def chat(
    tier: options.Tier = None,
    pack: options.Pack = None,
    profile: options.Profile = None,
    llm_url: options.LlmUrl = None,
    llm_model: options.LlmModel = None,
) -> None:
    """Talk in the terminal. /new starts a new conversation, /story one that leaves no facts; /quit or Ctrl-D leaves."""
    from indwell.cli.client import connect
    from indwell.cli.terminal import read_line

    async def converse() -> None:
        async with connect(
            ["language", "memory"], profile, tier=tier, pack=pack, llm_url=llm_url, llm_model=llm_model
        ) as client:
            name = printable((await client.get("/api/character")).json()["name"])
            await _print_greeting(client, name)
            while (line := await read_line("You: ")) not in (None, "/quit", "/exit"):
                try:
                    if line in ("/new", "/story"):
                        await client.post("/api/conversation", json={"story": line == "/story"})
                        await _print_greeting(client, name)
                    elif line:
                        await _print_reply(client, name, printable(line))
                except IndwellError as error:
                    print(error, file=sys.stderr)

    run(converse())


async def _print_greeting(client: "httpx.AsyncClient", name: str) -> None:
    messages = (await client.get("/api/conversation")).json()["messages"]
    if [message["role"] for message in messages] == ["assistant"]:
        print(f"{name}: {printable(messages[0]['text'])}")


async def _print_reply(client: "httpx.AsyncClient", name: str, text: str) -> None:
    request = {"messages": [{"role": "user", "content": text}], "stream": True}
    async with client.stream("POST", "/v1/chat/completions", json=request) as response:
        print(f"{name}: ", end="")
        try:
            async for line in response.aiter_lines():
                if line.startswith("data: {"):
                    chunk = json.loads(line.removeprefix("data: "))
                    if "error" in chunk:
                        raise IndwellError(chunk["error"]["message"])
                    print(printable(chunk["choices"][0]["delta"].get("content", "")), end="", flush=True)
        finally:
            print(flush=True)
