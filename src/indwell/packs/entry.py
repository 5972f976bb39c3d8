"""What a listing knows of a pack, and which of several with one id is the one that counts."""

import copy
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

from indwell.packs.contents import folded


def one_line(text: str) -> str:
    return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]", " ", text).split())


class Entry:
    def __init__(self, folder: Path, pack_id: str, name: str = "", *, bundled: bool = False) -> None:
        self.folder = folder
        self.id = pack_id
        self.name = name
        self.bundled = bundled
        self.fault: str | None = None
        """Why it cannot be used."""
        self.warnings: list[str] = []

    @property
    def valid(self) -> bool:
        return self.fault is None

    @property
    def problems(self) -> list[str]:
        """The fault, if there is one, and then the warnings."""
        return [one_line(problem) for problem in (self.fault, *self.warnings) if problem]

    def status(self) -> dict[str, Any]:
        return {"id": self.id, "name": self.name, "valid": self.valid, "problems": self.problems}


Listed = TypeVar("Listed", bound=Entry)


def ranked(own: Sequence[Listed], bundled: Sequence[Listed]) -> list[Listed]:
    """By id, broken ones included. A user's pack hides a bundled one of the same id."""
    winners: dict[str, Listed] = {}
    losers = []
    for pack in sorted(own, key=lambda pack: (folded(pack.folder.name) != pack.id, pack.folder.name != pack.id)):
        if (winner := winners.setdefault(pack.id, pack)) is not pack:
            losers.append(loser := copy.copy(pack))
            loser.fault = f"The pack in {winner.folder} has the id '{pack.id}' too. Give this one another."
    chosen = {pack.id: pack for pack in bundled} | winners
    return sorted((*chosen.values(), *losers), key=lambda pack: pack.id)
