"""The installed wake models: for each, its file and a record of what was checked."""

from pathlib import Path

from pydantic import BaseModel, ValidationError

from indwell.documents import Version
from indwell.errors import BadInput, ModelFailed
from indwell.hearing.wake.manifest import Manifest, Model, Sha256
from indwell.home import write_private


class _Record(BaseModel):
    version: Version = 1
    sha256: Sha256
    manifest: Manifest


class Shelf:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    @property
    def ids(self) -> list[str]:
        return sorted(path.stem for path in self._folder.glob("*.json"))

    def put(self, model: Model) -> None:
        """Only for a model that has been probed."""
        self._folder.mkdir(mode=0o700, exist_ok=True)
        record = _Record(sha256=model.sha256, manifest=model.manifest)
        write_private(self._folder / f"{model.manifest.id}.tflite", model.content)
        write_private(self._folder / f"{model.manifest.id}.json", record.model_dump_json(indent=2))

    def get(self, model_id: str) -> Model:
        """The very bytes that were probed."""
        record_path, model_path = self._paths(model_id)
        damaged = ModelFailed(f"The wake model {model_id} is damaged. Install it again with `indwell wake install`.")
        try:
            record = _Record.model_validate_json(record_path.read_bytes())
            model = Model(record.manifest, model_path.read_bytes())
        except (OSError, ValidationError) as error:
            raise damaged from error
        if model.sha256 != record.sha256:
            raise damaged
        return model

    def remove(self, model_id: str) -> None:
        for path in self._paths(model_id):
            path.unlink(missing_ok=True)

    def _paths(self, model_id: str) -> tuple[Path, Path]:
        if model_id not in self.ids:
            message = (
                f"The wake model '{model_id}' is not installed. See `indwell wake list` and `indwell wake install`."
            )
            raise BadInput(message, code="not_found")
        return self._folder / f"{model_id}.json", self._folder / f"{model_id}.tflite"
