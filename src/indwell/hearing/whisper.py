"""Whisper, encoding only as much audio as there is."""

import sys
from collections.abc import Sequence
from pathlib import Path

import ctranslate2
import numpy as np
from tokenizers import Tokenizer

from indwell.audio import HEARING_RATE, Samples
from indwell.hearing.mel import HOP, log_mel
from indwell.hearing.transcript import Transcript
from indwell.models.machine import can_load

WINDOW_FRAMES = 3000
PADDING_FRAMES = 60
MAX_HINT_TOKENS = 120
SURE_OF_LANGUAGE = 0.8


def gpu_usable() -> bool:
    # The wheel loads cuBLAS only at the first call, and fails there without it.
    cublas = "cublas64_12.dll" if sys.platform == "win32" else "libcublas.so.12"
    return bool(ctranslate2.get_cuda_device_count()) and can_load(cublas)


class Whisper:
    """Safe to call from `workers` threads at once."""

    def __init__(self, folder: Path, *, workers: int = 1, threads: int = 1) -> None:
        device = "cuda" if gpu_usable() else "cpu"
        self._model = ctranslate2.models.Whisper(
            str(folder), device, compute_type="int8_float32", inter_threads=workers, intra_threads=threads
        )
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.encode_special_tokens = True  # A household name is text, whatever it spells.
        self._control_tokens = {
            token.content: index for index, token in self._tokenizer.get_added_tokens_decoder().items()
        }
        self.device = str(self._model.device).upper()
        # Given a short window, the decoder never stops. It does if the window ends as a full one would.
        hiss = np.random.default_rng(0).normal(0, 0.003, HEARING_RATE // 2).astype(np.float32)
        self._silence = self._encode(hiss, WINDOW_FRAMES)

    def knows(self, language: str) -> bool:
        return f"<|{language}|>" in self._control_tokens

    def transcribe(
        self,
        samples: Samples,
        language: str,
        *,
        detect: bool = False,
        vocabulary: Sequence[str] = (),
        full_window: bool = False,
    ) -> Transcript:
        """Up to 30 s of speech. With `detect`, `language` stands unless Whisper is sure of another."""
        frames = min(WINDOW_FRAMES, 2 * ((len(samples) // HOP + PADDING_FRAMES) // 2))
        frames = WINDOW_FRAMES if full_window else frames
        encoded = np.concatenate([self._encode(samples, frames), self._silence[:, frames // 2 :]], axis=1)
        features = ctranslate2.StorageView.from_array(encoded)
        if detect:
            token, probability = self._model.detect_language(features)[0][0]
            language = token.strip("<|>") if probability > SURE_OF_LANGUAGE else language
        prompt = self._prompt(language, vocabulary)
        max_tokens = min(220, int(12 + 12 * len(samples) / HEARING_RATE))
        [result] = self._model.generate(
            features,
            [prompt],
            beam_size=1,
            max_length=max(2 * max_tokens, len(prompt) + max_tokens),
            return_scores=True,
            return_no_speech_prob=True,
        )
        tokens = result.sequences_ids[0]
        if len(tokens) >= max_tokens and frames < WINDOW_FRAMES:
            # Nobody speaks that fast: the decoder is going round in circles.
            return self.transcribe(samples, language, vocabulary=vocabulary, full_window=True)
        return Transcript(
            text=self._tokenizer.decode(tokens).strip(),
            language=language,
            confidence=float(np.exp(result.scores[0])),
            no_speech=result.no_speech_prob,
        )

    def _encode(self, samples: Samples, frames: int) -> Samples:
        mel = ctranslate2.StorageView.from_array(log_mel(samples, frames, self._model.n_mels))
        return np.array(self._model.encode(mel, to_cpu=True))

    def _prompt(self, language: str, vocabulary: Sequence[str]) -> list[int]:
        def control(*names: str) -> list[int]:
            return [self._control_tokens[f"<|{name}|>"] for name in names]

        start = control("startoftranscript", language, "transcribe", "notimestamps")
        if not vocabulary:
            return start
        hint: list[int] = self._tokenizer.encode(f" {', '.join(vocabulary)}.", add_special_tokens=False).ids
        return control("startofprev") + hint[:MAX_HINT_TOKENS] + start
