"""A running engine. One that streams is a sidecar itself; any other runs under `hosting.host`."""

import asyncio
import base64
import sys
import uuid
from abc import ABC, abstractmethod
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from indwell.audio import SILENCE, SPEAKING_RATE, Sound, from_pcm
from indwell.errors import ModelFailed
from indwell.languages import shipped_languages
from indwell.models.arbiter import Arbiter, Urgency
from indwell.models.sidecar import Sidecar
from indwell.settings import ServerSettings
from indwell.speaking.engines import Engine
from indwell.speaking.engines.manifest import fill
from indwell.speaking.voice import SentenceVoice, Voiced
from indwell.speaking.voices.candidates import Candidate
from indwell.speaking.voices.shared_work import SharedWork
from indwell.speaking.voices.shelf import Shelf
from indwell.tasks import together

MAX_HELD_VOICES = 2
MAX_STREAMING_THREADS = 2
LOAD_TIMEOUT_S = 60
RESTART_WAIT_S = 10
MAX_LINES_AHEAD = 4
TURN_S = 0.2
"""How long a whole sentence in the making may keep hearing waiting for the cores."""
COUNTING = "1, 2, 3."
"""A sample that any language can say."""
NEEDS_MORE_TEXT = Voiced(Sound(SILENCE, SPEAKING_RATE), [], [], done=False)


class Runner(ABC):
    def __init__(self, engine: Engine, server: ServerSettings, shelf: Shelf, arbiter: Arbiter, logs: Path) -> None:
        self.engine = engine
        self.held: dict[Candidate, int | None] = {}
        """Each loaded voice with the process that loaded it, the latest used last."""
        self.used_at = asyncio.get_running_loop().time()
        self._server, self._shelf, self._arbiter = server, shelf, arbiter
        self._timeout_s = engine.manifest.ask.timeout_s
        self._values = {"python": sys.executable, "folder": str(engine.folder.absolute())}
        self._started = False
        self._loading = asyncio.Lock()
        self._work = SharedWork()
        self.sidecar = Sidecar(f"{engine.id} voice engine", self._program(), logs)

    @property
    def is_restarting(self) -> bool:
        return self._started and self.sidecar.state != "ready"

    def favour(self, candidate: Candidate | None) -> None:
        """If it is loaded, it is the last to make room."""
        if candidate and candidate in self.held:
            self.held[candidate] = self.held.pop(candidate)

    async def load(self, candidate: Candidate, language: str) -> None:
        self.used_at = asyncio.get_running_loop().time()
        if self.sidecar.state == "ready" and self.held.get(candidate) == self.sidecar.pid:
            self.favour(candidate)
        else:
            await self._work.finish(candidate, partial(self._load, candidate, language))

    async def close(self) -> None:
        await self._work.close()
        await self.sidecar.close()

    def expect(self, candidate: Candidate, language: str, text: str) -> None:  # noqa: B027  (optional)
        """An engine that streams starts soon enough without it."""

    @abstractmethod
    def begin_sentence(self, candidate: Candidate, language: str) -> SentenceVoice: ...

    @abstractmethod
    def _program(self) -> str | list[str]: ...

    @abstractmethod
    def _orders(self) -> dict[str, Any]: ...

    @abstractmethod
    async def _warm(self, candidate: Candidate, language: str) -> None: ...

    async def _load(self, candidate: Candidate, language: str) -> None:
        async with self._loading:
            if not self._started:
                await self._start()
            await self.sidecar.ready(RESTART_WAIT_S)
            others = [(each, pid) for each, pid in self.held.items() if each != candidate and pid == self.sidecar.pid]
            self.held = dict(others[1 - MAX_HELD_VOICES :])
            await self._warm(candidate, language)
            self.held[candidate] = self.sidecar.pid
            self.sidecar.on_restart = lambda: self._reload(language)

    def _reload(self, language: str) -> None:
        for latest in list(self.held)[-1:]:
            self._work.start(latest, partial(self._load, latest, language))

    async def _start(self) -> None:
        if lack := self.engine.lack(has_url=bool(self._server.url)):
            raise ModelFailed(lack)
        try:
            await self.sidecar.start(self._orders(), {"INDWELL_TOKEN": ""})
        except OSError as error:
            raise ModelFailed(
                f"The {self.sidecar.name} did not start: {error.strerror}. Run `indwell doctor`."
            ) from error
        self._started = True


