"""Decides what a cut utterance asks for, and whether that is beyond doubt."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from indwell.bodies.words.pieces import Cutter, Piece
from indwell.bodies.words.readings import MAX_STEPS, Request, Unable
from indwell.bodies.words.utterance import Utterance, vetoed
from indwell.bodies.words.vocabulary import Term, fitted
from indwell.languages.action_words import load_commands

MAX_WORDS = 45
_NUMBER = re.compile(r"\d{1,9}")
_MOVES = ("command", "fragment")


def request_in(utterance: Utterance, terms: Sequence[Term]) -> Request | Unable | None:
    if utterance.quotes or len(utterance.bodies) > 1 or utterance.words.count(" ") >= MAX_WORDS:
        return None
    pieces, sequence = Cutter(utterance, terms).pieces(), _Sequence()
    if not all(map(sequence.take, pieces)) or sequence.retracted or not sequence.commands:
        return None
    if not _meant(pieces, utterance):
        return None
    commands, amid_talk = sequence.commands, any(piece.kind == "talk" for piece in pieces)
    if lacking := [command for command in commands if command.action is None]:
        plain = not amid_talk and not any(command.doubtful for command in lacking)
        return Unable("cannot", utterance.language) if plain else None
    fits = [fit for command in commands if command.action and (fit := fitted(command.action, command.slots))]
    if len(fits) < len(commands):
        return None
    exact = len(fits) <= MAX_STEPS and all(exact for _, exact in fits)
    endless = any(command.action and command.action.continuous for command in commands[:-1])
    clear = exact and not (amid_talk or endless or sequence.doubtful) and _direct(pieces, utterance)
    return Request(tuple(step for step, _ in fits[:MAX_STEPS]), utterance.body, clear, utterance.language)


@dataclass
class _Sequence:
    """The commands so far, after repeats and corrections."""

    commands: list[Piece] = field(default_factory=list)
    doubtful: bool = False
    retracted: bool = False
    """Whether a correction still waits for what is meant instead."""
    _joined: bool = False
    _apart: bool = True
    _times: int = 1

    def take(self, piece: Piece) -> bool:
        """Whether the piece makes sense here."""
        if piece.kind in _MOVES:
            return self._move(piece)
        if piece.kind == "repeat":
            self._repeat(piece)
        self._joined |= piece.kind in ("joiner", "ordinal")
        self._apart |= bool(piece.mark)
        if piece.kind == "correction":
            self.doubtful, self.retracted = True, bool(self.commands)
            # "No dance" forbids what "No, dance" asks for.
            return bool(self.commands or piece.mark)
        return True

    def _repeat(self, piece: Piece) -> None:
        times = min(int(_NUMBER.findall(piece.text)[0]), MAX_STEPS + 1)
        # After several commands, it could mean the last one or all of them.
        self.doubtful |= len(self.commands) > 1 and not self._joined
        if self.commands and not self._joined:
            self.commands[-1:] *= times
        else:
            self._times = times

    def _move(self, piece: Piece) -> bool:
        last = self.commands[-1] if self.commands else None
        if piece.kind == "fragment":
            if not last or last.action is not piece.action:
                return False
            if not self._joined:
                piece, self.retracted = replace(piece, slots=last.slots | piece.slots), True
        if self.retracted:
            self.commands.pop()
        unjoined = last is not None and not self._joined and not self.retracted
        insisting = unjoined and last is not None and last.action is piece.action
        if insisting and last and last.slots.items() <= piece.slots.items():
            self.commands.pop()
            self.doubtful |= bool(piece.slots)
        else:
            self.doubtful |= insisting or (unjoined and not self._apart)
        self.doubtful |= piece.doubtful or self.retracted
        self.commands += [piece] * self._times
        self.retracted, self._joined, self._apart, self._times = False, False, bool(piece.mark), 1
        return True


def _urged(pieces: Sequence[Piece], utterance: Utterance) -> bool:
    insists = load_commands(utterance.language).cues.insistence.search(utterance.words)
    return bool(insists) or any(piece.kind in ("request", "address") for piece in pieces)


def _meant(pieces: Sequence[Piece], utterance: Utterance) -> bool:
    """Whether the commands are addressed to a body, and not items of a list, directions or a figure of speech."""
    cues, kinds = load_commands(utterance.language).cues, {piece.kind for piece in pieces}
    if not kinds.isdisjoint(("talk", "suggestion")) and cues.figurative.search(utterance.words):
        return False
    if "talk" not in kinds:
        return True
    if vetoed(utterance):
        return False
    if "ability" in kinds or _urged(pieces, utterance):
        return True
    for before, after in pairwise(pieces):
        if "talk" in (before.kind, after.kind) and before.mark == ",":
            other = after if before.kind == "talk" else before
            if other.kind == "joiner" or (other is before and other.kind == "command" and " " not in other.text):
                return False
    return not any(cues.everyday.fullmatch(piece.text) for piece in pieces if piece.kind == "command")


def _direct(pieces: Sequence[Piece], utterance: Utterance) -> bool:
    """Whether the wording around the commands leaves no doubt that they are wanted now."""
    words = load_commands(utterance.language)
    cues, kinds = words.cues, {piece.kind for piece in pieces}
    commands = [piece for piece in pieces if piece.kind in _MOVES]
    last_joiners = (piece for piece in pieces if piece.kind == "joiner" and piece.end > commands[-1].end)
    unfinished = any(not words.glue.filler.fullmatch(piece.text) for piece in last_joiners)
    if unfinished or "suggestion" in kinds or cues.hedge.search(utterance.words):
        return False
    if "ability" in kinds:
        return bool(cues.insistence.search(utterance.words)) or any(_NUMBER.search(piece.text) for piece in commands)
    if ("?" in utterance.marked and "request" not in kinds) or ("ordinal" in kinds and len(commands) == 1):
        return False
    everyday = len(commands) == 1 and cues.everyday.fullmatch(commands[0].text)
    return _urged(pieces, utterance) or not (everyday or cues.figurative.search(utterance.words))
