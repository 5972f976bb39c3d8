"""`indwell audio`."""

import json
import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from indwell.cli import options
from indwell.cli.terminal import printable
from indwell.errors import Unavailable

if TYPE_CHECKING:
    from indwell.relay.devices import Kind
    from indwell.settings.audio import AudioSettings

KINDS: tuple["Kind", ...] = ("microphone", "speaker")
METER_WIDTH = 40
METER_FLOOR_DB = -70
QUIET_DB = -40

audio = typer.Typer(help="This computer's microphone and loudspeaker.", no_args_is_help=True)
DeviceName = Annotated[str | None, Option(help="Part of its name, or alsa:NAME.")]


def _saved() -> "AudioSettings":
    from indwell.home import Home
    from indwell.settings import load_settings

    return load_settings(Home().config).audio


def _named(microphone: str | None, speaker: str | None) -> dict["Kind", str]:
    saved = _saved()
    return {
        "microphone": saved.microphone if microphone is None else microphone,
        "speaker": saved.speaker if speaker is None else speaker,
    }


@audio.command("list")
def list_devices(as_json: options.AsJson = False) -> None:
    """Show the microphones and speakers."""
    from indwell.relay.devices import available

    rows = [{"kind": kind, "name": each.name, "default": each.default} for kind in KINDS for each in available(kind)]
    if as_json:
        print(json.dumps(rows))
        return
    for row in rows:
        print(printable(f"{row['kind']:<12}{row['name']}{'  (default)' if row['default'] else ''}"))
    if not rows:
        print("There is no sound device. Plug one in, and check that this user may use it.")


@audio.command()
def use(
    microphone: DeviceName = None,
    speaker: DeviceName = None,
    far_field: Annotated[bool | None, Option(help="For voices from across a room.")] = None,
    echo_cancellation: Annotated[bool | None, Option(help="On at first, except behind a Reachy's own.")] = None,
    body: Annotated[str | None, Option(help="The body that they belong to.")] = None,
) -> None:
    """Talk through this computer's own devices whenever Indwell runs. What is not given stays as it was."""
    from indwell.relay.devices import Choice

    # Whole names are saved, so that a new default or a new device of a similar name changes nothing.
    names = {kind: Choice(kind, name).find().name for kind, name in _named(microphone, speaker).items()}
    _save(**names, far_field=far_field, echo_cancellation=echo_cancellation, body=body, enabled=True)
    print(printable(f"From its next start, Indwell hears '{names['microphone']}' and speaks on '{names['speaker']}'."))


@audio.command()
def off() -> None:
    """Leave this computer's devices alone."""
    _save(enabled=False)
    print("From its next start, Indwell opens no microphone of its own.")


def _save(**values: Any) -> None:
    from indwell.home import Home
    from indwell.settings import save_setting

    for key, value in values.items():
        if value is not None:
            save_setting(Home().config, ("audio", key), value)


@audio.command("test")
def try_devices(
    microphone: DeviceName = None,
    speaker: DeviceName = None,
    seconds: Annotated[int, Option(min=1, max=600, help="How long to listen after the tone.")] = 5,
    as_json: options.AsJson = False,
) -> None:
    """Play a tone, then show the microphone's level while you speak. Nothing is kept."""
    from indwell.relay.devices import Choice
    from indwell.relay.trial import try_out

    heard_on, played_on = (Choice(kind, name).find() for kind, name in _named(microphone, speaker).items())
    if not as_json:
        print(printable(f"A tone plays on '{played_on.name}'. After it, speak to '{heard_on.name}'."), flush=True)
    live = sys.stdout.isatty() and not as_json
    loudest_db = try_out(heard_on, played_on, seconds, _show_level if live else lambda _: None)
    print(end="\n" if live else "")
    if loudest_db is None:
        raise Unavailable(
            f"The microphone '{heard_on.name}' gives only zeros. Check that it is unmuted, and its cable."
        )
    if as_json:
        print(json.dumps({"microphone": heard_on.name, "speaker": played_on.name, "loudest_db": round(loudest_db)}))
        return
    advice = (
        "That is enough." if loudest_db > QUIET_DB else "That is faint: turn it up, or `indwell audio use --far-field`."
    )
    print(f"The loudest sound was {loudest_db:.0f} dB. {advice}")


def _show_level(level_db: float) -> None:
    bar = "#" * round(METER_WIDTH * (1 - level_db / METER_FLOOR_DB))
    print(f"\r[{bar:<{METER_WIDTH}}] {level_db:4.0f} dB", end="", flush=True)
