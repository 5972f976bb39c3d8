"""`indwell audio`."""

import typer

audio = typer.Typer(help="This computer's microphone and loudspeaker.", no_args_is_help=True)
