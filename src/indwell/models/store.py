"""The cache of models that are ready to load."""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from subprocess import PIPE, STDOUT

import filelock

from indwell.errors import BadInput, Unavailable
from indwell.models.catalogue import Model, catalogue

# Raise it when a converter's output changes; older folders are then built again.
FORMAT_VERSION = 1


class Store:
    def __init__(self, cache: Path) -> None:
        self._models = cache / "models"

    def folder(self, name: str) -> Path:
        return self._models / name

    def has(self, name: str) -> bool:
        """Whether the model is there, current and as long as it was written."""
        folder = self.folder(name)
        try:
            return bool(json.loads((folder / "model.json").read_bytes()) == _describe(catalogue().model(name), folder))
        except (OSError, ValueError, BadInput):
            return False

    def fetch(self, name: str) -> Path:
        """The model's folder, downloaded and converted first if need be. A cached model needs no network."""
        model = catalogue().model(name)
        if not self.has(name):
            try:
                self._models.mkdir(parents=True, exist_ok=True)
                with filelock.FileLock(self._models / f"{name}.lock"):
                    if not self.has(name):
                        self._build(name, model)
            except OSError as error:
                message = f"Cannot store {name} in {self._models}: {error.strerror}. Free space or set INDWELL_CACHE."
                raise Unavailable(message) from error
        return self.folder(name)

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
                _convert(name, model.converter, source, ready)
        (ready / "model.json").write_text(json.dumps(_describe(model, ready)))
        shutil.rmtree(self.folder(name), ignore_errors=True)
        ready.rename(self.folder(name))
        shutil.rmtree(source, ignore_errors=True)


def _convert(name: str, converter: str, source: Path, target: Path) -> None:
    shutil.rmtree(target, ignore_errors=True)
    target.mkdir()
    # In a process of its own, so that the gigabyte it needs goes back to the system.
    command = [sys.executable, "-P", "-m", "indwell.models.convert", converter, str(source), str(target)]
    with subprocess.Popen(command, stdin=PIPE, stdout=PIPE, stderr=STDOUT, text=True, errors="replace") as process:
        assert process.stdout
        output = process.stdout.read()
        process.wait()  # Before its input closes, which it takes for the end of this process.
    if process.returncode:
        cause = (output.strip().splitlines() or [f"exit code {process.returncode}"])[-1]
        raise Unavailable(f"Could not convert {name} ({cause}). Check free disk and memory, or delete {source}.")


def _describe(model: Model, folder: Path) -> dict[str, object]:
    sizes = {path.name: path.stat().st_size for path in folder.iterdir() if path.suffix in _MODEL_SUFFIXES}
    sizes.pop("model.json", None)
    return {"version": FORMAT_VERSION, "revision": model.revision, "sizes": sizes}


_MODEL_SUFFIXES = {".bin", ".gguf", ".json", ".npy", ".onnx"}
