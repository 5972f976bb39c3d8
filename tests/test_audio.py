import io

import numpy as np
import pytest
import soundfile

from indwell.audio import HEARING_RATE, MAX_UTTERANCE_S, decode, from_pcm, to_pcm
from indwell.errors import BadInput


def encoded(samples, rate, kind="WAV", subtype=None):
    file = io.BytesIO()
    soundfile.write(file, samples, rate, subtype, format=kind)
    return file.getvalue()


def tone(rate, channels=1):
    return np.tile(0.5 * np.sin(2 * np.pi * 440 * np.arange(2 * rate) / rate)[:, None], channels)


def assert_is_tone(sound):
    assert (sound.rate, sound.samples.dtype, sound.samples.ndim) == (HEARING_RATE, np.float32, 1)
    assert sound.seconds == pytest.approx(2, abs=0.1)
    assert np.abs(np.fft.rfft(sound.samples)).argmax() / sound.seconds == pytest.approx(440, abs=1)
    assert sound.samples.std() == pytest.approx(0.354, abs=0.03)


@pytest.mark.parametrize(
    ("kind", "subtype", "rate", "channels"),
    [
        ("WAV", "PCM_U8", 8000, 1),
        ("WAV", "ULAW", 8000, 2),
        ("WAV", "FLOAT", 12_345, 8),
        ("WAVEX", "PCM_24", 192_000, 6),
        ("FLAC", None, 88_200, 2),
        ("OGG", "VORBIS", 22_050, 3),
        ("OGG", "OPUS", 48_000, 2),
        ("MP3", None, 11_025, 1),
        ("MP3", None, 48_000, 2),
    ],
)
def test_any_format_rate_and_channel_count(kind, subtype, rate, channels):
    assert_is_tone(decode(encoded(tone(rate, channels), rate, kind, subtype)))


@pytest.mark.parametrize(("kind", "at", "blank"), [("WAV", 40, b"\xff" * 4), ("FLAC", 22, bytes(4))])
def test_a_file_written_to_a_pipe_has_no_length_in_its_header(kind, at, blank):
    file = encoded(tone(44_100), 44_100, kind)
    assert_is_tone(decode(file[:at] + blank + file[at + 4 :]))


def test_wild_samples_are_tamed():
    wild = np.array([[np.inf] * 2, [np.nan] * 2, [-9] * 2])
    assert decode(encoded(wild, HEARING_RATE, subtype="FLOAT")).samples.tolist() == [1, 0, -1]
    assert from_pcm(to_pcm(np.array([2, 0.5, -2]))) == pytest.approx([1, 0.5, -1], abs=1e-4)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "empty"),
        (b"<html>Not found</html>", "not WAV"),
        (encoded(tone(8000), 8000)[:20], "damaged"),
        (encoded(np.zeros(0), 8000), "no sound"),
        (encoded(np.zeros(100 * MAX_UTTERANCE_S + 1), 100), "longer than"),
    ],
    ids=range(5),
)
def test_a_bad_file_is_explained(content, words):
    with pytest.raises(BadInput, match=words):
        decode(content)
