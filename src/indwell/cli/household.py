"""`indwell household`."""

import typer

household = typer.Typer(help="The people and pets that it knows by sight.", no_args_is_help=True)
