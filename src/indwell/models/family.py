"""Ending a process together with all that it started."""

import os
import signal
import sys
from contextlib import suppress

import psutil


def kill_family(leader: int) -> None:
    """`leader` was started in a session of its own. It may be the caller, or dead already."""
    descendants = []
    with suppress(psutil.Error):
        descendants = psutil.Process(leader).children(recursive=True)
    for process in descendants:
        with suppress(psutil.Error):
            process.kill()
    with suppress(OSError):
        if sys.platform == "win32":
            os.kill(leader, signal.SIGTERM)
        else:
            os.killpg(leader, signal.SIGKILL)  # The group also holds those whose parent has ended.
