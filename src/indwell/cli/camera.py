"""`indwell camera`."""

import typer

camera = typer.Typer(help="Cameras.", no_args_is_help=True)
