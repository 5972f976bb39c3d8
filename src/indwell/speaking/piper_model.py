"""The three graphs of a converted Piper voice. Only the voice sidecar imports this: Piper is GPL."""

import json
from functools import lru_cache
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from piper import PiperConfig, PiperVoice

from indwell.audio import Samples
from indwell.models.graphs import open_graph

Frames = NDArray[np.float32]
"""Shape (1, channels, frames)."""


class PiperModel:
    def __init__(self, folder: Path, threads: int) -> None:
        self._plan, self._flow, self._vocoder = (
            open_graph(folder / f"{name}.onnx", threads) for name in ("plan", "flow", "vocoder")
        )
        self._config = PiperConfig.from_dict(json.loads((folder / "voice.json").read_bytes()))
        self._piper = PiperVoice(session=self._plan, config=self._config)
        self._speaker = [np.zeros(1, np.int64)] if self._config.num_speakers > 1 else []
        self.rate = self._config.sample_rate
        self.frame_samples = self._config.hop_length
        self.phonemize = lru_cache(1024)(self._phonemize)

    def _phonemize(self, text: str) -> tuple[str, ...]:
        joined = [phoneme for sentence in self._piper.phonemize(text) for phoneme in (*sentence, " ")][:-1]
        return tuple(phoneme for phoneme in joined if phoneme in self._config.phoneme_id_map)

    def plan(self, phonemes: list[str]) -> tuple[Frames, list[int]]:
        """The prior of every frame, and how many frames each phoneme lasts. `phonemes` runs from ^ to $."""
        id_of = self._config.phoneme_id_map
        ids = np.array([[index for phoneme in phonemes for index in (id_of[phoneme][0], id_of["_"][0])][:-1]], np.int64)
        scales = np.array([self._config.noise_scale, self._config.length_scale, self._config.noise_w_scale], np.float32)
        prior, durations = self._run(self._plan, ids, np.array([ids.size], np.int64), scales)
        # Each phoneme but the last is followed by a pad, whose time it shares.
        return prior, np.append(durations, 0).reshape(-1, 2).sum(axis=1).astype(int).tolist()

    def flow(self, prior: Frames) -> Frames:
        return self._run(self._flow, prior, np.ones_like(prior[:, :1]))[0]

    def vocode(self, latent: Frames) -> Samples:
        return self._run(self._vocoder, latent)[0].ravel()

    def _run(self, session: onnxruntime.InferenceSession, *inputs: NDArray[np.generic]) -> list[Frames]:
        names = [value.name for value in session.get_inputs()]
        return list(session.run(None, dict(zip(names, [*inputs, *self._speaker], strict=True))))
