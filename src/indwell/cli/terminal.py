"""Reading from and writing to the terminal."""

import os
import re
import sys
from collections.abc import Coroutine
from typing import Any, TypeVar

T = TypeVar("T")
INTERRUPTED = 130
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: str) -> str:
    """Without control characters, so that a model or a pack cannot drive the terminal."""
    return _UNPRINTABLE.sub("", text)


def run(work: Coroutine[Any, Any, T]) -> T:
    import asyncio

    try:
        return asyncio.run(work)
    except (KeyboardInterrupt, asyncio.CancelledError):
        print(file=sys.stderr)
        sys.stdout.flush()
        # A thread may still be waiting for a line, and Python would wait for it in turn.
        os._exit(INTERRUPTED)


async def read_line(prompt: str) -> str | None:
    """None at the end of the input."""
    from indwell.tasks import abandonable

    if sys.stdin.isatty():
        print(prompt, end="", flush=True)
    line = await abandonable(sys.stdin.readline)
    return line.strip() if line else None
