"""Validation of the text messages, in both directions. `later` admits what twelve-servo bodies added."""

import json
import math
import re
from typing import Literal

from pydantic import ValidationError

from indwell.bodies.ainekio.messages import early
from indwell.bodies.ainekio.messages import later as extended
from indwell.bodies.ainekio.messages.shapes import MAX_SEQ, Message, Shape
from indwell.errors import BadInput

__all__ = ["MAX_SEQ", "Malformed", "Message", "check", "read"]

MAX_DEPTH = 16
_VARIANT_FIELD = {
    **dict.fromkeys(("intent", "event", "state"), "name"),
    **dict.fromkeys(("calibration", "balance", "motion_speed", "storage", "robot_settings"), "op"),
}
_WORD = re.compile(r"[a-z0-9_]{1,32}")
_SURROGATE = re.compile("[\ud800-\udfff]")


class Malformed(BadInput):
    """`nak` is the code with which a body refuses the message, and `seq` its number if one was readable."""

    def __init__(
        self,
        reason: str,
        about: object = None,
        *,
        unknown_variant_of: str | None = None,
        code: str | None = None,
    ) -> None:
        super().__init__(reason, code=code)
        seq = about.get("seq") if isinstance(about, dict) else None
        self.seq: int | None = seq if type(seq) is int and 1 <= seq <= MAX_SEQ else None
        unknown_intent = unknown_variant_of == "intent" and self.seq is not None
        self.nak: Literal["malformed", "unknown"] = "unknown" if unknown_intent else "malformed"
        self.unknown_event = unknown_variant_of == "event"


def read(text: str, *, later: bool) -> Message:
    try:
        message = json.loads(text)
    except (ValueError, RecursionError):
        raise Malformed("The message is not valid JSON.") from None
    return check(message, later=later)


def check(message: object, *, later: bool) -> Message:
    """The message itself, if it is valid. No error quotes a field's value, which may be a secret."""
    if not isinstance(message, dict):
        raise Malformed("The message is not a JSON object.")
    if message.get("t") == "hello" and type(message.get("ver")) is int and message["ver"] != 1:
        raise Malformed("In hello, ver must be 1: no other protocol version is spoken here.", code="ver")
    if not _is_plain(message, MAX_DEPTH):
        raise Malformed("The message is nested too deeply, or holds a number or text that is not usable.", message)
    try:
        _shape_of(message, later).model.model_validate(message)
    except ValidationError as error:
        problem = error.errors(include_input=False, include_url=False)[0]
        field = ".".join(str(part) for part in problem["loc"] if type(part) is int or _WORD.fullmatch(str(part)))
        reason = problem["msg"].removeprefix("Value error, ")
        place = f"In {message['t']}, {field} is not valid" if field else f"The {message['t']} message is not valid"
        # The cause is left out because it quotes the input.
        raise Malformed(f"{place}: {reason[0].lower()}{reason[1:]}.", message) from None
    return message


def _is_plain(value: object, depth: int) -> bool:
    """Even a field that is ignored gets logged and passed on, so it has to survive being written as JSON."""
    if isinstance(value, float):
        return math.isfinite(value)
    if isinstance(value, int):
        return value.bit_length() <= 64
    if isinstance(value, str):
        return value.isascii() or not _SURROGATE.search(value)
    if isinstance(value, dict):
        return all(isinstance(key, str) for key in value) and _is_plain([*value, *value.values()], depth)
    if isinstance(value, list | tuple):
        return depth > 0 and all(_is_plain(member, depth - 1) for member in value)
    return value is None


def _shape_of(message: Message, later: bool) -> Shape:
    kind = message.get("t")
    if not isinstance(kind, str) or not _WORD.fullmatch(kind):
        raise Malformed("The message has no t that names its type.", message)
    shapes = extended.SHAPES if later else early.SHAPES
    if field := _VARIANT_FIELD.get(kind):
        variant = message.get(field)
        if not isinstance(variant, str) or not variant:
            raise Malformed(f"In {kind}, {field} is missing or not text.", message)
        if shape := shapes.get(f"{kind}/{variant}"):
            return shape
        shown = f" {variant}" if _WORD.fullmatch(variant) else ""
        raise Malformed(f"In {kind}, the {field}{shown} is not known.", message, unknown_variant_of=kind)
    if shape := shapes.get(extended.plan_key(message) if later and kind == "motion_plan" else kind):
        return shape
    raise Malformed(f"The type t={kind} is not known.", message)
