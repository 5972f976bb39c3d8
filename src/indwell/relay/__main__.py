"""The relay alone, for a computer that has only its few packages. Typer would more than double them."""

import sys
from argparse import ArgumentParser, BooleanOptionalAction
from dataclasses import fields

from indwell.errors import IndwellError
from indwell.relay.orders import ABOUT, HELP, Orders

parser = ArgumentParser(prog="python -m indwell.relay", description=ABOUT)
for field in fields(Orders):
    name = "url" if field.name == "url" else "--" + field.name.replace("_", "-")
    action = "store" if field.type is str else BooleanOptionalAction
    parser.add_argument(name, action=action, default=field.default, help=HELP[field.name])
orders = Orders(**vars(parser.parse_args()))
try:
    from indwell.relay.running import run_relay

    run_relay(orders)
except IndwellError as error:
    sys.exit(str(error))
except ModuleNotFoundError as error:
    sys.exit(f"The module {error.name} is missing. Run: pip install miniaudio numpy pywebrtc-audio 'websockets>=15'")
