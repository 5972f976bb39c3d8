import numpy as np
import pytest

from indwell.relay.cleaning import DEAD_LATER_S, LEAD, MAX_WAIT, SLACK, Aligner, Cleaner
from indwell.relay.far_field import FarField
from indwell.relay.pcm import FULL_SCALE, HOP, NOTHING, RATE

PERIOD = 2 * HOP


def noise(seconds, level, seed=0):
    return np.random.default_rng(seed).normal(0, level, round(seconds * RATE)).astype(np.int16)


def syllables(seconds, level):
    return (noise(seconds, level, 1) * (np.arange(seconds * RATE) % 4800 < 3200)).astype(np.int16)


def test_an_echo_is_removed_though_the_devices_deliver_in_bursts():
    played = syllables(6, 3000)
    heard = np.pad(played // 2, (1200, 0))[: len(played)] + noise(6, 10)
    cleaner, random = Cleaner(echo_cancellation=True, far_field=False), np.random.default_rng(2)
    ends = [np.maximum.accumulate(np.arange(300) + random.integers(0, 3, 300)) * PERIOD for _ in range(2)]
    pieces = zip(np.split(heard, ends[0]), np.split(played, ends[1]), strict=True)
    cleaned = np.concatenate([cleaner.clean(*piece) for piece in pieces])
    assert np.array_equal(cleaned, Cleaner(echo_cancellation=True, far_field=False).clean(heard, played))
    assert cleaned[-3 * RATE :].std() < heard.std() / 5


@pytest.mark.parametrize("drift", [-1, 0, 1])
def test_the_pairing_follows_a_drift_and_otherwise_holds_still(drift):
    aligner, offsets = Aligner(), []
    for step in range(3000):
        # Each sample says when it was heard or played.
        heard, played = aligner.pair(np.full(PERIOD, step + 1, np.int16), np.full(PERIOD + drift, step + 1, np.int16))
        offsets += [int(each) for each in (heard - played)[played > 0][:1]]
        assert not len(heard) or (step + 1 - heard[-1]) * PERIOD <= SLACK + PERIOD
    assert max(map(abs, offsets)) <= (1 + (LEAD + SLACK) // PERIOD if drift else 0)


def test_the_microphone_does_not_wait_long_for_a_speaker_that_has_stalled():
    heard, played = Aligner().pair(noise(1, 100), NOTHING)
    assert len(heard) == len(played) == RATE - MAX_WAIT


def test_only_zeros_are_a_dead_microphone():
    cleaner, second = Cleaner(echo_cancellation=False, far_field=False), np.zeros(RATE, np.int16)

    def dead_after(seconds):
        for _ in range(seconds):
            cleaner.clean(second, second)
        return cleaner.dead

    assert [dead_after(2), dead_after(1)] == [False, True]
    cleaner.clean(noise(0.01, 2), NOTHING)
    assert cleaner.alive
    assert [dead_after(DEAD_LATER_S - 1), dead_after(1)] == [False, True]


def amplified(*parts):
    return FarField().process(np.concatenate(parts))


def test_far_field_lifts_a_faint_voice_from_its_first_sound():
    voice = noise(0.1, 60)
    assert amplified(noise(1, 8), voice)[-len(voice) :].std() > 15 * voice.std()


def test_far_field_neither_clips_a_near_voice_nor_lifts_a_loud_fan_nor_an_offset():
    assert np.abs(amplified(noise(1, 8), noise(1, 3000))).max() < FULL_SCALE / 2
    assert amplified(noise(2, 400)).std() < 440
    assert abs(amplified(noise(3, 8) + 2000)[-RATE:].mean()) < 100
