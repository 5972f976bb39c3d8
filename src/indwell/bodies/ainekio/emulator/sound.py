"""The speaker and the microphone, of which only one works at a time."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from indwell.bodies.ainekio import frames
from indwell.bodies.ainekio.emulator import stock
from indwell.bodies.ainekio.emulator.board import Board, Refused
from indwell.bodies.ainekio.frames import AUDIO_BYTES, FRAME_S
from indwell.bodies.ainekio.messages import Message

BUFFER_FRAMES = 25
HOLD_OFF_S = 0.8
VOICE_LEVEL = 900
PRE_ROLL_FRAMES = 5
HANG_OVER_FRAMES = 10
CLIP_S = 0.4
ORPHAN_BURST_S = 1.0
KEPT_UTTERANCES = 16
KEPT_FRAMES = 15_000


class Microphone:
    def __init__(self, board: Board, on_utterance: Callable[[int], None]) -> None:
        """`on_utterance` is given the origin of each one that ends by itself."""
        self._board = board
        self._on_utterance = on_utterance
        self._on = True
        self.gate = "vad"
        self._muted = False
        self._counter = 0
        self._room: deque[bytes] = deque()
        self._pre_roll: deque[bytes] = deque(maxlen=PRE_ROLL_FRAMES)
        self._opened_at: int | None = None
        self._quiet_frames = 0

    @property
    def deaf(self) -> bool:
        return self._muted or not (self._on and self._board.linked)

    @property
    def unheard_s(self) -> float:
        return len(self._room) * FRAME_S

    def hear(self, pcm: bytes) -> None:
        """Queues sound in the room. It passes in real time, whether or not the microphone listens."""
        self._room += (pcm[at : at + AUDIO_BYTES].ljust(AUDIO_BYTES, b"\0") for at in range(0, len(pcm), AUDIO_BYTES))
        self.listen()

    def configure(self, *, gate: str, on: bool | None = None) -> None:
        on = self._on if on is None else on
        if (on, gate) != (self._on, self.gate):
            self.close_gate()
            self._on, self.gate = on, gate
        self.listen()

    def mute(self) -> None:
        self._muted = True
        self._board.cancel("hold_off")
        self.close_gate()

    def unmute_soon(self) -> None:
        def unmute() -> None:
            self._muted = False
            self.listen()

        self._board.after("hold_off", HOLD_OFF_S, unmute)

    def close_gate(self) -> None:
        self._pre_roll.clear()
        if self._opened_at is not None:
            self._announce("vad_close")
            self._opened_at = None

    def listen(self) -> None:
        """Frames are captured only while they can matter, so a quiet room costs nothing."""
        needed = self._room or self._opened_at is not None or (self.gate == "open" and not self.deaf)
        if not needed:
            self._pre_roll.clear()
        elif not self._board.is_waiting("capture"):
            self._board.after("capture", FRAME_S, self._capture)

    def _capture(self) -> None:
        pcm = self._room.popleft() if self._room else bytes(AUDIO_BYTES)
        if not self.deaf:
            self._pass_gate(pcm)
        self.listen()

    def _pass_gate(self, pcm: bytes) -> None:
        passes = self.gate == "open" or np.abs(np.frombuffer(pcm, "<i2").astype(np.int32)).mean() >= VOICE_LEVEL
        self._quiet_frames = 0 if passes else self._quiet_frames + 1
        if self._opened_at is None:
            if not passes:
                self._pre_roll.append(pcm)
                return
            self._opened_at = self._counter % frames.COUNTER_WRAP
            self._announce("vad_open")
        for each in (*self._pre_roll, pcm):
            self._board.send(frames.encode(frames.MICROPHONE, self._counter, each))
            self._counter += 1
        self._pre_roll.clear()
        if self._quiet_frames >= HANG_OVER_FRAMES:
            origin = self._opened_at
            self.close_gate()
            self._on_utterance(origin)

    def _announce(self, name: str) -> None:
        self._board.event(name, **{"origin_id": self._opened_at} if self._board.later else {})


@dataclass
class _Utterance:
    seq: int
    takes_frames: bool
    buffer: deque[bytes] = field(default_factory=deque)
    played: deque[bytes] = field(default_factory=lambda: deque(maxlen=KEPT_FRAMES))
    frames: int = 0
    underruns: int = 0


class Speaker:
    def __init__(self, board: Board, microphone: Microphone) -> None:
        self._board = board
        self._microphone = microphone
        self._utterance: _Utterance | None = None
        self.volume_percent = 100
        self.underruns = 0
        self.played: deque[bytes] = deque(maxlen=KEPT_UTTERANCES)

    @property
    def speaking(self) -> bool:
        return self._utterance is not None

    def say(self, intent: Message) -> None:
        self._board.require_asset(intent["asset"] in stock.SOUND_CLIPS)
        self._begin(_Utterance(intent["seq"], takes_frames=False))
        self._board.after("playback", CLIP_S, lambda: self.end("done"))

    def tts(self, command: Message) -> None:
        if command["op"] == "start":
            self._begin(_Utterance(command["seq"], takes_frames=True))
        elif command["op"] == "cancel":
            self.end("stop")
        elif not self._utterance or not self._utterance.takes_frames:
            raise Refused("busy")
        else:
            self._utterance.takes_frames = False
            if not self._utterance.buffer:
                self.end("done")

    def feed(self, pcm: bytes) -> None:
        utterance = self._utterance
        if not utterance or not utterance.takes_frames:
            if not self._board.is_waiting("orphans"):
                self._board.event("tts_orphan")
            self._board.after("orphans", ORPHAN_BURST_S, lambda: None)
        elif len(utterance.buffer) == BUFFER_FRAMES:
            self._board.event("tts_overflow")
            self.end("overflow")
        else:
            utterance.buffer.append(pcm)
            if not self._board.is_waiting("playback"):
                self._board.after("playback", FRAME_S, lambda: self._play(utterance))

    def end(self, how: str) -> None:
        if utterance := self._utterance:
            self._utterance = None
            self._board.cancel("playback")
            self._microphone.unmute_soon()
            self.played.append(b"".join(utterance.played))
            self._board.finish(utterance.seq, how)
            counts = {"frames": utterance.frames, "underruns": utterance.underruns}
            self._board.record("speech_ended", seq=utterance.seq, how=how, **counts)

    def _begin(self, utterance: _Utterance) -> None:
        if self.speaking:
            raise Refused("busy")
        self._utterance = utterance
        self._board.cancel("orphans")
        self._microphone.mute()
        self._board.record("speech_started", seq=utterance.seq)

    def _play(self, utterance: _Utterance) -> None:
        if utterance.buffer:
            samples = np.frombuffer(utterance.buffer.popleft(), "<i2") * (self.volume_percent / 100)
            utterance.played.append(samples.astype("<i2").tobytes())
            utterance.frames += 1
        else:
            utterance.underruns += 1
            self.underruns += 1
        if utterance.buffer or utterance.takes_frames:
            self._board.after("playback", FRAME_S, lambda: self._play(utterance))
        else:
            self.end("done")
