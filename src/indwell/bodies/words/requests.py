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
_ORDINALS = ("ordinal", "opening")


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
        plain = not amid_talk and not any(command.doubtful or command.bare for command in lacking)
        return Unable("cannot", utterance.language) if plain else None
    fits = [fit for command in commands if command.action and (fit := fitted(command.action, command.slots))]
    if len(fits) < len(commands):
        return None
    exact = len(fits) <= MAX_STEPS and all(exact for _, exact in fits)
    endless = any(command.action and command.action.continuous for command in commands[:-1])
    clear = exact and not (amid_talk or endless or sequence.doubtful or sequence.run_on) and _direct(pieces, utterance)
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
    _leading: bool = False
    """Whether the next command goes before the others."""
    run_on: bool = False
    """Whether commands follow each other without a break, and no joiner has yet shown them to be a list."""

    def take(self, piece: Piece) -> bool:
        """Whether the piece makes sense here."""
        if piece.kind in _MOVES:
            return self._move(piece)
        if piece.kind == "repeat":
            self._repeat(piece)
        if piece.kind == "opening" and piece.mark and len(self.commands) > 1:
            self.commands.insert(0, self.commands.pop())
            self.doubtful = True
        if piece.kind in ("opening", "joiner"):
            self._leading = piece.kind == "opening" and not piece.mark
            self.doubtful |= self._leading and len(self.commands) > 1
        self._joined |= piece.kind in ("joiner", *_ORDINALS)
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
        if last and (last.bare or piece.bare) and not (self._joined or self._apart or self.retracted):
            return False
        if self.retracted:
            self.commands.pop()
        unjoined = last is not None and not self._joined and not self.retracted
        insisting = unjoined and last is not None and last.action is piece.action
        if insisting and last and last.slots.items() <= piece.slots.items():
            self.commands.pop()
            self.doubtful |= bool(piece.slots) or (not self._apart and last.text != piece.text)
        else:
            run_on = unjoined and not self._apart
            self.doubtful |= insisting or (run_on and any(each and " " not in each.text for each in (last, piece)))
            self.run_on = run_on or (self.run_on and not self._joined)
        self.doubtful |= piece.doubtful or self.retracted or (self._leading and last is not None)
        place = 0 if self._leading else len(self.commands)
        self.commands[place:place] = [piece] * self._times
        self._leading = False
        self.retracted, self._joined, self._apart, self._times = False, False, bool(piece.mark), 1
        return True


def _insists(utterance: Utterance) -> bool:
    return bool(load_commands(utterance.language).cues.insistence.search(utterance.words))


def _urged(pieces: Sequence[Piece], utterance: Utterance) -> bool:
    return _insists(utterance) or any(piece.kind in ("request", "address") for piece in pieces)


def _nouns_wanted(kinds: set[str], count: int, utterance: Utterance) -> bool:
    """With nothing to show a wish or a sequence, "so cute" is a remark."""
    if count > 1:
        return "joiner" in kinds
    return "aside" not in kinds and (_insists(utterance) or not kinds.isdisjoint(("request", "suggestion", *_ORDINALS)))


def _meant(pieces: Sequence[Piece], utterance: Utterance) -> bool:
    """Whether the commands are addressed to a body, and not items of a list, directions or a figure of speech."""
    cues, kinds = load_commands(utterance.language).cues, {piece.kind for piece in pieces}
    if not kinds.isdisjoint(("talk", "suggestion", "tag")) and cues.figurative.search(utterance.words):
        return False
    moves = [piece for piece in pieces if piece.kind in _MOVES]
    only_nouns = all(piece.bare for piece in moves)
    if "talk" not in kinds:
        return not only_nouns or _nouns_wanted(kinds, len(moves), utterance)
    if only_nouns or vetoed(utterance):
        return False
    if "ability" in kinds or _urged(pieces, utterance):
        return True
    for before, after in pairwise(pieces):
        if "talk" in (before.kind, after.kind) and before.mark == ",":
            other = after if before.kind == "talk" else before
            if other.kind == "joiner" or (other is before and other.kind == "command" and " " not in other.text):
                return False
    return not any(cues.everyday.fullmatch(piece.text) for piece in moves)


def _direct(pieces: Sequence[Piece], utterance: Utterance) -> bool:
    """Whether the wording around the commands leaves no doubt that they are wanted now."""
    words = load_commands(utterance.language)
    cues, kinds = words.cues, {piece.kind for piece in pieces}
    commands = [piece for piece in pieces if piece.kind in _MOVES]
    last_joiners = (piece for piece in pieces if piece.kind == "joiner" and piece.end > commands[-1].end)
    unfinished = any(not words.glue.filler.fullmatch(piece.text) for piece in last_joiners)
    if unfinished or "suggestion" in kinds or cues.hedge.search(utterance.words):
        return False
    if any(piece.bare for piece in commands):
        # A noun is a command only in a sequence with one that could be nothing else.
        sure = (not piece.bare and not cues.everyday.fullmatch(piece.text) for piece in commands)
        if "joiner" not in kinds or not any(sure):
            return False
    if "ability" in kinds:
        return _insists(utterance) or any(_NUMBER.search(piece.text) for piece in commands)
    if ("?" in utterance.marked and "request" not in kinds) or (len(commands) == 1 and kinds.intersection(_ORDINALS)):
        return False
    everyday = len(commands) == 1 and cues.everyday.fullmatch(commands[0].text)
    return _urged(pieces, utterance) or not (everyday or cues.figurative.search(utterance.words))
