"""The real Whisper and voice detector."""

import jiwer
import numpy as np
import pytest
from support.recordings import hiss, recording, spoken

from indwell.audio import HEARING_RATE, Sound
from indwell.hearing.activity import Activity, silero
from indwell.hearing.ears import WhisperEars
from indwell.hearing.microphone import Microphone
from indwell.hearing.utterance import transcribe_recording
from indwell.hearing.whisper import Whisper
from indwell.home import cache_folder
from indwell.languages import words_of
from indwell.models.arbiter import Arbiter
from indwell.models.store import Store

pytestmark = pytest.mark.models
SENTENCES = [
    "The morning train was late again, so we walked along the river.",
    "Please put the green book back on the kitchen table.",
    "My grandmother keeps chickens in her garden.",
    "What would you like to eat this evening?",
]


def error_rate(said, heard):
    return jiwer.wer(" ".join(words_of(said)), " ".join(words_of(heard)))


@pytest.fixture(scope="module")
def folder():
    return Store(cache_folder()).fetch("whisper-base")


@pytest.fixture(scope="module")
def whisper(folder):
    return Whisper(folder)


@pytest.fixture
async def ears(folder):
    ears = WhisperEars(Arbiter(1), "en", ["Wren"], fixed=False)
    await ears.start(folder)
    return ears


def test_the_short_window_hears_what_the_reference_does(folder, whisper):
    clips = [recording(0.3, text, rate=HEARING_RATE).samples for text in SENTENCES]
    plain = Whisper(folder, plain=True)
    reference = " ".join(plain.transcribe(clip, "en", full_window=True).text for clip in clips)
    assert error_rate(reference, " ".join(whisper.transcribe(clip, "en").text for clip in clips)) < 0.12


@pytest.mark.parametrize("guess", ["Please put the green", "Please put a red book back on it.", "Bananas!", "a " * 500])
def test_a_guess_never_changes_the_words(whisper, guess):
    clip = recording(0.3, SENTENCES[1], rate=HEARING_RATE).samples
    assert words_of(whisper.transcribe(clip, "en", guess=guess).text) == words_of(whisper.transcribe(clip, "en").text)


def test_the_language_is_detected(whisper):
    heard = whisper.transcribe(spoken(SENTENCES[0]).at(HEARING_RATE), "de", detect=True)
    assert heard.language == "en" and error_rate(SENTENCES[0], heard.text) < 0.3


async def test_three_minutes_are_heard_whole(ears):
    once = recording(*(part for text in SENTENCES for part in (text, 0.3)), rate=HEARING_RATE)
    times = int(180 / once.seconds) + 1
    heard = await transcribe_recording(ears, Sound(np.tile(once.samples, times), HEARING_RATE))
    assert error_rate(" ".join(SENTENCES * times), heard.text) < 0.15


async def test_silence_a_fan_and_clicks_are_not_speech(ears):
    time = np.arange(4 * HEARING_RATE) / HEARING_RATE
    fan = np.convolve(100 * hiss(4, HEARING_RATE), np.ones(12) / 4, "same") + 0.03 * np.sin(2 * np.pi * 120 * time)
    clicks = hiss(4, HEARING_RATE) + 0.8 * (time % 0.4 < 0.002)
    for noise in (0 * time, hiss(4, HEARING_RATE), fan, clicks):
        assert (await transcribe_recording(ears, Sound(noise.astype(np.float32), HEARING_RATE))).text == ""


@pytest.mark.parametrize(("delay_s", "gain"), [(0.05, 0.8), (0.3, 0.15)])
def test_the_companions_echo_is_no_voice_but_a_person_after_it_is(delay_s, gain):
    played = spoken(SENTENCES[0]).at(HEARING_RATE)
    room = np.random.default_rng(0).normal(0, 0.02, 1600) * np.exp(-np.arange(1600) / 300)
    room[0] = 1
    echo = np.concatenate([hiss(delay_s, HEARING_RATE), gain * np.convolve(played, room)]).astype(np.float32)
    microphone = Microphone(HEARING_RATE, silero())
    microphone.echo.play(played)
    assert microphone.hear(echo)[1].count(Activity.VOICE) < 15
    assert microphone.hear(spoken(SENTENCES[3]).at(HEARING_RATE))[1].count(Activity.VOICE) > 50
