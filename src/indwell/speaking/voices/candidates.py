"""Which voices may say a reply, best first."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from indwell.errors import BadInput
from indwell.languages import shipped_languages
from indwell.settings import ServerSettings, Settings, VoiceChoice, is_loopback
from indwell.speaking.engines import Engine, Engines
from indwell.speaking.engines.manifest import ANY_LANGUAGE, fill

DEFAULT_ENGINE = "piper"
LAST_RESORT_LANGUAGE = "en"


class Choice(Protocol):
    @property
    def backend(self) -> str: ...

    @property
    def voice(self) -> str: ...


@dataclass(frozen=True)
class Candidate:
    """A voice whose name has been checked."""

    backend: str
    voice: str
    engine: Engine = field(compare=False)
    file: Path | None = None
    """A Piper voice that came as data."""
    file_stamp: tuple[int, ...] = ()
    """Makes an edited file another voice."""

    @property
    def label(self) -> str:
        return self.voice if self.backend == DEFAULT_ENGINE else f"{self.backend} {self.voice}"

    @property
    def choice(self) -> VoiceChoice:
        return VoiceChoice(backend=self.backend, voice=self.voice)

    @property
    def language(self) -> str | None:
        language = dict(self.engine.manifest.voices.listed()).get(self.voice)
        return None if language == ANY_LANGUAGE else language

    @property
    def downloads(self) -> dict[str, str]:
        return {} if self.file else dict(fill(self.engine.manifest.voices.downloads, {"voice": self.voice}))


@dataclass
class Lineup:
    language: str
    candidates: list[Candidate] = field(default_factory=list)
    defaults: list[Candidate] = field(default_factory=list)
    """Those of the candidates that nobody had to choose or install."""
    refusals: list[str] = field(default_factory=list)


def language_code(text: str) -> str:
    """Without its region. It may become an engine's argument, so anything else counts as the last resort."""
    found = re.fullmatch(r"([a-z]{2,3})([-_]\w+)*", text.lower())
    return found[1] if found else LAST_RESORT_LANGUAGE


class Casting:
    def __init__(self, engines: Engines, settings: Settings) -> None:
        self.chosen = dict(settings.voice)
        self._engines = engines
        self._servers = settings.engines

    def server_of(self, engine: Engine) -> ServerSettings:
        """The user's settings over the manifest's. An engine that Indwell launches has no url."""
        given, manifest = self._servers.get(engine.id, ServerSettings()), engine.manifest
        url = None if manifest.launch.command else given.url or manifest.ask.url
        return given.model_copy(update={"url": url, "model": given.model or manifest.ask.model})

    def is_online(self, engine: Engine) -> bool:
        """Whether text given to it leaves this machine."""
        url = self.server_of(engine).url
        return engine.manifest.online or bool(url and not is_loopback((url.host or "").strip("[]")))

    def named(self, choice: Choice, language: str, *, may_be_online: bool = True) -> Candidate:
        """One of an engine's own voices; never a file."""
        engine = self._engines.get(choice.backend.strip().lower())
        if not may_be_online and self.is_online(engine):
            message = f"The {engine.id} engine sends text to another machine, so only the owner can choose it."
            raise BadInput(f"{message} `indwell voice use` does that.", code="owner_only")
        return Candidate(engine.id, engine.manifest.voice_named(choice.voice, language), engine)

    def carried_or_named(self, choice: Choice, language: str, *, may_be_online: bool) -> Candidate:
        """Only for a choice from the settings or a checked pack, since it may be a file."""
        return self._carried(choice) or self.named(choice, language, may_be_online=may_be_online)

    def lineup(self, wanted: Choice | None, language: str) -> Lineup:
        lineup = Lineup(language := language_code(language))
        for choice, own in ((self.chosen.get(language), True), (wanted, False)):
            try:
                if choice:
                    lineup.candidates.append(self.carried_or_named(choice, language, may_be_online=own))
            except BadInput as error:
                lineup.refusals.append(f"The {'chosen' if own else 'pack'} voice is not in use: {error}")
        native, last = self._default(language), self._default(LAST_RESORT_LANGUAGE)
        lineup.defaults = [*native, *last]
        plain = [engine.id for engine in self._engines.working().values() if engine.manifest.fallback]
        plainer = [each for backend in plain for each in self._if_it_exists(VoiceChoice(backend=backend), language)]
        lineup.candidates = list(dict.fromkeys([*lineup.candidates, *native, *plainer, *last]))
        return lineup

    def _default(self, language: str) -> list[Candidate]:
        shipped = shipped_languages().get(language)
        return self._if_it_exists(VoiceChoice(voice=shipped.voice if shipped else ""), language)

    def _if_it_exists(self, choice: Choice, language: str) -> list[Candidate]:
        with suppress(BadInput):
            return [self.named(choice, language, may_be_online=False)]
        return []

    def _carried(self, choice: Choice) -> Candidate | None:
        file = Path(choice.voice)
        if not (choice.backend.lower() == DEFAULT_ENGINE and file.is_absolute() and file.suffix.lower() == ".onnx"):
            return None
        stamp: tuple[int, ...] = ()
        with suppress(OSError, ValueError):  # Converting it will say what is missing.
            facts = (file.stat(), file.with_name(f"{file.name}.json").stat())
            stamp = tuple(number for each in facts for number in (each.st_mtime_ns, each.st_size))
        return Candidate(DEFAULT_ENGINE, file.stem, self._engines.get(DEFAULT_ENGINE), file, stamp)
