"""Trying a model in a child process: TensorFlow Lite does not check its input, and can crash on it."""

import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from indwell.audio import HEARING_RATE
from indwell.errors import BadInput
from indwell.hearing.wake.detector import detector_on, interpreter, write_out
from indwell.hearing.wake.manifest import Model

TIMEOUT_S = 60
FEATURES = 40
MAX_STRIDE = 10
TRIAL_S = 3
MAX_LOAD = 0.25
"""Of one core. The model runs in the event loop."""
PASSED = "passed"
UNREADABLE = "it is damaged, or is no quantised TensorFlow Lite model"


def probe(model: Model) -> None:
    """Raises unless the model is safe to run in this process."""
    with TemporaryDirectory() as folder:
        command = [sys.executable, "-P", "-m", __name__, str(write_out(model, Path(folder)))]
        try:
            child = subprocess.run(command, capture_output=True, cwd=folder, timeout=TIMEOUT_S, check=False)
            verdict = UNREADABLE if child.returncode else child.stdout.decode(errors="replace").strip()
        except subprocess.TimeoutExpired:
            verdict = "it does not finish"
    if verdict != PASSED:
        remedy = "Use the quantised streaming model that microWakeWord exports."
        raise BadInput(f"{model.manifest.model} cannot be used: {verdict}. {remedy}", code="bad_model")


def _verdict(network: Any) -> str:
    lib = network.lib
    taken, given = (
        [lib.TfLiteTensorDim(tensor, axis) for axis in range(lib.TfLiteTensorNumDims(tensor))]
        for tensor in (network.input_tensor, network.output_tensor)
    )
    if taken not in ([1, stride, FEATURES] for stride in range(1, MAX_STRIDE + 1)) or given != [1, 1]:
        return f"it takes {taken} and gives {given}, not [1, 1 to {MAX_STRIDE}, {FEATURES}] and [1, 1]"
    if not (network.input_scale > 0 and network.output_scale > 0):
        return UNREADABLE
    hear, started = detector_on(network), time.process_time()
    noise = np.random.default_rng(0).normal(size=TRIAL_S * HEARING_RATE)
    if hear((noise * np.geomspace(1e-5, 0.3, len(noise))).astype(np.float32)):
        return "it takes plain noise for its phrase"
    if time.process_time() - started > MAX_LOAD * TRIAL_S:
        return "it is too slow to listen with"
    # The library ignores this status, and would never fire.
    return UNREADABLE if lib.TfLiteInterpreterInvoke(network.interpreter) else PASSED


if __name__ == "__main__":
    print(_verdict(interpreter(Path(sys.argv[1]))))
