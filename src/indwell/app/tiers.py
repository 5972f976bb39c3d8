"""Finding the largest language model that this machine can fetch, load and answer with in time."""

import asyncio
import contextlib
from functools import partial
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from indwell.errors import Unavailable
from indwell.home import write_private
from indwell.models.arbiter import Arbiter
from indwell.models.catalogue import catalogue
from indwell.models.embedded import EmbeddedModel
from indwell.models.language_model import Message, OutOfTokens
from indwell.models.machine import Machine, check_processor
from indwell.models.store import Store
from indwell.tasks import abandonable

SLOWEST_START_S = 0.9
"""For a reply's first words. Hearing and the voice add about a fifth of a second."""
FIRST_TOKENS = 4
_TRIAL = ("What shall we do on Sunday", "What would you cook for dinner", "Which book should I read next")


class Choice(BaseModel):
    """What a first run found out. Later runs on the same machine neither measure nor download again."""

    version: Literal[1] = 1
    machine: str
    tier: str
    notices: list[str] = []


class TierFinder:
    def __init__(self, machine: Machine, cache: Path, arbiter: Arbiter, logs: Path, timeout_s: float) -> None:
        self._machine = machine
        self._fingerprint = f"{machine.cores} cores, {machine.memory_gb:.0f} GB, {sorted(machine.usable_gpus)}"
        self._store = Store(cache)
        self._record = cache / "tier.json"
        self._new_model = partial(EmbeddedModel, arbiter=arbiter, logs=logs, timeout_s=timeout_s)

    def first_choice(self, asked: str) -> Choice:
        remembered = self._remembered() if asked == "auto" else None
        tier = self._machine.best_tier() if asked == "auto" else catalogue().tiers_from(asked)[0]
        return remembered or Choice(machine=self._fingerprint, tier=tier)

    async def start(self, asked: str) -> tuple[EmbeddedModel, Choice]:
        """A tier that was asked for by name is kept however slow it is."""
        check_processor()
        choice = self.first_choice(asked)
        first_run = asked == "auto" and not self._remembered()
        *larger, smallest = catalogue().tiers_from(choice.tier)
        for tier in larger:
            try:
                model = await self._start(tier, check_speed=first_run)
                break
            except Unavailable as error:
                choice.notices.append(f"The {tier} tier is not in use: {error} To try it again, pass --tier {tier}.")
        else:
            tier, model = smallest, await self._start(smallest, check_speed=False)
        choice.tier = tier
        if first_run:
            with contextlib.suppress(OSError):  # A read-only cache only costs the next start this search.
                write_private(self._record, choice.model_dump_json())
        return model, choice

    async def _start(self, tier: str, *, check_speed: bool) -> EmbeddedModel:
        name = catalogue().tiers[tier].language_model
        folder = await abandonable(partial(self._store.fetch, name))
        model = self._new_model(catalogue().model(name).style)
        async with contextlib.AsyncExitStack() as unless_sound:
            unless_sound.push_async_callback(model.sidecar.close)
            await model.start(folder)
            if check_speed:
                await _check_speed(model)
            unless_sound.pop_all()
        return model

    def _remembered(self) -> Choice | None:
        try:
            choice = Choice.model_validate_json(self._record.read_bytes())
        except (OSError, ValidationError):
            return None
        return choice if choice.machine == self._fingerprint and choice.tier in catalogue().tiers else None


async def _check_speed(model: EmbeddedModel) -> None:
    """Play a turn as it really goes: read ahead, have the last word revised, then answer."""
    clock, times = asyncio.get_running_loop().time, []
    system = Message("system", "You are a friendly companion. You are speaking aloud, so keep your answers short.")
    for question in _TRIAL:
        await model.prefill([system, Message("user", f"{question} or")])
        started = clock()
        await model.next_pieces([system, Message("user", f"{question}, then")])
        if not model.reused_tokens:
            raise Unavailable("its model reads the whole conversation again for every turn.")
        with contextlib.suppress(OutOfTokens):
            async for _ in model.reply([system, Message("user", f"{question}, then?")], FIRST_TOKENS):
                pass
        times.append(clock() - started)
    if min(times) > SLOWEST_START_S:
        raise Unavailable(f"it takes {min(times):.1f} s to start a reply on this machine.")
