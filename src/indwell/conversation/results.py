"""A tool's result in the engine's words. A small model that is shown 14 degrees goes on to say six."""

import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from indwell.languages import Phrases

MAX_FACTS = 6
MAX_CHARACTERS = 400


def read_out(output: str, phrases: Phrases) -> str:
    result: Any = output
    with suppress(ValueError, RecursionError):
        result = json.loads(output)
    if isinstance(result, dict) and (result.get("error") or False in (result.get("ok"), result.get("success"))):
        return f"{phrases.tool_failed} {_facts(result.get('error') or '')}".strip()
    return _facts(result) or phrases.tool_done


def _facts(result: Any) -> str:
    text = ". ".join(fact.rstrip(".") for fact in islice(_leaves(result, "", 4), MAX_FACTS))
    return text and f"{text[0].upper()}{text[1:MAX_CHARACTERS]}."


def _leaves(value: Any, name: str, depth: int) -> Iterator[str]:
    if isinstance(value, dict | list):
        for key, each in value.items() if isinstance(value, dict) else ((name, each) for each in value):
            yield from _leaves(each, key, depth - 1) if depth else ()
    elif isinstance(value, bool) and name in ("", "ok", "success"):
        return
    elif value is not None and (text := value.strip() if isinstance(value, str) else json.dumps(value)):
        yield f"{name.replace('_', ' ').capitalize()}: {text}" if name else text
