"""What the engine says about a body, in its own words."""

from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from typing import Any, Literal

from indwell.bodies.actions import Action, Step
from indwell.bodies.words.vocabulary import entry_for, is_number, parameters_of, spoken_name
from indwell.languages import load_language
from indwell.languages.action_words import load_lexicon, load_speech

MAX_ABILITIES = 6


class Phrasebook:
    def __init__(self, language: str) -> None:
        self.language = load_language(language).code
        self.phrases = load_speech(language).phrases
        self._wordings = load_speech(language).wordings
        self._lexicon = load_lexicon(language)

    def doing(self, steps: Sequence[Step], actions: Mapping[str, Action]) -> str:
        """Completes "Shall I ...?"."""
        moves = [self._move(step, actions.get(step.name) or Action(step.name, "none")) for step in steps] or [""]
        return reduce(lambda first, second: self._wordings.then.format(first=first, second=second), moves)

    def label(self, action: Action) -> str:
        name = self._name(action)
        return name[:1].upper() + name[1:]

    def listing(self, names: Iterable[str], conjunction: Literal["and", "or"]) -> str:
        *others, last = list(names) or [""]
        return f"{', '.join(others)} {self._wordings.conjunctions[conjunction]} {last}" if others else last

    def abilities(self, actions: Iterable[Action]) -> str:
        """Completes "I can ...". The language's own order puts the plainest first."""
        ranks = {name: rank for rank, name in enumerate(self._lexicon.actions)}
        spoken = sorted(
            (action for action in actions if action.spoken), key=lambda action: ranks.get(action.name, len(ranks))
        )
        names = list(dict.fromkeys(map(self._ability, spoken))) or [self._wordings.nothing]
        if len(names) > MAX_ABILITIES:
            names[MAX_ABILITIES:] = [self._wordings.more]
        return self.listing(names, "and")

    def reason(self, code: str) -> str:
        """Completes "because ..."."""
        return self._wordings.reasons.get(code, self._wordings.unknown_reason)

    def _name(self, action: Action) -> str:
        entry = entry_for(action, self.language)
        worded = action.name in self._lexicon.actions or self.language in action.wording
        return entry.label or (entry.doing if worded and "{" not in entry.doing else spoken_name(action.name))

    def _ability(self, action: Action) -> str:
        entry = entry_for(action, self.language)
        return entry.ability or (self._name(action) if "{" in entry.doing else entry.doing)

    def _move(self, step: Step, action: Action) -> str:
        entry, parameters = entry_for(action, self.language), parameters_of(action)
        args = {name: parameter["default"] for name, parameter in parameters.items() if "default" in parameter}
        args |= step.args
        once = all(value == 1 for name, value in args.items() if is_number(parameters.get(name, {})))
        said = {"aim": self._aim(args)} | {name: self._value(name, value) for name, value in args.items()}
        try:
            return ((once and entry.doing_once) or entry.doing).format_map(said)
        except KeyError:
            return self._name(action)

    def _aim(self, args: Mapping[str, Any]) -> str:
        aim = self._lexicon.aim
        offsets = [
            signs[value < 0].format(size=f"{abs(value):g}")
            for name, signs in aim.signs.items()
            if (value := args.get(name)) and isinstance(value, int | float)
        ]
        return self.listing(offsets, "and") or aim.centre

    def _value(self, parameter: str, value: Any) -> str:
        if isinstance(value, int | float):
            counting = self._wordings.counting
            return counting[int(value)] if value in range(len(counting)) else f"{value:g}"
        words = self._lexicon.all_values.get(parameter, {}).get(str(value))
        return words.said if words else spoken_name(value)
