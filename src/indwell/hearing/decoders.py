"""Two ways to turn Whisper's encoded audio into tokens. Both are greedy, and differ only by rounding.

Given a short window, Whisper's decoder never stops. It does if the window ends as a full one would, so both fill the
rest with encoded silence.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import ctranslate2
import numpy as np
from numpy.typing import NDArray

from indwell.models.graphs import open_graph

Floats = NDArray[np.float32]
CONTROL_TOKENS = 4
"""A prompt ends with the start of the transcript, the language, the task and "no timestamps"."""
MAX_GUESS_AFTER_MISS = 12


@dataclass(frozen=True)
class Decoded:
    tokens: list[int]
    confidence: float
    no_speech: float
    language: int
    """The likeliest language's token, whichever the prompt named."""
    language_probability: float
    ending_confidence: float
    """The probability of the token before the closing mark."""


class Decoder(Protocol):
    def decode(self, encoded: Floats, prompt: list[int], guess: Sequence[int], max_tokens: int) -> Decoded:
        """`guess` is what the tokens may well be. It can save time, and never changes the result."""


class PlainDecoder:
    """CTranslate2's own, for a GPU."""

    def __init__(self, model: Any, silence: Floats, controls: dict[str, int]) -> None:
        self._model = model
        self._silence = silence
        self._controls = controls

    def decode(self, encoded: Floats, prompt: list[int], guess: Sequence[int], max_tokens: int) -> Decoded:
        window = np.concatenate([encoded, self._silence[len(encoded) :]])[None]
        features = ctranslate2.StorageView.from_array(window)
        language, probability = self._model.detect_language(features)[0][0]
        length = max(2 * max_tokens, len(prompt) + max_tokens)
        [result] = self._model.generate(
            features, [prompt], beam_size=1, max_length=length, return_scores=True, return_no_speech_prob=True
        )
        confidence = float(np.exp(result.scores[0]))
        tokens, no_speech = result.sequences_ids[0], result.no_speech_prob
        # It reports no single token's probability, so the mean stands in for the ending's.
        return Decoded(tokens, confidence, no_speech, self._controls[language], probability, confidence)


class GuessingDecoder:
    """For a processor, where a step costs about the same for one token as for twenty.

    A growing utterance is transcribed again and again, and mostly comes out as it did before. One step checks all of
    the guess, so only the newest words are decoded one by one. The silence is prepared once.
    """

    def __init__(self, folder: Path, silence: Floats, controls: dict[str, int], threads: int) -> None:
        self._memory, self._step = (open_graph(folder / f"{name}.onnx", threads) for name in ("memory", "step"))
        self._inputs = [value.name for value in self._step.get_inputs()]
        self._tokens, self._positions = (np.load(folder / f"{name}.npy", "r") for name in ("tokens", "positions"))
        self._silence = self._remember(silence)
        self._window = len(silence)
        config = json.loads((folder / "config.json").read_bytes())
        self._languages, self._not_first = config["lang_ids"], config["suppress_ids_begin"]
        self._end = controls["<|endoftext|>"]
        self._no_speech = controls.get("<|nospeech|>") or controls["<|nocaptions|>"]
        self._allowed = np.zeros(self._end + 1, np.float32)
        self._allowed[[token for token in config["suppress_ids"] if token < self._end]] = -np.inf

    def decode(self, encoded: Floats, prompt: list[int], guess: Sequence[int], max_tokens: int) -> Decoded:
        # Silence counts only where there is no speech.
        frame_mask = np.zeros(len(encoded) + self._window, np.float32)
        frame_mask[len(encoded) : 2 * len(encoded)] = -np.inf
        audio = [frame_mask, *self._remember(encoded), *self._silence]
        ahead = list(guess[: max_tokens - 1])
        rows = [len(prompt) - CONTROL_TOKENS, *range(len(prompt) - 1, len(prompt) + len(ahead))]
        logits, past = self._advance(prompt + ahead, rows, self._silence, 0, audio)
        opening, logits = _probabilities(logits[0]), logits[1:]
        logits[0, self._not_first] = -np.inf
        tokens: list[int] = []
        chances: list[float] = []
        while True:
            for row, expected in enumerate([*ahead, None]):
                probabilities = _probabilities(logits[row, : self._end + 1] + self._allowed)
                token = int(probabilities.argmax())
                chances.append(probabilities[token])
                tokens.append(token)
                if token != expected:
                    ahead = _guess_after(token, ahead[row:])
                    break
            if token == self._end or len(tokens) >= max_tokens:
                break
            ahead = ahead[: max_tokens - len(tokens) - 1]
            kept = len(prompt) + len(tokens) - 1
            logits, past = self._advance([token, *ahead], range(len(ahead) + 1), past, kept, audio)
        languages = opening[self._languages]
        return Decoded(
            tokens=[token for token in tokens if token != self._end],
            confidence=float(np.exp(np.log(chances).sum() / max(1, len(tokens) - 1))),
            no_speech=float(opening[self._no_speech]),
            language=self._languages[int(languages.argmax())],
            language_probability=float(languages.max() / max(languages.sum(), 1e-30)),
            ending_confidence=float(chances[-3:][0]),
        )

    def _remember(self, encoded: Floats) -> list[Floats]:
        return list(self._memory.run(None, {"encoded": encoded}))

    def _advance(
        self, tokens: list[int], rows: Sequence[int], past: list[Floats], kept: int, audio: list[Floats]
    ) -> tuple[Floats, list[Floats]]:
        """Read `tokens` after the first `kept` of `past`, and give the logits that follow those in `rows`."""
        embedded = self._tokens[tokens].astype(np.float32) + self._positions[kept : kept + len(tokens)]
        causal_mask = np.triu(np.full((len(tokens), kept + len(tokens)), -np.inf, np.float32), kept + 1)
        # Keys and values alternate, and hold positions along different axes.
        past = [each[:, :kept] if index % 2 else each[..., :kept] for index, each in enumerate(past)]
        values = [embedded, np.array(rows, np.int64), causal_mask, audio[0], *past, *audio[1:]]
        *present, logits = self._step.run(None, dict(zip(self._inputs, values, strict=True)))
        return logits, present


def _guess_after(token: int, unconfirmed: list[int]) -> list[int]:
    """Where the guess may pick up again. Failing all else, its closing mark may come next."""
    rest = unconfirmed[unconfirmed.index(token) + 1 :] if token in unconfirmed else unconfirmed[1:] or unconfirmed
    return rest[:MAX_GUESS_AFTER_MISS]


def _probabilities(logits: Floats) -> Floats:
    weights = np.exp(logits - logits.max())
    return np.asarray(weights / weights.sum(), np.float32)
