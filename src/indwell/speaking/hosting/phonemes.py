"""Text as IPA, from the espeak-ng that comes inside Piper."""

import threading

from piper.phonemize_espeak import EspeakPhonemizer

_ESPEAK_NAMES = {"zh": "cmn", "no": "nb"}
_ANY_LANGUAGE = "en-us"


class Phonemizer:
    def __init__(self) -> None:
        self._espeak = EspeakPhonemizer()
        self._lock = threading.Lock()

    def __call__(self, language: str, text: str) -> str:
        with self._lock:
            try:
                sentences = self._espeak.phonemize(_ESPEAK_NAMES.get(language, language), text)
            except RuntimeError:  # For a language that it lacks, a rough mouth is better than none.
                sentences = self._espeak.phonemize(_ANY_LANGUAGE, text)
        return " ".join(map("".join, sentences))
