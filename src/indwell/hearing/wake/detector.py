"""A microWakeWord model listening to one stream."""

from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from indwell.audio import Samples, to_pcm
from indwell.errors import ModelFailed, Unavailable
from indwell.hearing.wake.manifest import Model

Detector = Callable[[Samples], bool]
"""Takes the next audio at the hearing rate, and is true once for each time that the phrase is said."""
REARM_FRAMES = 50
"""Of 10 ms. A model stays sure for half a second after its phrase, and may waver."""


def require_extra() -> None:
    if not find_spec("pymicro_wakeword"):
        raise Unavailable("Wake models are an extra: install indwell[wake], or use `uv run --extra wake`.")


def write_out(model: Model, folder: Path) -> Path:
    """The library reads only files. Returns the manifest's."""
    (folder / model.manifest.model).write_bytes(model.content)
    (path := folder / "manifest.json").write_text(model.manifest.model_dump_json(), "utf-8")
    return path


def interpreter(manifest: Path) -> Any:
    """A malformed model ends the process here."""
    from pymicro_wakeword import MicroWakeWord

    return MicroWakeWord.from_config(manifest)


def detector_on(network: Any) -> Detector:
    from pymicro_wakeword import MicroWakeWordFeatures

    features, unsure_frames = MicroWakeWordFeatures(), REARM_FRAMES

    def hear(samples: Samples) -> bool:
        nonlocal unsure_frames
        fired = False
        for frame in features.process_streaming(to_pcm(samples)):
            sure = network.process_streaming(frame)
            fired |= bool(sure) and unsure_frames >= REARM_FRAMES
            unsure_frames = 0 if sure else unsure_frames + 1
        return fired

    return hear


def detector_for(model: Model) -> Detector:
    """Only for a model that has been probed."""
    try:
        # The library maps its file into memory, so it gets a copy of the checked bytes that nothing else can alter.
        with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            return detector_on(interpreter(write_out(model, Path(folder))))
    except (OSError, ImportError) as error:
        raise ModelFailed(f"The wake model did not start ({error}). Check the free disk and the wake extra.") from error
