"""Write a folder of spoken questions for the other benchmarks, for those who have no recordings of their own."""

import argparse
import json
from pathlib import Path

from indwell.audio import Sound
from indwell.home import cache_folder
from indwell.models.store import Store
from indwell.speaking.piper_model import PiperModel
from indwell.speaking.piper_sentence import Sentence

TEXTS = [
    "Hi, how is it going?",
    "What is the tallest mountain in the world?",
    "Tell me a fun fact about octopuses.",
    "How do I boil an egg?",
    "Can you suggest a film for tonight?",
    "I went for a run and now my legs hurt.",
    "Who painted the Mona Lisa?",
    "Give me an idea for a birthday present.",
    "It is really cold outside today.",
    "Where do penguins live?",
    "What should I plant in my garden this spring?",
    "Do you ever get bored?",
    "What makes a good friend?",
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    voice = PiperModel(Store(cache_folder()).fetch("en_US-john-medium"), 2)
    with (folder / "clips.jsonl").open("w", encoding="utf-8") as listing:
        for index, text in enumerate(TEXTS):
            samples = Sentence(voice, "").speak(text, True, 60).samples
            (folder / f"{index:02}.wav").write_bytes(Sound(samples, voice.rate).wav())
            print(json.dumps({"file": f"{index:02}.wav", "text": text}), file=listing)


if __name__ == "__main__":
    main()
