"""Trying a microphone and a speaker without a server."""

import time
from collections.abc import Callable
from contextlib import closing

import numpy as np

from indwell.relay.devices import Device, DeviceStream
from indwell.relay.pcm import FULL_SCALE, RATE, Pcm, padded

TONE_S = 0.5
TONE_HZ = 660
TONE_LEVEL = 0.2
DIES_AWAY_S = 0.4
METER_S = 0.1


def try_out(microphone: Device, speaker: Device, seconds: float, show: Callable[[float], None]) -> float | None:
    """Blocks. The loudest level after the tone, in dB below full scale, or None if all that was heard was zeros."""
    times = np.arange(round(TONE_S * RATE)) / RATE
    tone = (TONE_LEVEL * FULL_SCALE * np.hanning(len(times)) * np.sin(2 * np.pi * TONE_HZ * times)).astype(np.int16)

    def take(count: int) -> Pcm:
        nonlocal tone
        part, tone = tone[:count], tone[count:]
        return padded(part, count)

    heard_s, levels, alive = 0.0, [], False
    with closing(DeviceStream(microphone)) as hearing, closing(DeviceStream(speaker, take)) as playing:
        while heard_s < TONE_S + DIES_AWAY_S + seconds or len(tone):
            time.sleep(METER_S)
            playing.read()
            if len(pcm := hearing.read()):
                heard_s, alive = heard_s + len(pcm) / RATE, alive or bool(pcm.any())
                show(level := float(20 * np.log10(max(pcm.std(), 1) / FULL_SCALE)))
                if heard_s > TONE_S + DIES_AWAY_S:
                    levels.append(level)
    return max(levels) if alive else None
