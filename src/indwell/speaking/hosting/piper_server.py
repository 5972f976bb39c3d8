"""The Piper engine's process. `POST /load` says which voices to hold, and `POST /speak` continues one sentence."""

import threading
from collections import OrderedDict
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from indwell.models import child
from indwell.models.serving import serve
from indwell.speaking.piper_model import PiperModel
from indwell.speaking.piper_sentence import Sentence

MAX_OPEN_SENTENCES = 64
TARGET_PEAK = 0.6


class Speaker:
    def __init__(self, folder: Path, threads: int, sample: str) -> None:
        self._model = PiperModel(folder, threads)
        self._open: OrderedDict[str, Sentence] = OrderedDict()
        # A stream cannot be normalised afterwards, so the gain is set once, from a sample that also warms the graphs.
        samples = Sentence(self._model, "").speak(sample, True, 2).samples
        self._gain = np.float32(TARGET_PEAK / max(float(np.abs(samples).max()), 0.1))

    def speak(
        self, sentence: str, first: bool, continuation: str, text: str, complete: bool, seconds: float
    ) -> dict[str, Any]:
        if first:
            self._open[sentence] = Sentence(self._model, continuation)
        self._open.move_to_end(sentence)
        piece = self._open[sentence].speak(text, complete, seconds)
        if piece.done:
            del self._open[sentence]
        if len(self._open) > MAX_OPEN_SENTENCES:
            self._open.popitem(last=False)
        return replace(piece, samples=piece.samples * self._gain).as_json(self._model.rate)


class Speakers:
    def __init__(self, threads: int) -> None:
        self._threads = threads
        self._held: dict[str, Speaker] = {}
        self._speaking = threading.Lock()

    def load(self, voice: str, downloads: dict[str, str], sample: str, keep: list[str]) -> None:
        self._held = {name: speaker for name, speaker in self._held.items() if name in keep}
        self._held[voice] = Speaker(Path(downloads["graphs"]), self._threads, sample)

    def speak(self, voice: str, **request: Any) -> dict[str, Any]:
        with self._speaking:
            return self._held[voice].speak(**request)


def main() -> None:
    orders = child.take_orders()
    speakers = Speakers(orders["threads"])
    serve({"/load": speakers.load, "/speak": speakers.speak}, orders["key"])


if __name__ == "__main__":
    main()
