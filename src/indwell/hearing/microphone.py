"""A client's audio stream, as hops of voice or quiet and as clean audio for Whisper."""

import soxr
from numpy import concatenate

from indwell.audio import HEARING_RATE, SILENCE, Samples
from indwell.hearing.activity import HOP, Activity, ActivityDetector, SpeechModel
from indwell.hearing.echo import EchoRecogniser

DEAD_AFTER_S = 3


class Microphone:
    def __init__(self, rate: int, speech_model: SpeechModel) -> None:
        self.rate = rate
        self.echo = EchoRecogniser()
        self._detector = ActivityDetector(speech_model)
        # A good resampler holds back 30 ms, which the end of a turn cannot spare; a rough one is enough to find it.
        self._quick = soxr.ResampleStream(rate, HEARING_RATE, 1, quality="QQ")
        self._clean = soxr.ResampleStream(rate, HEARING_RATE, 1)
        self._unread = SILENCE
        self._zeros: int | None = 0

    def hear(self, samples: Samples) -> tuple[Samples, list[Activity]]:
        self._unread = concatenate([self._unread, self._quick.resample_chunk(samples)])
        activities = []
        while len(self._unread) >= HOP:
            hop, self._unread = self._unread[:HOP], self._unread[HOP:]
            self.echo.hear(hop)
            activity = self._detector.hear(hop)
            activities.append(Activity.QUIET if activity is Activity.VOICE and self.echo.explains() else activity)
        return self._clean.resample_chunk(samples), activities

    def found_dead(self, samples: Samples) -> bool:
        """True once, when a stream has carried only zeros. A working microphone always hisses a little."""
        if self._zeros is None:
            return False
        self._zeros = None if samples.any() else self._zeros + len(samples)
        dead = self._zeros is not None and self._zeros >= DEAD_AFTER_S * self.rate
        if dead:
            self._zeros = None
        return dead
