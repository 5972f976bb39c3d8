"""The log-mel spectrogram that Whisper was trained on."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from indwell.audio import HEARING_RATE, Samples

HOP = 160
_WINDOW = np.hanning(401)[:-1].astype(np.float32)


@cache
def _filters(bands: int) -> Samples:
    """Slaney's triangular filters: evenly spaced up to 1 kHz (mel 15), logarithmic above."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(HEARING_RATE / 2 / 1000) / step, bands + 2)
    edges = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp(step * (mels - 15)))
    hertz = np.fft.rfftfreq(len(_WINDOW), 1 / HEARING_RATE)
    triangles = [np.interp(hertz, edges[band : band + 3], [0, 1, 0]) for band in range(bands)]
    return np.asarray(triangles * (2 / (edges[2:] - edges[:-2]))[:, None], np.float32)


def log_mel(samples: Samples, frames: int, bands: int) -> Samples:
    """Shape (1, bands, frames); the clip is padded with silence to fill the frames."""
    padded = np.pad(np.pad(samples, (0, frames * HOP - len(samples))), len(_WINDOW) // 2, mode="reflect")
    windows = sliding_window_view(padded, len(_WINDOW))[::HOP][:frames] * _WINDOW
    power = np.log10(np.maximum(_filters(bands) @ (np.abs(np.fft.rfft(windows)) ** 2).T, 1e-10))
    return np.asarray((np.maximum(power, power.max() - 8) + 4) / 4, np.float32)[None]
