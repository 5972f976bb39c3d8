"""The relay alone, for a computer that has only its few packages."""

import sys

import typer

from indwell.errors import IndwellError
from indwell.relay.command import relay

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.command()(relay)
try:
    app(prog_name="python -m indwell.relay")
except IndwellError as error:
    sys.exit(str(error))
except OSError as error:
    sys.exit(f"Cannot use {error.filename or 'a file'}: {error.strerror}.")
except ModuleNotFoundError as error:
    sys.exit(f"The relay needs the module {error.name}. See the install in docs/audio.md.")
