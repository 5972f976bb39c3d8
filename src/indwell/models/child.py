"""The child's side of a sidecar. Orders arrive on standard input, so that no key shows in a process list."""

import json
import os
import sys
import threading
from typing import Any, NoReturn


def take_orders() -> dict[str, Any]:
    """Read the orders, and from then on exit when the parent's end of the pipe closes, however the parent ended."""
    orders: dict[str, Any] = json.loads(sys.stdin.readline())
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    return orders


def report_ready(port: int, device: str) -> None:
    print("READY", json.dumps({"port": port, "device": device}), flush=True)


def _exit_with_parent() -> NoReturn:
    sys.stdin.read()
    os._exit(0)
