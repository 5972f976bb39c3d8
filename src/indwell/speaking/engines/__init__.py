"""Voice engines are folders: the bundled ones, and those that the user has installed."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from indwell.documents import read_toml
from indwell.errors import BadInput
from indwell.speaking.engines.manifest import Manifest

MANIFEST = "engine.toml"
_BUNDLED = Path(__file__).with_name("bundled")
_EXAMPLES = Path(__file__).with_name("examples")


@dataclass(frozen=True)
class Engine:
    id: str
    folder: Path
    manifest: Manifest

    @property
    def bundled(self) -> bool:
        return self.folder.parent == _BUNDLED

    def lack(self, *, has_url: bool) -> str | None:
        """What it still needs on this machine."""
        name, launch = f"The {self.id} voice engine", self.manifest.launch
        if not (launch.command or has_url):
            return f"{name} has no server. Set url under [engines.{self.id}] in config.toml."
        absent = next((program for program in launch.needs if not shutil.which(program)), None)
        return absent and f"{name} needs the program {absent}. Install it, or add it to the PATH."


def _manifest_in(folder: Path) -> Path | None:
    return next((path for path in folder.glob("*") if path.name.lower() == MANIFEST and path.is_file()), None)


def read_engine(folder: Path) -> Engine:
    if not (path := _manifest_in(folder)):
        raise BadInput(f"{folder} holds no {MANIFEST}. Name an engine's folder, or one of: {', '.join(examples())}.")
    manifest = read_toml(path, Manifest)
    if manifest.read.format == "pieces" and folder.parent != _BUNDLED:
        raise BadInput(f'{path}: only the bundled Piper answers in pieces. Set read.format to "audio" or "pcm".')
    return Engine(manifest.id, folder, manifest)


def examples() -> list[str]:
    return sorted(path.parent.name for path in _EXAMPLES.glob(f"*/{MANIFEST}"))


def read_source(folder_or_example: str) -> Engine:
    folder = Path(os.path.expanduser(folder_or_example))  # noqa: PTH111  (Path's own raises for a name like ~draft)
    if not _manifest_in(folder) and folder_or_example.lower() in examples():
        folder = _EXAMPLES / folder_or_example.lower()
    engine = read_engine((folder.parent if folder.name.lower() == MANIFEST else folder).resolve())
    if (_BUNDLED / engine.id).exists():
        raise BadInput(f"'{engine.id}' is the id of a bundled engine. Give this one another id in {MANIFEST}.")
    return engine


class Engines:
    """Notices an engine that is installed, edited or removed while Indwell runs."""

    def __init__(self, home: Path) -> None:
        self._installed = home / "engines"
        self._bundled = {engine.id: engine for engine in map(read_engine, sorted(_BUNDLED.iterdir()))}
        self._seen: dict[Path, int] = {}
        self._working: dict[str, Engine] = {}
        self._broken: dict[str, str] = {}

    def working(self) -> dict[str, Engine]:
        self._refresh()
        return self._bundled | self._working

    def broken(self) -> dict[str, str]:
        """The reason, by the folder's name."""
        self._refresh()
        return self._broken

    def get(self, engine_id: str) -> Engine:
        if engine := self.working().get(engine_id):
            return engine
        source = engine_id if engine_id in examples() else "FOLDER"
        missing = f"The voice engine '{engine_id[:40]}' is not installed. Run `indwell engine install {source}`."
        raise BadInput(self._broken.get(engine_id, missing), code="not_found")

    def install(self, engine: Engine) -> Path:
        """Copy it whole or not at all, in place of any earlier one with its id."""
        target = self._installed / engine.id
        if self._installed.resolve().is_relative_to(engine.folder):
            raise BadInput(f"{engine.folder} holds Indwell's home. Move the engine to a folder of its own.")
        self._installed.mkdir(exist_ok=True)
        with TemporaryDirectory(dir=self._installed, prefix=".") as scratch:
            copy = shutil.copytree(engine.folder, Path(scratch, "new"), symlinks=True)
            if read_engine(copy).manifest != engine.manifest:
                raise BadInput(f"{MANIFEST} changed after it was shown. Run the command again.")
            if target.exists():
                target.rename(Path(scratch, "old"))
            return copy.rename(target)

    def remove(self, engine_id: str) -> None:
        if engine_id not in self.broken() and self.get(engine_id := engine_id.lower()).bundled:
            raise BadInput(f"'{engine_id}' is part of Indwell and cannot be removed. Choose another voice instead.")
        with TemporaryDirectory(dir=self._installed, prefix=".") as scratch:
            (self._installed / engine_id).rename(Path(scratch, "old"))

    def _refresh(self) -> None:
        manifests = filter(None, map(_manifest_in, sorted(self._installed.glob("[!.]*"))))
        seen = {path: path.stat().st_mtime_ns for path in manifests}
        if seen == self._seen:
            return
        self._seen, self._working, self._broken = seen, {}, {}
        for folder in (path.parent for path in seen):
            try:
                engine = read_engine(folder)
                if engine.id != folder.name or engine.id in self._bundled:
                    raise BadInput(f"{folder} was not installed under its id. Use `indwell engine install FOLDER`.")
                self._working[engine.id] = engine
            except BadInput as error:
                self._broken[folder.name] = str(error)
