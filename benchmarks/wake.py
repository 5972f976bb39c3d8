"""The wake word: how often each voice is heard, how often other speech wakes it, and what listening costs."""

import argparse
import json
import time
from base64 import b64encode
from collections.abc import Callable
from pathlib import Path

import httpx
import numpy as np
import psutil
from harness import TOKEN, Server, clips_in, indwell, rows_of
from websockets.sync.client import connect

from indwell.audio import HEARING_RATE, SPEAKING_RATE, Samples, Sound, decode, to_pcm
from indwell.home import cache_folder
from indwell.models.store import Store
from indwell.speaking.piper_model import PiperModel
from indwell.speaking.piper_sentence import Sentence

VOICES = ["en_US-john-medium", "en_US-ljspeech-medium", "en_GB-cori-high"]
CALLS = [
    "{}.",
    "{}!",
    "{}, how are you today?",
    "{}, tell me about penguins.",
    "{}, can you help me with dinner?",
    "{}, where are my keys?",
    "{}, I had a long day.",
    "{} give me an idea.",
]
NAME_CALLS = ["Hey {}, good morning.", "Are you there, {}?", "Is it going to rain, {}?", "Good night, {}."]
FRAME_S = 0.02
Voice = Callable[[str], Samples]


def voice_of(name: str) -> Voice:
    model = PiperModel(Store(cache_folder()).fetch(name), 2)

    def speak(text: str) -> Samples:
        samples = Sentence(model, "").speak(text, True, 60).samples
        return Sound(samples * np.float32(0.5 / np.abs(samples).max()), model.rate).at(HEARING_RATE)

    return speak


def in_a_room(clips: list[Samples]) -> Sound:
    """With a second between them, and a microphone's hiss."""
    samples = np.concatenate([np.pad(clip, HEARING_RATE // 2) for clip in clips])
    return Sound(samples + np.random.default_rng(0).normal(0, 0.0005, len(samples)).astype(np.float32), HEARING_RATE)


def wakings(http: httpx.Client, word: str, sound: Sound) -> int:
    return len(http.post("/api/wake/test", params={"word": word}, content=sound.wav()).json()["wakes_at_s"])


def other_speech(voices: list[Voice], count: int, folders: list[Path], phrases: list[str]) -> list[Sound]:
    rows = rows_of(Path(__file__).with_name("utterances.jsonl"))
    texts = [row["text"] for row in rows if row["language"] == "en"]
    texts = [text for text in texts if not any(phrase.lower() in text.lower() for phrase in phrases)][:count]
    clips = [decode(path.read_bytes()).samples for folder in folders for path in clips_in(folder)]
    clips += [voices[index % len(voices)](text) for index, text in enumerate(texts)]
    return [in_a_room(clips[start : start + 30]) for start in range(0, len(clips), 30)]


def load(server: Server, sound: Sound, seconds: float) -> float:
    """The share of one core that the server uses while a microphone sends this."""
    process, frame = psutil.Process(server.process.pid), round(FRAME_S * SPEAKING_RATE)
    frames = np.resize(sound.at(SPEAKING_RATE), (round(seconds / FRAME_S), frame))
    with connect(server.realtime_url, additional_headers={"Authorization": f"Bearer {TOKEN}"}, proxy=None) as socket:
        used, started = sum(process.cpu_times()[:2]), time.perf_counter()
        for index, samples in enumerate(frames):
            socket.send(json.dumps({"type": "input_audio_buffer.append", "audio": b64encode(to_pcm(samples)).decode()}))
            time.sleep(max(0, started + (index + 1) * FRAME_S - time.perf_counter()))
        return float((sum(process.cpu_times()[:2]) - used) / seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="*", help="Recordings of speech without the wake word.")
    parser.add_argument("--model", default="hey_jarvis", help="A bundled model.")
    parser.add_argument("--voices", nargs="+", default=VOICES, help="Piper voices.")
    parser.add_argument("--sentences", type=int, default=300, help="How many to speak as other speech.")
    parser.add_argument("--seconds", type=float, default=30, help="For each measure of the load.")
    options = parser.parse_args()
    voices = {name: voice_of(name) for name in options.voices}
    with indwell() as server, server.client() as http:
        http.post("/api/wake/models", json={"source": options.model})
        phrases = {
            word: http.put("/api/wake", json={"word": word}).json()["phrase"] for word in (options.model, "name")
        }
        talk = other_speech(list(voices.values()), options.sentences, options.folders, list(phrases.values()))
        talk_s, quiet = sum(sound.seconds for sound in talk), in_a_room([np.zeros(HEARING_RATE, np.float32)])
        for word, phrase in phrases.items():
            calls = [call.format(phrase) for call in CALLS + NAME_CALLS * (word == "name")]
            for name, voice in voices.items():
                heard = sum(wakings(http, word, in_a_room([voice(call)])) > 0 for call in calls)
                print(f"{word}: heard {heard} of {len(calls)} calls by {name}")
            false = sum(wakings(http, word, sound) for sound in talk)
            print(f"{word}: {false} false wakes in {talk_s / 60:.1f} min of talk, {3600 * false / talk_s:.1f} an hour")
            http.put("/api/wake", json={"word": word})
            in_quiet, in_talk = (load(server, sound, options.seconds) for sound in (quiet, talk[0]))
            print(f"{word}: asleep, {in_quiet:.1%} of a core in a quiet room and {in_talk:.1%} amid talk", flush=True)
        http.delete("/api/wake")
        print(f"off: {load(server, quiet, options.seconds):.1%} of a core in a quiet room")


if __name__ == "__main__":
    main()
