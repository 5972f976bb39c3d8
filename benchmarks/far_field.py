"""Speech from across a room, with and without the far-field preset: word errors, and turns missed or split.

The recordings pass through the relay's cleaning and the server's own voice detection, turn taking and Whisper, in
audio time, so the result does not depend on the machine. A fixed wait stands in for the judge of a turn's end.
"""

import argparse
import asyncio
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import harness
import jiwer
import numpy as np
import rooms
from rooms import Room

from indwell.audio import HEARING_RATE, Samples, decode, from_pcm, to_pcm
from indwell.conversation.turn_taking import Effect, TurnTaker
from indwell.hearing.activity import HOP
from indwell.hearing.ears import WhisperEars
from indwell.hearing.microphone import Microphone
from indwell.hearing.utterance import Utterance
from indwell.home import cache_folder
from indwell.languages import words_of
from indwell.models.arbiter import Arbiter, Urgency
from indwell.models.machine import usable_cores
from indwell.models.store import Store
from indwell.relay.cleaning import Cleaner

WAIT_S = 0.7
BEFORE_S, AFTER_S = 2, 2


@dataclass(frozen=True)
class Scene:
    room: Room
    voice_db: float
    noise_db: float


TUNED_ON = {
    "lounge, 3 m": Scene(Room((5.5, 4.2, 2.6), 0.5, 3), -48, -66),
    "kitchen, 2 m": Scene(Room((3.8, 3.1, 2.5), 0.7, 2), -42, -54),
    "hall, 4 m": Scene(Room((8, 5, 3.2), 0.9, 4), -56, -72),
}
HELD_OUT = {
    "desk, 0.5 m": Scene(Room((4, 3.4, 2.5), 0.35, 0.5), -26, -62),
    "bedroom, 2.5 m": Scene(Room((4.4, 3.6, 2.4), 0.4, 2.5), -58, -76),
    "workshop, 3 m": Scene(Room((6.2, 4, 2.8), 0.6, 3), -45, -55),
    "studio flat, 5 m": Scene(Room((7.5, 6, 2.7), 0.65, 5), -53, -68),
    "tiled room, 2 m": Scene(Room((3.4, 2.9, 2.6), 1.0, 2), -40, -60),
}


@dataclass
class Tally:
    said: list[str] = field(default_factory=list)
    heard: list[list[str]] = field(default_factory=list)

    def __str__(self) -> str:
        said, heard = ([" ".join(words_of(text)) for text in texts] for texts in (self.said, map(" ".join, self.heard)))
        missed, split = sum(not turns for turns in self.heard), sum(len(turns) > 1 for turns in self.heard)
        return f"{100 * jiwer.wer(said, heard):5.1f}% word errors, {missed} missed and {split} split of {len(said)}"


def staged(speech: Samples, scene: Scene, random: np.random.Generator) -> Samples:
    voice = rooms.at_level(rooms.convolve(speech, scene.room.response(random)), scene.voice_db)
    voice = np.pad(voice, (BEFORE_S * HEARING_RATE, AFTER_S * HEARING_RATE))
    return voice + rooms.rumble(len(voice), scene.noise_db, random)


def relayed(samples: Samples, cleaner: Cleaner) -> Iterator[Samples]:
    pcm = np.frombuffer(to_pcm(samples), np.int16)
    for start in range(0, len(pcm), 2 * HOP):
        heard = pcm[start : start + 2 * HOP]
        yield from_pcm(cleaner.clean(heard, np.zeros_like(heard)).tobytes())


async def turns_in(pieces: Iterator[Samples], ears: WhisperEars) -> list[str]:
    microphone, taker, utterance = Microphone(HEARING_RATE, ears.speech_model()), TurnTaker(), Utterance(ears)
    turns = []
    for piece in pieces:
        audio, activities = microphone.hear(piece)
        utterance.add(audio, activities)
        for effect in (effect for activity in activities for effect in taker.hop(activity)):
            if effect is Effect.TRANSCRIBE:
                taker.heard(has_words=True, interrupts=True, final=True)
                taker.judged(WAIT_S)
                taker.reply_ready()
            elif effect is Effect.COMMIT:
                turns.append((await utterance.transcribe(Urgency.HEARING)).text)
                utterance = utterance.successor()
        if not taker.open and utterance.trailed_off:
            utterance = utterance.successor()
    return list(filter(None, turns))


async def compare(texts: dict[Path, str], scenes: dict[str, Scene], seed: int) -> None:
    ears = WhisperEars(Arbiter(usable_cores()), "en", [], fixed=False)
    await ears.start(Store(cache_folder()).fetch("whisper-base"))
    totals = {False: Tally(), True: Tally()}
    for name, scene in scenes.items():
        for preset, total in totals.items():
            tally, random = Tally(), np.random.default_rng(seed)
            for path, text in texts.items():
                # Each starts afresh, as the first words of the day do: nothing has adapted to this voice.
                cleaner = Cleaner(echo_cancellation=True, far_field=preset)
                turns = await turns_in(relayed(staged(decode(path.read_bytes()).samples, scene, random), cleaner), ears)
                for each in (tally, total):
                    each.said.append(text)
                    each.heard.append(turns)
            print(f"{name:<24}{'preset' if preset else 'plain':<8}{tally}", flush=True)
    for preset, total in totals.items():
        print(f"{'all':<24}{'preset' if preset else 'plain':<8}{total}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+", help="recordings, listed with their text in clips.jsonl")
    parser.add_argument("--tuned-on", action="store_true", help="the rooms that the preset was tuned on")
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    scenes = TUNED_ON if given.tuned_on else HELD_OUT
    texts = {path: text for folder in given.folders for path, text in harness.texts_in(folder).items()}
    asyncio.run(compare(texts, scenes, given.seed))


if __name__ == "__main__":
    main()
