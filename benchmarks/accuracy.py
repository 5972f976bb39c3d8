"""What speed costs in words: Indwell's hearing beside Whisper's full window, and streamed speech beside whole."""

import argparse
import asyncio
from collections.abc import Iterable
from pathlib import Path

import harness
import jiwer
import numpy as np

from indwell.audio import HEARING_RATE, Samples, Sound, decode
from indwell.hearing.ears import WhisperEars
from indwell.hearing.utterance import transcribe_recording
from indwell.hearing.whisper import Whisper
from indwell.home import cache_folder
from indwell.languages import load_language, words_of
from indwell.models.arbiter import Arbiter
from indwell.models.machine import usable_cores
from indwell.models.store import Store
from indwell.speaking.piper_model import PiperModel
from indwell.speaking.piper_sentence import Sentence
from indwell.speaking.speech import PIECE_S

NAMES = ["Wren"]
TAKES = 3


def report(name: str, said: Iterable[str], heard: Iterable[str]) -> None:
    said_words, heard_words = ([" ".join(words_of(text)) for text in texts] for texts in (said, heard))
    print(f"{name}: {100 * jiwer.wer(said_words, heard_words):.1f}% word errors", flush=True)


async def hear(folder: Path, sounds: list[Sound]) -> list[str]:
    ears = WhisperEars(Arbiter(usable_cores()), "en", NAMES, fixed=False)
    await ears.start(folder)
    return [(await transcribe_recording(ears, sound)).text for sound in sounds]


def synthesise(voice: PiperModel, text: str, *, streamed: bool) -> Samples:
    """Streamed is the worst case: all that can be spoken is spoken before each next word arrives."""
    sentence, words, pieces = Sentence(voice, load_language("en").continuation), text.split(), []
    for count in range(2, len(words)) if streamed else ():
        pieces.append(sentence.speak(" ".join(words[:count]), False, PIECE_S).samples)
    pieces.append(sentence.speak(text, True, 60).samples)
    return Sound(np.concatenate(pieces), voice.rate).at(HEARING_RATE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+", help="recordings, listed with their text in clips.jsonl")
    texts = {path: text for folder in parser.parse_args().folders for path, text in harness.texts_in(folder).items()}
    store, sounds = Store(cache_folder()), [decode(path.read_bytes()) for path in texts]
    reference = Whisper(store.fetch("whisper-base"), usable_cores(), plain=True)

    def full_window(clips: Iterable[Samples], names: list[str]) -> list[str]:
        return [reference.transcribe(clip, "en", vocabulary=names, full_window=True).text for clip in clips]

    report("Indwell", texts.values(), asyncio.run(hear(store.fetch("whisper-base"), sounds)))
    report("full window, same names", texts.values(), full_window((sound.samples for sound in sounds), NAMES))
    report("full window, no names", texts.values(), full_window((sound.samples for sound in sounds), []))
    voice, script = PiperModel(store.fetch(load_language("en").voice), usable_cores()), TAKES * list(texts.values())
    for name, streamed in (("whole sentences", False), ("streamed", True)):
        report(name, script, full_window((synthesise(voice, text, streamed=streamed) for text in script), []))


if __name__ == "__main__":
    main()
