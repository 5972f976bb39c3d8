"""`indwell emulate`: a robot to try things on."""

import json
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from indwell.cli import options
from indwell.cli.terminal import printable, run
from indwell.errors import BadInput, IndwellError

if TYPE_CHECKING:
    from indwell.audio import Samples
    from indwell.bodies.ainekio.emulator import Emulator, Faults

DEFAULT_ID = "ainekio-emulator-01"
DEFAULT_URL = "ws://127.0.0.1:8790/robot"
QUIET_BEFORE_AUDIO_S = 2.0
REPLY_WAIT_S = 20.0
POLL_S = 0.1

emulate = typer.Typer(help="Stand in for a robot.", no_args_is_help=True, rich_markup_mode=None)


@emulate.command()
def ainekio(
    servos: Annotated[int, Option(help="8 or 12.")] = 8,
    url: Annotated[str | None, Option(help=f"The gateway.  [default: Indwell's, or {DEFAULT_URL}]")] = None,
    robot_id: Annotated[str, Option("--id", help="The robot's id.")] = DEFAULT_ID,
    token: Annotated[
        str | None, Option(envvar="INDWELL_ROBOT_TOKEN", help="Without one, it adds itself to the running Indwell.")
    ] = None,
    pace: Annotated[float, Option(help="Multiplies the speed of motions.")] = 1.0,
    audio: Annotated[list[Path] | None, Option(help="A recording for it to hear. Can be repeated.")] = None,
    still: Annotated[Path | None, Option(help="The JPEG that its camera sees.")] = None,
    speaker: Annotated[Path | None, Option(help="A WAV file for what it plays.")] = None,
    battery: Annotated[float | None, Option(help="Volts.")] = None,
    fault: Annotated[list[str] | None, Option(help="Misbehave, as in late=0.2. Can be repeated.")] = None,
    as_json: options.AsJson = False,
) -> None:
    """Connect as an Ainekio, and print what it does."""
    from indwell.bodies.ainekio.emulator import Emulator

    recordings = [_recording(path) for path in audio or ()]
    settings: dict[str, Any] = {"servos": servos, "pace": pace, "faults": _faults(fault or [])}
    settings["still"] = _picture(still, servos) if still else None

    async def work() -> None:
        from indwell.tasks import together

        def build(address: str, secret: str) -> Emulator:
            built = Emulator(address, robot_id, secret, on_record=show, **settings)
            if battery is not None:
                built.set_battery(battery)
            return built

        def show(record: dict[str, Any]) -> None:
            print(json.dumps(record) if as_json else _line(record), flush=True)
            if speaker and record["what"] == "speech_ended":
                _append_sound(speaker, emulator.played[-1])

        # Built before it is added, so that a mistake in the options leaves no robot behind.
        emulator = build(url or DEFAULT_URL, token or "unset")
        if speaker:
            _start_sound(speaker)
        if not token:
            added = await _add_to_indwell(robot_id)
            emulator = build(url or added["url"], added["token"])
        await together(emulator.run(), _play(recordings, emulator))

    run(work())


def _read(path: Path) -> bytes:
    if not path.is_file():
        raise BadInput(f"There is no file {path}. Check the path.")
    return path.read_bytes()


def _recording(path: Path) -> "Samples":
    from indwell.audio import decode

    return decode(_read(path)).samples


def _picture(path: Path, servos: int) -> bytes:
    from indwell.bodies.ainekio import frames

    if not frames.is_still(jpeg := _read(path), later=servos == 12):
        most = frames.MAX_JPEG_BYTES if servos == 12 else frames.MAX_EARLY_JPEG_BYTES
        raise BadInput(f"{path} is not a JPEG of at most {most // 1024} KB. Export it again, smaller.")
    return jpeg


def _faults(given: list[str]) -> "Faults":
    from dataclasses import asdict

    from indwell.bodies.ainekio.emulator import Faults

    kinds = {name: type(default) for name, default in asdict(Faults()).items()}
    try:
        values = {name: kinds[name](value) for name, value in (each.split("=") for each in given)}
    except (KeyError, ValueError):
        raise BadInput(f"A fault is written name=number. Choose from {', '.join(kinds)}.") from None
    return Faults(**values)


async def _add_to_indwell(robot_id: str) -> Any:
    from indwell.cli.client import client_for
    from indwell.home import Home

    home = Home()
    if not (server := home.server_url()):
        raise BadInput("Indwell is not running. Start it with `indwell`, or pass --token for another gateway.")
    async with client_for(server, home.token()) as client:
        try:
            return (await client.post("/api/bodies", json={"kind": "ainekio", "id": robot_id})).json()
        except IndwellError as error:
            if error.code != "body_exists":
                raise
        # A new token would lock out a real robot of that name.
        if robot_id != DEFAULT_ID:
            raise BadInput(f"Indwell already has a body named {robot_id}. Pass its token with --token.")
        return (await client.post(f"/api/bodies/{robot_id}/token")).json()


async def _play(recordings: list["Samples"], emulator: "Emulator") -> None:
    """Like a polite person: each recording waits for the reply to the one before, and for a pause."""
    import asyncio

    for samples in recordings:
        quiet_s = 0.0
        while quiet_s < QUIET_BEFORE_AUDIO_S:
            await asyncio.sleep(POLL_S)
            quiet_s = 0.0 if emulator.deaf else quiet_s + POLL_S
        await emulator.hear(samples)
        give_up_at = time.monotonic() + REPLY_WAIT_S
        while not emulator.deaf and time.monotonic() < give_up_at:
            await asyncio.sleep(POLL_S)


def _start_sound(path: Path) -> None:
    from indwell.audio import HEARING_RATE, SILENCE, Sound

    path.write_bytes(Sound(SILENCE, HEARING_RATE).wav())


def _append_sound(path: Path, pcm: bytes) -> None:
    """The file is whole after each utterance, however the command ends."""
    import soundfile

    with path.open("r+b") as file, soundfile.SoundFile(file, "r+") as sound:
        sound.seek(0, soundfile.SEEK_END)
        sound.buffer_write(pcm, "int16")


def _line(record: dict[str, Any]) -> str:
    details = {key: value for key, value in record.items() if key not in ("at", "what", "message")}
    words = (f"{key}={value}" for key, value in (record.get("message", {}) | details).items())
    clock = time.strftime("%H:%M:%S", time.localtime(record["at"]))
    return printable(" ".join([clock, record["what"].replace("_", " "), *words]))
