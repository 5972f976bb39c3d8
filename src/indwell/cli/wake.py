"""`indwell wake`."""

import typer

wake = typer.Typer(help="The wake word.", no_args_is_help=True)
