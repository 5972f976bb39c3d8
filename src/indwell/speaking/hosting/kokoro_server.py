"""The Kokoro engine's server: text in, a WAV file out."""

import json
import os
import sys
import textwrap
from functools import cache
from pathlib import Path

import numpy as np
import onnxruntime

from indwell.audio import Sound
from indwell.models.graphs import open_graph
from indwell.models.serving import KEY_VARIABLE, serve
from indwell.speaking.hosting.phonemes import Phonemizer

RATE = 24_000
STYLE_WIDTH = 256
MAX_PHONEMES = 250
"""It takes 510, but hurries and needs much memory toward that end."""
LANGUAGES = {"a": "en-us", "b": "en", "e": "es", "f": "fr", "h": "hi", "i": "it", "p": "pt-br"}
"""By the first letter of a voice's name."""


def main() -> None:
    port, threads = map(int, sys.argv[1:])
    phonemize = Phonemizer()

    @cache
    def model(folder: str) -> tuple[onnxruntime.InferenceSession, dict[str, int]]:
        vocabulary = json.loads(Path(folder, "tokenizer.json").read_bytes())["model"]["vocab"]
        return open_graph(Path(folder, "model.onnx"), threads), vocabulary

    def speak(text: str, voice: str, style: str, weights: str) -> bytes:
        graph, vocabulary = model(weights)
        # One style for each length of input.
        styles = np.fromfile(Path(style, f"{voice}.bin"), np.float32).reshape(-1, 1, STYLE_WIDTH)
        known = "".join(filter(vocabulary.__contains__, phonemize(LANGUAGES[voice[0]], text)))
        parts = []
        for phonemes in textwrap.wrap(known, MAX_PHONEMES):
            ids = np.array([[0, *map(vocabulary.get, phonemes), 0]], np.int64)
            inputs = {"input_ids": ids, "style": styles[len(phonemes)], "speed": np.ones(1, np.float32)}
            parts.append(graph.run(None, inputs)[0].ravel())
        return Sound(np.concatenate(parts), RATE).wav()

    serve({"/speak": speak}, os.environ[KEY_VARIABLE], port=port)


if __name__ == "__main__":
    main()
