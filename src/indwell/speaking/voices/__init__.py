"""Every voice that Indwell can speak with, and the choice among them for each reply."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np

from indwell.audio import Sound
from indwell.errors import IndwellError, Unavailable
from indwell.home import Home
from indwell.models.arbiter import Arbiter
from indwell.models.sidecar import State
from indwell.models.store import Store
from indwell.settings import Settings, save_setting
from indwell.speaking.engines import Engines
from indwell.speaking.speech import PIECE_S
from indwell.speaking.voice import Voice
from indwell.speaking.voices.candidates import Candidate, Casting, Choice
from indwell.speaking.voices.relay import Relay
from indwell.speaking.voices.runners import LineRunner, Runner, StreamingRunner
from indwell.speaking.voices.shared_work import SharedWork
from indwell.speaking.voices.shelf import Shelf

__all__ = ["Candidate", "Choice", "VoiceStatus", "Voices"]

REST_S = (2, 15, 60, 300)
"""How long a voice is passed over, after each failure in a row."""
DOWNLOAD_REST_S = 600
IDLE_S = 600
"""An engine that has not spoken for this long is ended, unless it spoke last."""
WATCH_S = 5


@dataclass(frozen=True)
class VoiceStatus:
    name: str
    device: str
    state: State
    pid: int | None
    restarts: int


@dataclass(frozen=True)
class _Fault:
    error: IndwellError
    in_a_row: int
    rests_until: float


class Voices:
    def __init__(self, home: Home, settings: Settings, store: Store, arbiter: Arbiter) -> None:
        self.engines = Engines(home.folder)
        self.casting = Casting(self.engines, settings)
        self.shelf = Shelf(store)
        self._home, self._arbiter = home, arbiter
        self._runners: dict[str, Runner] = {}
        self._faults: dict[Candidate, _Fault] = {}
        self._asked: tuple[Choice | None, str] = (None, settings.language)
        self._in_use: Candidate | None = None
        self._work = SharedWork()
        self._closed = False

    async def prepare(self, wanted: Choice | None, language: str) -> None:
        """Download and load what `voice_for` will use. Raises only if no voice works."""
        self._asked = (wanted, language)
        lineup = self.casting.lineup(wanted, language)
        *better, last = [*filter(self._may_try, lineup.candidates[:-1]), lineup.candidates[-1]]
        for candidate in better:
            with suppress(IndwellError):
                return await self._take_up(candidate, lineup.language)
        return await self._take_up(last, lineup.language)

    def voice_for(self, wanted: Choice | None, language: str) -> Voice:
        """For one reply."""
        self._asked = (wanted, language)
        lineup = self.casting.lineup(wanted, language)
        awake = list(filter(self._may_try, lineup.candidates))
        at_hand = list(filter(self._is_at_hand, awake))
        if awake and awake[0] not in at_hand:
            self._work.start(awake[0], partial(self._fetch, awake[0]))
        # A default that has just failed is better than silence: its engine has been restarted since.
        last_resort = next(filter(self._is_at_hand, lineup.defaults), lineup.defaults[-1])
        away = {name for name, runner in self._runners.items() if runner.is_restarting} - {last_resort.backend}
        at_hand = [candidate for candidate in at_hand if candidate.backend not in away]
        load = partial(self._load, language=lineup.language)
        return Relay(lineup.language, [*at_hand, last_resort], load, self._report)

    def planned(self, wanted: Choice | None, language: str) -> str | None:
        """The store's name for what `prepare` needs first; None if that voice needs no download."""
        best = self.casting.lineup(wanted, language).candidates[0]
        return next(iter([*self.shelf.missing(best), *best.downloads.values()]), None)

    @property
    def notices(self) -> list[str]:
        """Why a better voice than the one in use is not speaking."""
        lineup = self.casting.lineup(*self._asked)
        notices = [*lineup.refusals]
        for candidate in lineup.candidates:
            if candidate in self._work:
                notices.append(f"{candidate.label} is being downloaded.")
            elif candidate in self._faults:
                notices.append(f"{candidate.label} is not in use: {self._faults[candidate].error}")
            else:
                break
        return notices

    def status(self) -> list[VoiceStatus]:
        """The voice in use first. One that has failed and been replaced is a notice instead."""
        held = [(each, runner.sidecar) for runner in self._runners.values() for each in runner.held]
        return [
            VoiceStatus(each.label, sidecar.device, sidecar.state, sidecar.pid, sidecar.restarts)
            for each, sidecar in sorted(held, key=lambda pair: pair[0] != self._in_use)
            if each == self._in_use or each not in self._faults
        ]

    async def download(self, candidate: Candidate) -> None:
        if not self.shelf.has(candidate):
            await self._work.finish(candidate, partial(self._fetch, candidate))

    async def sample(self, candidate: Candidate, text: str, language: str) -> Sound:
        """With no fallback."""
        runner = await self._load(candidate, language)
        runner.favour(self._in_use)  # Trying one voice after another must not unload the character's.
        say = runner.begin_sentence(candidate, language)
        pieces = [await say(text, True, PIECE_S)]
        while not pieces[-1].done:
            pieces.append(await say(text, True, PIECE_S))
        return Sound(np.concatenate([piece.sound.samples for piece in pieces]), pieces[0].sound.rate)

    def choose(self, language: str, candidate: Candidate | None) -> None:
        """Make it the user's own choice, from the next reply on. None goes back to the character's voice."""
        save_setting(self._home.config, ("voice", language), candidate.choice.model_dump() if candidate else None)
        self.casting.chosen.pop(language, None)
        if candidate:
            self.casting.chosen[language] = candidate.choice
            self._faults.pop(candidate, None)

    async def aclose(self) -> None:
        self._closed = True
        await self._work.close()
        self._runners.clear()

    def _may_try(self, candidate: Candidate) -> bool:
        return candidate not in self._faults or self._faults[candidate].rests_until <= _now()

    def _is_at_hand(self, candidate: Candidate) -> bool:
        runner = self._runners.get(candidate.backend)
        return bool(runner and candidate in runner.held) or self.shelf.has(candidate)

    async def _take_up(self, candidate: Candidate, language: str) -> None:
        await self.download(candidate)
        try:
            await self._load(candidate, language)
        except IndwellError as error:
            self._report(candidate, error)
            raise
        self._report(candidate, None)

    async def _fetch(self, candidate: Candidate) -> None:
        try:
            await self.shelf.fetch(candidate)
        except IndwellError as error:
            self._faults[candidate] = _Fault(error, 0, _now() + DOWNLOAD_REST_S)
            raise
        self._faults.pop(candidate, None)

    async def _load(self, candidate: Candidate, language: str) -> Runner:
        if not self._is_at_hand(candidate):
            await self.download(candidate)
        engine = self.engines.get(candidate.backend)
        if (outdated := self._runners.get(engine.id)) and outdated.engine is not engine:
            self._retire(outdated)
        if self._closed:
            raise Unavailable("Indwell is stopping. Start it again with `indwell`.")
        if not (runner := self._runners.get(engine.id)):
            kind = StreamingRunner if engine.manifest.read.format == "pieces" else LineRunner
            runner = kind(engine, self.casting.server_of(engine), self.shelf, self._arbiter, self._home.logs)
            self._runners[engine.id] = runner
            self._work.start(runner, partial(self._keep, runner))
        await runner.load(candidate, language)
        return runner

    async def _keep(self, runner: Runner) -> None:
        """Own the runner until it is idle, replaced or removed."""
        try:
            while self._is_wanted(runner):
                await asyncio.sleep(WATCH_S)
            del self._runners[runner.engine.id]
        finally:
            await runner.close()

    def _is_wanted(self, runner: Runner) -> bool:
        installed = self.engines.working().get(runner.engine.id) is runner.engine
        return installed and (self._in_use in runner.held or _now() - runner.used_at < IDLE_S)

    def _retire(self, runner: Runner) -> None:
        del self._runners[runner.engine.id]
        self._work.cancel(runner)

    def _report(self, candidate: Candidate, error: IndwellError | None) -> None:
        earlier = self._faults.pop(candidate, None)
        if not error:
            self._in_use = candidate
            return
        in_a_row = earlier.in_a_row if earlier else 0
        self._faults[candidate] = _Fault(error, in_a_row + 1, _now() + REST_S[min(in_a_row, len(REST_S) - 1)])


def _now() -> float:
    return asyncio.get_running_loop().time()
