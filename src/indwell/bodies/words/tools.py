"""Actions as a larger model's tools, and its calls as steps."""

from collections.abc import Mapping, Sequence
from typing import Any

from indwell.bodies.actions import Action, Step
from indwell.bodies.words.guessing import clauses_of, numbers_in
from indwell.bodies.words.readings import MAX_STEPS
from indwell.bodies.words.utterance import Utterance
from indwell.bodies.words.vocabulary import entry_for, fitted, is_number, is_signed, parameters_of
from indwell.languages.action_words import load_trial


def suits_a_model(action: Action) -> bool:
    """A model's numbers are replaced by those in the text, which would lose a sign."""
    return not any(map(is_signed, parameters_of(action).values()))


def tool_for(action: Action, language: str) -> dict[str, Any]:
    description = entry_for(action, language).doing
    return {
        "type": "function",
        "function": {"name": action.name, "description": description, "parameters": action.schema},
    }


def steps_from(calls: Sequence[Step], utterance: Utterance, actions: Mapping[str, Action]) -> tuple[Step, ...]:
    """Empty if any call is invalid."""
    if len(calls) > MAX_STEPS or any(call.name not in actions for call in calls):
        return ()
    steps = []
    for call, words in zip(calls, _shares(utterance, len(calls)), strict=True):
        action = actions[call.name]
        parameters = parameters_of(action)
        if not call.args.keys() <= parameters.keys():
            return ()
        chosen = {name: str(value) for name, value in call.args.items() if not is_number(parameters[name])}
        if not (fit := fitted(action, {**chosen, **numbers_in(words, action, utterance.language)})):
            return ()
        steps.append(fit[0])
    return tuple(steps)


def _shares(utterance: Utterance, calls: int) -> list[str]:
    """The words that belong to each call; none where that cannot be told."""
    if calls == 1:
        return [utterance.words]
    splits = (clauses_of(text, utterance.language) for text in (utterance.words, utterance.marked))
    return next((clauses for clauses in splits if len(clauses) == calls), [""] * calls)


def false_motion_cases(language: str) -> list[tuple[str, tuple[Step, ...]]]:
    """Model-labelled utterances, each with the steps that it asks for. An argument that is left out may be any."""
    trial = load_trial(language)
    still: list[tuple[str, tuple[Step, ...]]] = [(text, ()) for text in trial.still]
    return still + [(case.text, (Step(case.action, dict(case.args)),)) for case in trial.moves]
