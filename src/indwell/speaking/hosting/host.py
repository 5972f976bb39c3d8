"""Stands between Indwell and an engine that returns only audio: runs it, asks it, and times its answer."""

import io
import os
import sys
from functools import partial
from typing import Any

import numpy as np
import soundfile

from indwell.audio import SILENCE, Sound, from_pcm
from indwell.errors import ModelFailed
from indwell.models import child
from indwell.models.family import kill_family
from indwell.models.serving import serve
from indwell.speaking.engines.manifest import Manifest, Read
from indwell.speaking.hosting.asking import Server, ask_process
from indwell.speaking.hosting.phonemes import Phonemizer
from indwell.speaking.hosting.timing import timed
from indwell.speaking.pieces import Piece

MAX_LINE_S = 120
RATES = range(8_000, 96_001)


def sound_of(answer: bytes, read: Read) -> Sound:
    if read.format == "pcm":
        sound = Sound(from_pcm(answer[: len(answer) // 2 * 2]), read.rate)
    else:
        try:
            with soundfile.SoundFile(io.BytesIO(answer)) as file:
                if file.samplerate not in RATES or file.channels > 2:
                    raise ModelFailed("answered with audio that is not mono or stereo at 8 to 96 kHz")
                channels = file.read((MAX_LINE_S + 1) * file.samplerate, dtype="float32", always_2d=True)
                sound = Sound(np.nan_to_num(channels).clip(-1, 1).mean(axis=1), file.samplerate)
        except soundfile.LibsndfileError as error:
            raise ModelFailed("answered with something other than WAV, FLAC, OGG or MP3") from error
    if sound.seconds > MAX_LINE_S:
        raise ModelFailed(f"answered with more than {MAX_LINE_S} s for one sentence")
    return sound


def main() -> None:
    orders = child.take_orders(last_act=partial(kill_family, os.getpid()))
    manifest, common = Manifest.model_validate(orders["manifest"]), orders["values"]
    phonemize, server = Phonemizer(), None
    if orders["url"]:
        server = Server(manifest, orders["url"], orders["api_key"])
    elif manifest.shape == "server":
        try:
            server = Server.launch(manifest, common)
        except ModelFailed as error:
            sys.exit(f"The engine {error}.")
    ask = server.ask if server else partial(ask_process, manifest)

    def speak(values: dict[str, str]) -> dict[str, Any]:
        text = values["text"]
        if not any(map(str.isalnum, text)):
            return Piece(SILENCE, [], [(len(text), 0)] if text else [], done=True).as_json(manifest.read.rate)
        sound = sound_of(ask(common | values), manifest.read)
        return timed(sound, text, partial(phonemize, values["language"])).as_json(sound.rate)

    serve({"/speak": speak}, orders["key"], device=server.place if server and orders["url"] else "this machine")


if __name__ == "__main__":
    main()
