"""The `indwell` command. Anything slow to import is imported by the command that needs it."""

import logging
import sys

import typer

from indwell.cli import (
    audio,
    bodies,
    camera,
    emulate,
    health,
    household,
    memory,
    overlay,
    packs,
    profiles,
    relay,
    say,
    serve,
    talk,
    voices,
    wake,
)
from indwell.cli.terminal import printable
from indwell.errors import IndwellError

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.callback(invoke_without_command=True)(serve.default)
for command in (
    serve.serve,
    talk.ask,
    talk.chat,
    say.say,
    health.status,
    health.doctor,
    health.token,
    overlay.overlay,
    relay.relay,
    memory.backup,
    memory.restore,
):
    app.command()(command)
for name, group in (
    ("memory", memory.memory),
    ("task", memory.task),
    ("profile", profiles.profile),
    ("pack", packs.pack),
    ("voice", voices.voice),
    ("engine", voices.engine),
    ("body", bodies.body),
    ("work", bodies.work),
    ("audio", audio.audio),
    ("wake", wake.wake),
    ("camera", camera.camera),
    ("household", household.household),
    ("emulate", emulate.emulate),
):
    app.add_typer(group, name=name)


def main() -> None:
    logging.basicConfig(format="%(message)s", level=logging.WARNING)
    # Not every console can show every reply, and not every pipe holds valid text.
    for stream in filter(None, (sys.stdin, sys.stdout, sys.stderr)):
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        app(prog_name="indwell")
    except IndwellError as error:
        sys.exit(printable(str(error)))
    except OSError as error:
        sys.exit(f"Cannot use {error.filename or 'a file'}: {error.strerror}. Check its permissions and the free disk.")
