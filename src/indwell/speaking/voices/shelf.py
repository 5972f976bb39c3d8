"""The files that voices need."""

from functools import partial

from indwell.models.store import Store
from indwell.speaking.voices.candidates import Candidate
from indwell.tasks import abandonable


class Shelf:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._adopted: dict[Candidate, str] = {}

    def missing(self, candidate: Candidate) -> list[str]:
        """The names that the store would have to download."""
        return [name for name in candidate.downloads.values() if not self._store.has(name)]

    def has(self, candidate: Candidate) -> bool:
        return candidate in self._adopted if candidate.file else not self.missing(candidate)

    async def fetch(self, candidate: Candidate) -> None:
        if candidate.file:
            self._adopted[candidate] = await abandonable(partial(self._store.adopt_voice, candidate.file))
        for name in candidate.downloads.values():
            await abandonable(partial(self._store.fetch, name))

    def folders(self, candidate: Candidate) -> dict[str, str]:
        """By the placeholders of the engine's manifest."""
        names = candidate.downloads
        if candidate.file:
            names = dict.fromkeys(candidate.engine.manifest.voices.downloads, self._adopted[candidate])
        return {placeholder: str(self._store.folder(name).absolute()) for placeholder, name in names.items()}
