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

_NUMBER = re.compile(r"\d{1,9}")
_MOVES = ("command", "fragment")


def request_in(utterance: Utterance, terms: Sequence[Term]) -> Request | Unable | None:
    if utterance.quotes or len(utterance.bodies) > 1:
        return None
    pieces = Cutter(utterance, terms).pieces()
    if not any(piece.kind == "command" for piece in pieces):
        return None
    amid_talk = any(piece.kind == "talk" for piece in pieces)
    if amid_talk and not _stands_out(pieces, utterance):
        return None
    sequence = _Sequence()
    if not all(map(sequence.take, pieces)) or sequence.retracted:
        return None
    commands = sequence.commands
    if any(command.action is None for command in commands):
        plain = not amid_talk and not any(command.doubtful for command in commands if command.action is None)
        return Unable("cannot", utterance.language) if plain else None
    fits = [fit for command in commands if command.action and (fit := fitted(command.action, command.slots))]
    if (
        not fits
        or len(fits) < len(commands)
        or any(0 in command.slots.values() for command in commands if _raised(command))
    ):
        return None
    exact = len(fits) <= MAX_STEPS and all(exact for _, exact in fits)
    endless = any(command.action and command.action.continuous for command in commands[:-1])
    clear = exact and not (amid_talk or endless or sequence.doubtful) and _direct(pieces, utterance)
    return Request(tuple(step for step, _ in fits[:MAX_STEPS]), utterance.body, clear, utterance.language)


def _raised(command: Piece) -> bool:
    fit = command.action and fitted(command.action, command.slots)
    return bool(fit and not fit[1])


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


def _stands_out(pieces: Sequence[Piece], utterance: Utterance) -> bool:
    """Whether commands amid other talk are meant, and not items of a list, directions or a figure of speech."""
    cues = load_commands(utterance.language).cues
    if vetoed(utterance) or cues.figurative.search(utterance.words):
        return False
    if any(piece.kind in ("request", "ability", "address") for piece in pieces) or cues.insistence.search(
        utterance.words
    ):
        return True
    for before, after in pairwise(pieces):
        if "talk" in (before.kind, after.kind) and before.mark == ",":
            other = after if before.kind == "talk" else before
            if other.kind == "joiner" or (other.kind == "command" and " " not in other.text):
                return False
    return not any(cues.everyday.fullmatch(piece.text) for piece in pieces if piece.kind == "command")


def _direct(pieces: Sequence[Piece], utterance: Utterance) -> bool:
    """Whether the wording around the commands leaves no doubt that they are wanted now."""
    cues = load_commands(utterance.language).cues
    kinds = {piece.kind for piece in pieces}
    commands = [piece for piece in pieces if piece.kind in _MOVES]
    insists = bool(cues.insistence.search(utterance.words))
    if "suggestion" in kinds or cues.hedge.search(utterance.words):
        return False
    if "ability" in kinds:
        return insists or any(_NUMBER.search(piece.text) for piece in commands)
    if "?" in utterance.marked and "request" not in kinds:
        return False
    if len(commands) > 1:
        return True
    urged = insists or not kinds.isdisjoint(("request", "address"))
    return "ordinal" not in kinds and (urged or not cues.everyday.fullmatch(commands[0].text))
