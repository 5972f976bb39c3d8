"""What every conversation shares in order to wear a body, and how a model's reading of a request is got."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from pydantic import BaseModel

from indwell.bodies.actions import Step
from indwell.bodies.ainekio.repertoire import Declared, actions_of
from indwell.bodies.words import Phrasebook, Reader, Request, false_motion_cases
from indwell.conversation.own_voice import OwnVoice
from indwell.errors import BadInput, ModelFailed
from indwell.models.encoders import Embedder
from indwell.models.language_model import LanguageModel, Message
from indwell.work.movement import Mover

MUST_UNDERSTAND = 0.7
"""A model that never calls a tool makes no false motion either."""


class Verdict(BaseModel):
    model: str
    passed: bool
    false_motions: int
    """Calls on a non-command, and wrong calls on a command."""
    non_commands: int
    understood: int
    commands: int


@dataclass
class Embodiment:
    mover: Mover
    model: LanguageModel
    model_name: Callable[[], str]
    embedder: Embedder | None
    floor: asyncio.Lock
    own_voice: OwnVoice
    native_tools: bool
    """Whether the model is offered tools in the form it was trained on. Held to a grammar, it may pick at random."""

    async def interpret(self, reader: Reader, text: str, context: Sequence[Message]) -> tuple[Request | None, bool]:
        """A roundabout request, and whether a model that passed the false-motion test found it."""
        tested = self.model_name() in self.mover.bodies.roster.stored.tested_models
        if tested or self.native_tools:
            with suppress(ModelFailed):  # Not every server takes tools.
                calls = await self._calls(reader, text, context)
                if calls and (request := reader.from_model(text, calls)):
                    return request, tested
        return await asyncio.to_thread(reader.guess, text, self.embedder.embed if self.embedder else None), False

    async def test_model(self, language: str) -> Verdict:
        """The model alone is tested, without the wording rules that shield it in a conversation."""
        if not self.model.style.calls_tools:
            raise BadInput(
                "This language model is too small to move a body unconfirmed. Use a larger tier or --llm-url."
            )
        reader = Reader(list(actions_of(Declared()).values()), {}, "", language)
        cases, false_motions, understood = false_motion_cases(language), 0, 0
        for text, meant in cases:
            calls = await self._calls(reader, text, [Message("system", ""), Message("user", text)])
            right = [call.name for call in calls] == [step.name for step in meant] and all(
                call.args.get(key, value) == value
                for call, step in zip(calls, meant, strict=True)
                for key, value in step.args.items()
                if not isinstance(value, int)  # Numbers are never taken from a model.
            )
            false_motions += bool(calls) and not right
            understood += bool(calls) and right
        commands, name, roster = sum(bool(meant) for _, meant in cases), self.model_name(), self.mover.bodies.roster
        passed = not false_motions and understood >= MUST_UNDERSTAND * commands
        others = tuple(each for each in roster.stored.tested_models if each != name)
        roster.update(tested_models=others + (name,) * passed)
        return Verdict(
            model=name,
            passed=passed,
            false_motions=false_motions,
            non_commands=len(cases) - commands,
            understood=understood,
            commands=commands,
        )

    async def _calls(self, reader: Reader, text: str, context: Sequence[Message]) -> list[Step]:
        async with self.floor:
            rule = Phrasebook(reader.language_of(text)).phrases.choose
            return [Step(call.name, call.arguments) for call in await self.model.choose(context, reader.tools(), rule)]