class StreamingRunner(Runner):
    """Speaks a sentence piece by piece, while it is being written."""

    @property
    def _threads(self) -> int:
        return min(self._arbiter.cores, MAX_STREAMING_THREADS)

    def begin_sentence(self, candidate: Candidate, language: str) -> SentenceVoice:
        continuation = _continuation(language)
        sentence = {"voice": _key(candidate), "sentence": uuid.uuid4().hex, "continuation": continuation, "first": True}

        async def speak(text: str, complete: bool, seconds: float) -> Voiced:
            if not (complete or continuation):
                return NEEDS_MORE_TEXT
            request = sentence | {"text": text, "complete": complete, "seconds": seconds}
            sentence["first"] = False
            await self.sidecar.ready(self._timeout_s)  # Waiting for a restart must not hold the cores.
            ask = partial(self.sidecar.post, "/speak", request, self._timeout_s)
            return _voiced(await self._arbiter.run(Urgency.VOICE, ask, cores=self._threads))

        return speak

    def _program(self) -> list[str]:
        return list(fill(self.engine.manifest.launch.command, self._values | {"threads": str(self._threads)}))

    def _orders(self) -> dict[str, Any]:
        return {"threads": self._threads}

    async def _warm(self, candidate: Candidate, language: str) -> None:
        request = {
            "voice": _key(candidate),
            "downloads": self._shelf.folders(candidate),
            "sample": _continuation(language) or COUNTING,
            "keep": [_key(each) for each in self.held],
        }
        await self.sidecar.post("/load", request, LOAD_TIMEOUT_S)


class LineRunner(Runner):
    """Has each sentence made whole, and hands it out in pieces."""

    @cached_property
    def _lines(self) -> dict[tuple[Candidate, str, str], Voiced]:
        """Made, and not yet taken."""
        return {}

    def expect(self, candidate: Candidate, language: str, text: str) -> None:
        if (line := (candidate, language, text)) not in self._lines:
            self._work.start(line, partial(self._make, *line))

    def begin_sentence(self, candidate: Candidate, language: str) -> SentenceVoice:
        rest: Voiced | None = None

        async def speak(text: str, complete: bool, seconds: float) -> Voiced:
            nonlocal rest
            if not complete:
                return NEEDS_MORE_TEXT
            piece, rest = _split(rest or await self._take(candidate, language, text), seconds)
            return piece

        return speak

    def _program(self) -> str:
        return "indwell.speaking.hosting.host"

    def _orders(self) -> dict[str, Any]:
        url, key = self._server.url, self._server.api_key
        return {
            "manifest": self.engine.manifest.model_dump(mode="json"),
            "values": self._values | {"threads": str(self._arbiter.cores), "model": self._server.model},
            "url": url and str(url),
            "api_key": key and key.get_secret_value(),
        }

    async def _warm(self, candidate: Candidate, language: str) -> None:
        if not (self._server.url or self.engine.manifest.online):  # Someone else's server may charge for it.
            await self._take(candidate, language, COUNTING)

    async def _take(self, candidate: Candidate, language: str, text: str) -> Voiced:
        while (line := (candidate, language, text)) not in self._lines:
            await self._work.finish(line, partial(self._make, *line))
        return self._lines.pop(line)

    async def _make(self, candidate: Candidate, language: str, text: str) -> None:
        values = self._shelf.folders(candidate) | {"voice": candidate.voice, "language": language, "text": text}
        answered = asyncio.Event()

        async def ask() -> None:
            line = _voiced(await self.sidecar.post("/speak", {"values": values}, self._timeout_s))
            for never_taken in list(self._lines)[:-MAX_LINES_AHEAD]:
                del self._lines[never_taken]
            self._lines[candidate, language, text] = line
            answered.set()

        async def take_turns() -> None:
            while not (answered.is_set() or self._server.url):
                await self._arbiter.run(Urgency.VOICE, partial(_wait, answered, TURN_S))

        try:
            # One of the two always waits for the cores, so only hearing, which is more urgent, gets in between.
            await together(ask(), take_turns(), take_turns())
        finally:
            answered.set()


def _voiced(piece: dict[str, Any]) -> Voiced:
    rate = piece["rate"]
    return Voiced(
        Sound(from_pcm(base64.b64decode(piece["pcm"])), rate),
        [(phoneme, at / rate) for phoneme, at in piece["phonemes"]],
        [(offset, at / rate) for offset, at in piece["word_ends"]],
        piece["done"],
    )


async def _wait(event: asyncio.Event, timeout_s: float) -> None:
    with suppress(TimeoutError):
        await asyncio.wait_for(event.wait(), timeout_s)


def _key(candidate: Candidate) -> str:
    return f"{candidate.file} {candidate.file_stamp}" if candidate.file else candidate.voice


def _continuation(language: str) -> str:
    shipped = shipped_languages().get(language)
    return shipped.continuation if shipped else ""


def _split(line: Voiced, seconds: float) -> tuple[Voiced, Voiced]:
    """The first `seconds`, and the rest."""
    samples, rate = line.sound.samples, line.sound.rate
    if (cut := round(seconds * rate)) >= len(samples):
        return line, line
    cut_s = cut / rate
    phonemes = [(phoneme, at) for phoneme, at in line.phonemes if at <= cut_s]
    words = [(end, at) for end, at in line.word_ends if at <= cut_s]
    return Voiced(Sound(samples[:cut], rate), phonemes, words, done=False), Voiced(
        Sound(samples[cut:], rate),
        [(phoneme, at - cut_s) for phoneme, at in line.phonemes[len(phonemes) :]],
        [(end, at - cut_s) for end, at in line.word_ends[len(words) :]],
        done=True,
    )
