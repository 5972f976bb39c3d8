"""The cache of models that are ready to load."""

import hashlib
import json
import shutil
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from subprocess import PIPE, STDOUT
from tempfile import TemporaryDirectory

import filelock

from indwell.documents import MAX_FILE_BYTES
from indwell.errors import BadInput, Unavailable
from indwell.models.catalogue import Model, catalogue

# Raise it when a converter's output changes; older folders are then built again.
FORMAT_VERSION = 1
MAX_VOICE_BYTES = 200 * 1024**2
"""The largest published Piper voice has 137 MB."""
_ADOPTED = "adopted-"


class Store:
    def __init__(self, cache: Path) -> None:
        self._models = cache / "models"

    def folder(self, name: str) -> Path:
        return self._models / name

    def has(self, name: str) -> bool:
        """Whether the model is there, current and as long as it was written."""
        folder = self.folder(name)
        try:
            return bool(json.loads((folder / "model.json").read_bytes()) == _describe(name, folder))
        except (OSError, ValueError, BadInput):
            return False

    def fetch(self, name: str) -> Path:
        """The model's folder, downloaded and converted first if need be. A cached model needs no network."""
        self._provide(name, partial(self._build, name, catalogue().model(name)))
        return self.folder(name)

    def adopt_voice(self, graph: Path) -> str:
        """Convert a Piper voice that came as files, and return the name that its content gives it."""
        files = {"voice.onnx": graph, "voice.onnx.json": graph.with_name(f"{graph.name}.json")}
        digests = b"".join(map(_digest, files.values(), (MAX_VOICE_BYTES, MAX_FILE_BYTES)))
        name = _ADOPTED + hashlib.sha256(digests).hexdigest()[:32]

        def build() -> None:
            with TemporaryDirectory(dir=self._models) as scratch:
                source, ready = Path(scratch, "source"), Path(scratch, "ready")
                source.mkdir()
                for copy, original in files.items():
                    shutil.copyfile(original, source / copy)
                if cause := _convert("piper", source, ready):
                    raise BadInput(f"{graph.name} is not a usable Piper voice ({cause}). Export it from Piper again.")
                self._publish(name, ready)

        self._provide(name, build)
        return name

    def _provide(self, name: str, build: Callable[[], None]) -> None:
        if self.has(name):
            return
        try:
            self._models.mkdir(parents=True, exist_ok=True)
            with filelock.FileLock(self._models / f"{name}.lock"):
                if not self.has(name):
                    build()
        except OSError as error:
            message = f"Cannot store {name} in {self._models}: {error.strerror}. Free space or set INDWELL_CACHE."
            raise Unavailable(message) from error

    def _build(self, name: str, model: Model) -> None:
        from rich import console, progress

        from indwell.models.download import download

        source = ready = self._models / f"{name}.download"
        source.mkdir(exist_ok=True)
        columns = (progress.DownloadColumn(), progress.TransferSpeedColumn(), progress.TimeRemainingColumn())
        terminal = console.Console(stderr=True)
        terminal.print(f"Downloading {name} (licence: {model.licence})", markup=False)
        with progress.Progress("{task.description}", progress.BarColumn(), *columns, console=terminal) as bars:
            for file in model.files:
                download(model, file, source, bars)
        if model.converter:
            ready = self._models / f"{name}.converting"
            with terminal.status(f"Converting {name}, once"):
                if cause := _convert(model.converter, source, ready):
                    remedy = f"Check free disk and memory, or delete {source}."
                    raise Unavailable(f"Could not convert {name} ({cause}). {remedy}")
        self._publish(name, ready)
        shutil.rmtree(source, ignore_errors=True)

    def _publish(self, name: str, ready: Path) -> None:
        (ready / "model.json").write_text(json.dumps(_describe(name, ready)))
        shutil.rmtree(self.folder(name), ignore_errors=True)
        ready.rename(self.folder(name))


def _digest(file: Path, max_bytes: int) -> bytes:
    try:
        if not file.is_file():
            raise BadInput(f"{file} is missing. A Piper voice is an .onnx file with its .onnx.json beside it.")
        if file.stat().st_size > max_bytes:
            raise BadInput(f"{file.name} is far larger than a Piper voice's. Choose another voice.")
        with file.open("rb") as content:
            return hashlib.file_digest(content, "sha256").digest()
    except OSError as error:
        raise BadInput(f"Cannot read {file}: {error.strerror}.") from error


def _convert(converter: str, source: Path, target: Path) -> str | None:
    """Returns the cause, if it fails."""
    shutil.rmtree(target, ignore_errors=True)
    target.mkdir()
    # In a process of its own, so that the gigabyte it needs goes back to the system.
    command = [sys.executable, "-P", "-m", "indwell.models.convert", converter, str(source), str(target)]
    with subprocess.Popen(command, stdin=PIPE, stdout=PIPE, stderr=STDOUT, text=True, errors="replace") as process:
        assert process.stdout
        output = process.stdout.read()
        process.wait()  # Before its input closes, which it takes for the end of this process.
    return (output.strip().splitlines() or [f"exit code {process.returncode}"])[-1] if process.returncode else None


def _describe(name: str, folder: Path) -> dict[str, object]:
    revision = name if name.startswith(_ADOPTED) else catalogue().model(name).revision
    sizes = {path.name: path.stat().st_size for path in folder.iterdir() if path.suffix in _MODEL_SUFFIXES}
    sizes.pop("model.json", None)
    return {"version": FORMAT_VERSION, "revision": revision, "sizes": sizes}


_MODEL_SUFFIXES = {".bin", ".gguf", ".json", ".npy", ".onnx"}
