"""Whisper, encoding only as much audio as there is."""

import sys
from collections.abc import Sequence
from pathlib import Path

import ctranslate2
import numpy as np
from tokenizers import Tokenizer

from indwell.audio import HEARING_RATE, Samples
from indwell.hearing.decoders import Decoder, GuessingDecoder, PlainDecoder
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
    def __init__(self, folder: Path, threads: int = 1, *, plain: bool = False) -> None:
        """`plain` is CTranslate2 alone, as on a GPU: the reference for benchmarks and tests."""
        device = "cuda" if gpu_usable() else "cpu"
        self._model = ctranslate2.models.Whisper(
            str(folder), device, compute_type="int8_float32", intra_threads=max(1, threads // 2)
        )
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.encode_special_tokens = True  # A household name is text, whatever it spells.
        self._controls = {token.content: index for index, token in self._tokenizer.get_added_tokens_decoder().items()}
        self.device = str(self._model.device).upper()
        hiss = np.random.default_rng(0).normal(0, 0.003, HEARING_RATE // 2).astype(np.float32)
        silence = self._encode(hiss, WINDOW_FRAMES)
        self._decoder: Decoder = (
            PlainDecoder(self._model, silence, self._controls)
            if plain or device == "cuda"
            else GuessingDecoder(folder, silence, self._controls, threads)
        )

    def knows(self, language: str) -> bool:
        return f"<|{language}|>" in self._controls

    def transcribe(
        self,
        samples: Samples,
        language: str,
        *,
        detect: bool = False,
        vocabulary: Sequence[str] = (),
        guess: str = "",
        full_window: bool = False,
    ) -> Transcript:
        """Up to 30 s of speech. With `detect`, `language` stands unless Whisper is sure of another."""
        frames = WINDOW_FRAMES if full_window else min(WINDOW_FRAMES, 2 * ((len(samples) // HOP + PADDING_FRAMES) // 2))
        encoded, guessed = self._encode(samples, frames), self._tokens(guess)
        max_tokens = min(220, int(12 + 12 * len(samples) / HEARING_RATE))
        decoded = self._decoder.decode(encoded, self._prompt(language, vocabulary), guessed, max_tokens)
        detected = str(self._tokenizer.id_to_token(decoded.language)).strip("<|>")
        if detect and detected != language and decoded.language_probability > SURE_OF_LANGUAGE:
            language = detected
            decoded = self._decoder.decode(encoded, self._prompt(language, vocabulary), guessed, max_tokens)
        # Nobody speaks that fast: the decoder is going round in circles. Half a word can set it reciting its hint.
        if len(decoded.tokens) >= max_tokens and vocabulary:
            decoded = self._decoder.decode(encoded, self._prompt(language, ()), [], max_tokens)
        if len(decoded.tokens) >= max_tokens and frames < WINDOW_FRAMES:
            return self.transcribe(samples, language, vocabulary=vocabulary, full_window=True)
        text = self._tokenizer.decode(decoded.tokens).strip()
        return Transcript(text, language, decoded.confidence, decoded.no_speech, decoded.ending_confidence)

    def _encode(self, samples: Samples, frames: int) -> Samples:
        mel = ctranslate2.StorageView.from_array(log_mel(samples, frames, self._model.n_mels))
        return np.asarray(np.array(self._model.encode(mel, to_cpu=True))[0], np.float32)

    def _tokens(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(f" {text}", add_special_tokens=False).ids) if text else []

    def _prompt(self, language: str, vocabulary: Sequence[str]) -> list[int]:
        start = [
            self._controls[f"<|{name}|>"] for name in ("startoftranscript", language, "transcribe", "notimestamps")
        ]
        if not vocabulary:
            return start
        return [self._controls["<|startofprev|>"], *self._tokens(f"{', '.join(vocabulary)}.")[:MAX_HINT_TOKENS], *start]
