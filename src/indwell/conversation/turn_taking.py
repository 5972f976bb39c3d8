"""When a user's turn begins, when to transcribe it, and when it is over. No I/O; time is counted in hops of audio."""

from dataclasses import dataclass
from enum import Enum, auto

from indwell.audio import MAX_UTTERANCE_S
from indwell.hearing.activity import HOP_S, Activity

ONSET_HOPS = 7
ONSET_GAP_HOPS = 10
FIRST_SILENCE_S = 0.03
PARTIAL_EVERY_S = 0.35
RESUME_AFTER_S = 0.35
NOISE_OVER_AFTER_S = 0.5
OVERDUE_S = 0.6
"""How long a turn that is over may wait for its reply's first sound, or for a noise to end."""
MAX_UNCONFIRMED_S = 6
MAX_OVERHEARD_S = 12
OVERHEARD_SILENCE_S = 0.2
OVERHEARD_PARTIAL_S = 2
"""A room's talk may go on all day, so it is transcribed once at its start, and then only at its pauses."""


class Effect(Enum):
    BEGIN = auto()
    """The user has the turn; any reply ends."""
    PAUSE = auto()
    """Something is heard over the reply."""
    RESUME = auto()
    """It was nothing: forget it, and let the reply go on."""
    TRANSCRIBE_PARTIAL = auto()
    TRANSCRIBE = auto()
    """The speech may have ended. Answer with `heard`, then `judged`, then `reply_ready`."""
    REOPEN = auto()
    """It had not: whatever was prepared since is stale."""
    COMMIT = auto()
    ABANDON = auto()
    """The turn held no words."""


@dataclass
class _Turn:
    confirmed: bool
    overheard: bool = False
    age_s: float = 0
    quiet_s: float = 0
    untranscribed_s: float = 0
    unsure: bool = False
    transcribing_end: bool = False
    has_words: bool | None = None
    wait_s: float | None = None
    reply_ready: bool = False


class TurnTaker:
    def __init__(self) -> None:
        self.automatic = True
        """Otherwise the client says when a turn is over."""
        self.replying = False
        self.whisper_busy = False
        self.asleep = False
        """Speech that begins now is only overheard: it is no turn unless `summon` makes it one."""
        self.unhurried = False
        """Whether nothing that is overheard can be urgent."""
        self._turn: _Turn | None = None
        self._onset = 0
        self._onset_gap = 0

    @property
    def open(self) -> bool:
        return self._turn is not None

    @property
    def confirmed(self) -> bool:
        return self._turn is not None and self._turn.confirmed

    @property
    def overheard(self) -> bool:
        return self._turn is not None and self._turn.overheard

    @property
    def age_s(self) -> float:
        return self._turn.age_s if self._turn else 0

    @property
    def quiet_s(self) -> float:
        return self._turn.quiet_s if self._turn else 0

    def reset(self) -> None:
        self._turn, self._onset = None, 0

    def hop(self, activity: Activity) -> list[Effect]:
        if not (turn := self._turn):
            return self._await_onset(activity)
        turn.age_s += HOP_S
        turn.untranscribed_s += HOP_S
        turn.unsure = activity is Activity.UNSURE
        if not turn.confirmed and turn.age_s > (MAX_OVERHEARD_S if turn.overheard else MAX_UNCONFIRMED_S):
            return self._end(Effect.RESUME)
        if activity is Activity.VOICE and turn.age_s < MAX_UTTERANCE_S:
            return self._voice(turn)
        turn.quiet_s += HOP_S
        silence_s = OVERHEARD_SILENCE_S if self.unhurried else FIRST_SILENCE_S
        if not turn.transcribing_end and turn.quiet_s > silence_s - 1e-6:
            turn.transcribing_end, turn.untranscribed_s = True, 0
            return [Effect.TRANSCRIBE]
        return self._settle()

    def heard(self, *, has_words: bool, interrupts: bool, final: bool) -> list[Effect]:
        """`final` is for the answer to the latest TRANSCRIBE, with no REOPEN since."""
        if not (turn := self._turn):
            return []
        if final:
            turn.has_words = has_words
        if not (turn.confirmed or turn.overheard) and has_words and (interrupts or not self.replying):
            turn.confirmed = True
            return [Effect.BEGIN]
        return self._settle()

    def summon(self) -> list[Effect]:
        """The wake word was said: the user has the turn, whatever else is going on."""
        if self.confirmed:
            return []
        self._turn = self._turn or _Turn(confirmed=True)
        self._turn.confirmed, self._turn.overheard = True, False
        return [Effect.BEGIN]

    def judged(self, wait_s: float) -> list[Effect]:
        if self._turn:
            self._turn.wait_s = wait_s
        return self._settle()

    def reply_ready(self) -> list[Effect]:
        if self._turn:
            self._turn.reply_ready = True
        return self._settle()

    def _await_onset(self, activity: Activity) -> list[Effect]:
        if activity is not Activity.VOICE:
            self._onset_gap += 1
            return []
        self._onset = 1 if self._onset_gap > ONSET_GAP_HOPS else self._onset + 1
        self._onset_gap = 0
        if self._onset < ONSET_HOPS:
            return []
        if self.asleep:
            self._turn = _Turn(confirmed=False, overheard=True)
            return []
        over_reply = self.replying and self.automatic
        self._turn = _Turn(confirmed=not over_reply)
        return [Effect.PAUSE if over_reply else Effect.BEGIN]

    def _voice(self, turn: _Turn) -> list[Effect]:
        turn.quiet_s = 0
        if turn.transcribing_end:
            self._turn = _Turn(turn.confirmed, turn.overheard, turn.age_s, untranscribed_s=turn.untranscribed_s)
            return [Effect.REOPEN]
        # Long speech is transcribed less often: each pass costs more, and matters less.
        due = turn.untranscribed_s >= PARTIAL_EVERY_S * min(3, max(1, turn.age_s / 5))
        if self.unhurried:
            due = turn.untranscribed_s >= OVERHEARD_PARTIAL_S and turn.age_s < 2 * OVERHEARD_PARTIAL_S
        if due and not self.whisper_busy:
            turn.untranscribed_s = 0
            return [Effect.TRANSCRIBE_PARTIAL]
        return []

    def _settle(self) -> list[Effect]:
        turn = self._turn
        if not turn or not self.automatic or turn.has_words is None:
            return []
        if not turn.confirmed:
            return self._end(Effect.RESUME) if turn.quiet_s >= RESUME_AFTER_S else []
        if not turn.has_words:
            return self._end(Effect.ABANDON) if turn.quiet_s >= NOISE_OVER_AFTER_S else []
        if turn.wait_s is None:
            return []
        clear = turn.reply_ready and not turn.unsure
        return self._end(Effect.COMMIT) if turn.quiet_s >= turn.wait_s + (0 if clear else OVERDUE_S) else []

    def _end(self, effect: Effect) -> list[Effect]:
        self.reset()
        return [effect]
