"""Each engine with its voices, from the manifests and the disk alone."""

from pydantic import BaseModel

from indwell.speaking.engines import Engine
from indwell.speaking.voices import Candidate, Voices


class VoiceView(BaseModel):
    backend: str
    voice: str
    language: str | None
    """None if it speaks many."""
    downloaded: bool


class EngineView(BaseModel):
    id: str
    description: str = ""
    bundled: bool = False
    online: bool = False
    """Whether text given to it leaves this machine. Only the user can choose such an engine, never a pack."""
    takes_other_names: bool = False
    problem: str | None = None
    """Why it cannot speak."""
    voices: list[VoiceView] = []


def list_engines(voices: Voices) -> list[EngineView]:
    broken = [EngineView(id=name, problem=problem) for name, problem in voices.engines.broken().items()]
    return [_view(voices, engine) for engine in voices.engines.working().values()] + broken


def _view(voices: Voices, engine: Engine) -> EngineView:
    return EngineView(
        id=engine.id,
        description=engine.manifest.description,
        bundled=engine.bundled,
        online=voices.casting.is_online(engine),
        takes_other_names=bool(engine.manifest.voices.pattern),
        problem=engine.lack(has_url=bool(voices.casting.server_of(engine).url)),
        voices=[
            VoiceView(backend=engine.id, voice=each.voice, language=each.language, downloaded=voices.shelf.has(each))
            for each in (Candidate(engine.id, name, engine) for name, _ in engine.manifest.voices.listed())
        ],
    )
