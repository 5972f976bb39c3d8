"""Audio inside Indwell is mono float32 between -1 and 1."""

import io
from dataclasses import dataclass

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray

from indwell.errors import BadInput

Samples = NDArray[np.float32]

HEARING_RATE = 16_000
SPEAKING_RATE = 24_000
MAX_UTTERANCE_S = 300
SUFFIXES = (".wav", ".flac", ".ogg", ".opus", ".mp3")
SILENCE: Samples = np.zeros(0, np.float32)


@dataclass(frozen=True)
class Sound:
    samples: Samples
    rate: int

    @property
    def seconds(self) -> float:
        return len(self.samples) / self.rate

    def at(self, rate: int) -> Samples:
        return self.samples if rate == self.rate else soxr.resample(self.samples, self.rate, rate)

    def wav(self) -> bytes:
        file = io.BytesIO()
        soundfile.write(file, self.samples.clip(-1, 1), self.rate, format="WAV", subtype="PCM_16")
        return file.getvalue()


def from_pcm(pcm: bytes) -> Samples:
    return np.frombuffer(pcm, "<i2").astype(np.float32) / np.float32(32768)


def to_pcm(samples: Samples) -> bytes:
    return np.asarray(samples.clip(-1, 1) * 32767, "<i2").tobytes()


class _Stream(soundfile.SoundFile):  # type: ignore[misc]
    def seekable(self) -> bool:
        """Otherwise soundfile seeks after each read, which fails in a FLAC file that was written to a pipe."""
        return False


def decode(data: bytes, max_s: int = MAX_UTTERANCE_S) -> Sound:
    """A WAV, FLAC, OGG or MP3 file of any rate and channel count, as mono at the hearing rate."""
    try:
        with _Stream(io.BytesIO(data)) as file:
            rate, blocks, frames = file.samplerate, [], 0
            resampler = soxr.ResampleStream(rate, HEARING_RATE, 1)
            # The header's length cannot be trusted: streaming encoders leave it blank.
            while len(block := file.read(65536, dtype="float32", always_2d=True)):
                blocks.append(resampler.resample_chunk(np.nan_to_num(block).clip(-1, 1).mean(axis=1)))
                frames += len(block)
                if frames > max_s * rate:
                    raise BadInput(f"The recording is longer than {max_s // 60} minutes. Split it.")
    except soundfile.LibsndfileError as error:
        raise BadInput("The audio file is empty, damaged or not WAV, FLAC, OGG or MP3. Export it again.") from error
    if not blocks:
        raise BadInput("The audio file holds no sound. Record it again.")
    return Sound(np.concatenate([*blocks, resampler.resample_chunk(SILENCE, last=True)]), HEARING_RATE)
