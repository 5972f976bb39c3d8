import asyncio
from itertools import pairwise

import numpy as np
import pytest
import regex

from indwell.audio import Sound
from indwell.errors import ModelFailed
from indwell.languages import load_language
from indwell.speaking.script import Script
from indwell.speaking.speech import ATTACK_S, FIRST_PIECE_S, PIECE_S, SENTENCE_GAP_S, SLOW_WRITING_S, speak
from indwell.speaking.splitter import Splitter
from indwell.speaking.visemes import REST
from indwell.speaking.voice import Voiced

pytestmark = pytest.mark.looptime

RATE, VOICE_RATE, CHARACTER_S, LEAD_IN_S = 24_000, 16_000, 0.05, 0.1
REPLY = "[happy] Mama **made** some `x = 1` soup — for you. [sad] *sighs* Bob ate it."


class ScriptedVoice:
    """Each character is a phoneme of `CHARACTER_S`; each sentence opens with `LEAD_IN_S` of silence."""

    def __init__(self):
        self.requests = []

    def begin_sentence(self):
        said = 0

        async def say(text, complete, seconds):
            nonlocal said
            self.requests.append((text, complete, seconds))
            await asyncio.sleep(0.01)
            start, said = said, min(len(text), said + round(seconds / CHARACTER_S))
            lead_s = 0 if start else LEAD_IN_S
            samples = np.full(round((lead_s + (said - start) * CHARACTER_S) * VOICE_RATE), 0.5, np.float32)
            samples[: round(lead_s * VOICE_RATE)] = 0
            at = {index: lead_s + (index - start) * CHARACTER_S for index in range(start, said + 1)}
            phonemes = [(text[index].lower(), at[index]) for index in range(start, said)]
            ends = [(word.end(), at[word.end()]) for word in regex.finditer(r"\w+", text) if start < word.end() <= said]
            return Voiced(Sound(samples, VOICE_RATE), phonemes, ends, complete and said == len(text))

        return say


async def write(script, text, token_s=0):
    splitter = Splitter(load_language("en"), ["happy", "sad"], "Wren")
    for token in regex.findall(r"\s*\S+", text):
        script.add(splitter.feed(token))
        await asyncio.sleep(token_s)
    script.add(splitter.finish())
    script.finish()


async def hear(text, token_s=0, script=None, **options):
    script, voice = script or Script(), ScriptedVoice()
    async with asyncio.timeout(100), asyncio.TaskGroup() as tasks:
        tasks.create_task(write(script, text, token_s))
        pieces = [piece async for piece in speak(script, voice, RATE, **options)]
    return script, voice, pieces


@pytest.mark.parametrize("token_s", [0, 0.03, 1])
async def test_sound_words_and_mouth_agree_however_fast_the_model_writes(token_s):
    script, voice, pieces = await hear(REPLY, token_s)
    assert [(line.text, line.emotion) for line in script.lines] == [
        ("Mama made some soup, for you.", "happy"),
        ("Bob ate it.", "sad"),
    ]
    assert pieces[0].starts_s == 0
    for piece, following in pairwise(pieces):
        assert following.starts_s == pytest.approx(piece.starts_s + len(piece.samples) / RATE)

    first_ends_s = ATTACK_S + 29 * CHARACTER_S
    second_starts_s = first_ends_s + SENTENCE_GAP_S + ATTACK_S
    ends_s = second_starts_s + 11 * CHARACTER_S
    samples = np.concatenate([piece.samples for piece in pieces])
    assert len(samples) / RATE == pytest.approx(ends_s, abs=0.001)
    assert not samples[round((first_ends_s + 0.001) * RATE) : round((first_ends_s + 0.15) * RATE)].any()

    words = [word for piece in pieces for word in piece.words]
    assert "".join(word.text for word in words) == "Mama made some soup, for you Bob ate it"
    assert [word.ends_s for word in words] == pytest.approx(
        [ATTACK_S + end * CHARACTER_S for end in (4, 9, 14, 19, 24, 28)]
        + [second_starts_s + end * CHARACTER_S for end in (3, 7, 10)]
    )
    assert script.shown[: words[3].shown_end] == "Mama **made** some `x = 1` soup"
    assert all(script.shown[: word.shown_end].endswith(word.text.split()[-1]) for word in words)

    visemes = [viseme for piece in pieces for viseme in piece.visemes]
    times = [at for _, at in visemes]
    assert times == sorted(times)
    assert [shape for shape, _ in visemes[:4]] == ["pp", "aa", "pp", "aa"]
    assert (REST, pytest.approx(first_ends_s)) in visemes
    assert visemes[-1] == (REST, pytest.approx(ends_s))
    assert len(voice.requests) < 20, "it asked again without more text"


async def test_speech_starts_on_the_first_words_with_a_short_piece():
    _, voice, _ = await hear("I am so glad that you came to see me today.", 0.1)
    assert voice.requests[0] == ("I am so", False, FIRST_PIECE_S)
    assert max(seconds for *_, seconds in voice.requests) == PIECE_S


async def test_a_slow_model_is_spoken_in_whole_sentences():
    script = Script()
    script.seconds_per_character = SLOW_WRITING_S
    _, voice, _ = await hear("Hello there you. Come in.", 1, script)
    assert {request[:2] for request in voice.requests} == {("Hello there you.", True), ("Come in.", True)}


async def test_speech_that_follows_other_speech_keeps_its_clock_and_a_gap():
    _, _, pieces = await hear("No.", starts_s=2)
    (word,) = pieces[0].words
    assert (pieces[0].starts_s, word.text) == (2, " No")
    assert word.ends_s == pytest.approx(2 + SENTENCE_GAP_S + ATTACK_S + 2 * CHARACTER_S)


@pytest.mark.parametrize("text", ["", "😊", "```\ncode\n```", "<think>Hm."])
async def test_nothing_to_say_ends_without_asking_the_voice(text):
    _, voice, pieces = await hear(text, 1)
    assert pieces == voice.requests == []


async def test_nothing_is_synthesised_before_it_is_asked_for():
    script, voice = Script(), ScriptedVoice()
    await write(script, REPLY)
    speech = speak(script, voice, RATE)
    await anext(speech)
    await asyncio.sleep(10)
    await speech.aclose()
    assert len(voice.requests) == 1


async def test_a_failed_voice_is_reported():
    async def fail(*_):
        raise ModelFailed("The voice stopped.")

    script, voice = Script(), ScriptedVoice()
    voice.begin_sentence = lambda: fail
    await write(script, "Hello.")
    with pytest.raises(ModelFailed):
        await anext(speak(script, voice, RATE))
