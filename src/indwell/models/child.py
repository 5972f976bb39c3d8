"""The child's side of a sidecar. Orders arrive on standard input, so that no key shows in a process list."""

import json
import os
import sys
import threading
from collections.abc import Callable
from typing import Any, NoReturn


def take_orders(last_act: Callable[[], object] = lambda: None) -> dict[str, Any]:
    """Read the orders, and from then on live only as long as the parent."""
    orders: dict[str, Any] = json.loads(sys.stdin.readline())
    exit_with_parent(last_act)
    return orders


def exit_with_parent(last_act: Callable[[], object] = lambda: None) -> None:
    """Exit when the parent's end of standard input closes, however the parent ended."""
    threading.Thread(target=_await_parent, args=[last_act], daemon=True).start()


def report_ready(port: int, device: str) -> None:
    print("READY", json.dumps({"port": port, "device": device}), flush=True)
    os.dup2(2, 1)  # Nobody reads the pipe any more, and a full one would block.


def _await_parent(last_act: Callable[[], object]) -> NoReturn:
    # Not through sys.stdin: Python aborts at exit if a thread holds its lock, which would hide the real fault.
    while os.read(0, 1):
        pass
    last_act()
    os._exit(0)
