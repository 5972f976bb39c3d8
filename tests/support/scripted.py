"""Scripted faculties, for whole conversations on a virtual clock.

Speech is a tone whose pitch names the word, so that words survive the real audio path.
"""

import asyncio
import itertools
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from indwell.audio import HEARING_RATE, Sound
from indwell.conversation import events
from indwell.conversation.call import Call
from indwell.conversation.cast import Cast
from indwell.conversation.embodiment import Embodiment
from indwell.conversation.faculties import Faculties
from indwell.conversation.recollection import Recollection
from indwell.conversation.service import Conversation
from indwell.errors import ModelFailed
from indwell.hearing.transcript import Transcript
from indwell.languages import load_language
from indwell.models.catalogue import Style
from indwell.models.language_model import OutOfTokens
from indwell.packs import Library
from indwell.profiles import Person
from indwell.speaking.voice import Voiced

WORD_S = 0.3
FRAME_S = 0.02
COUGH = "*cough*"
VOICE_RATE = 24_000


class ScriptedEars:
    def __init__(self):
        self.words = []
        self.broken = False

    def sound_of(self, word):
        if word not in self.words:
            self.words.append(word)
        time = np.arange(round(WORD_S * HEARING_RATE)) / HEARING_RATE
        return (0.3 * np.sin(2 * np.pi * (200 + 50 * self.words.index(word)) * time)).astype(np.float32)

    def speech_model(self):
        return lambda frame: float(frame.std() > 0.02)

    async def transcribe(self, samples, urgency, guess=""):
        await asyncio.sleep(0.04)
        if self.broken:
            raise ModelFailed("Whisper failed.")
        blocks = samples[: len(samples) // 640 * 640].reshape(-1, 640)
        pitches = [
            round((np.abs(np.fft.rfft(block)).argmax() * 25 - 200) / 50) for block in blocks if block.std() > 0.2
        ]
        steady = [pitch for pitch, following in itertools.pairwise(pitches) if pitch == following]
        heard = [self.words[pitch] for index, pitch in enumerate(steady) if steady[index - 1 : index] != [pitch]]
        return Transcript(" ".join(word for word in heard if word != COUGH), "en")


@dataclass
class ScriptedModel:
    """Answers with `replies` in turn, or else repeats the question. A reply breaks off at "<fail>"."""

    replies: dict[str, str] = field(default_factory=dict)
    style: Style = field(default_factory=lambda: Style(emotion_tags=False))
    prompts: list = field(default_factory=list)
    prefilled: list = field(default_factory=list)
    writing: int = 0
    calls: dict = field(default_factory=dict)

    async def choose(self, messages, tools, rule):
        return self.calls.get(messages[-1].content, [])

    async def prefill(self, messages):
        self.prefilled.append(list(messages))

    async def next_pieces(self, messages):
        await asyncio.sleep(0.02)
        return {" more": 1.0} if messages[-1].content.endswith((" to", " could")) else {".": 0.5}

    async def reply(self, messages, max_tokens, unwanted=None):
        self.prompts.append(list(messages))
        asked = messages[-1].content
        self.writing += 1
        try:
            for count, word in enumerate(self.replies.get(asked, f"You said {asked}").split()):
                await asyncio.sleep(0.02)
                if word == "<fail>":
                    raise ModelFailed("The language model stopped.")
                if count == max_tokens:
                    raise OutOfTokens
                yield f"{word} "
        finally:
            self.writing -= 1


class ScriptedVoice:
    def __init__(self):
        self.breaks_at = None
        self.choices = []

    def chosen(self, wanted, language):
        self.choices.append((wanted and wanted.voice, language))
        return self

    def begin_sentence(self):
        told = 0

        async def speak(text, complete, seconds):
            nonlocal told
            await asyncio.sleep(0.02)
            words = text.split()[told:]
            if not words or (len(words) == 1 and not complete):
                return Voiced(Sound(np.zeros(0, np.float32), VOICE_RATE), [], [], complete)
            if words[0] == self.breaks_at:
                raise ModelFailed("The voice engine stopped.")
            told += 1
            end = len(" ".join(text.split()[:told]))
            noise = np.random.default_rng(end).normal(0, 0.1, round(WORD_S * VOICE_RATE)).astype(np.float32)
            return Voiced(Sound(noise, VOICE_RATE), [("a", 0)], [(end, WORD_S)], complete and len(words) == 1)

        return speak


def cast_of(pack, **changes):
    return Cast(lambda code: replace(pack.character(code), **changes), pack.languages, load_language("en"))


def scripted_conversation(
    model=None, patience=1, memory=None, person=None, *, model_is_local=True, mover=None, cast=None
):
    cast, voice = cast or cast_of(Library(Path("no packs")).get("wren"), examples=()), ScriptedVoice()
    character, english = cast.part("en", "").character, cast.home
    faculties = Faculties(model or ScriptedModel(), ScriptedEars(), voice.chosen, patience)
    recollection = Recollection(memory, person or Person(), character, english, model_is_local=model_is_local)
    if mover:
        shared = (faculties.floor, faculties.own_voice)
        faculties.embodiment = Embodiment(mover, faculties.model, lambda: "scripted", None, *shared, native_tools=True)
    conversation = Conversation(cast, faculties, recollection, "default")
    conversation.voice = voice
    return conversation


class Caller:
    """A client with an open microphone, which notes what it is told and when."""

    def __init__(self, conversation, *, can_pause=True):
        self.conversation = conversation
        self.clock = asyncio.get_running_loop().time
        self.log = []
        self.call = Call(conversation, lambda event: self.log.append((self.clock(), event)), client_can_pause=can_pause)
        self.call.listener.configure(HEARING_RATE, automatic=True)

    async def send(self, samples):
        for frame in samples.reshape(-1, round(FRAME_S * HEARING_RATE)):
            await asyncio.sleep(FRAME_S)
            await self.call.listener.hear(frame)

    async def say(self, text):
        """Returns when it ended."""
        await self.send(np.concatenate([self.conversation.ears.sound_of(word) for word in text.split()]))
        return self.clock()

    async def wait(self, seconds):
        await self.send(np.random.default_rng(0).normal(0, 0.0005, round(seconds * HEARING_RATE)).astype(np.float32))

    def told(self, kind):
        return [event for _, event in self.log if isinstance(event, kind)]

    def times(self, kind):
        return [at for at, event in self.log if isinstance(event, kind)]

    @property
    def outcomes(self):
        return [event.outcome for event in self.told(events.ReplyEnded)]

    @property
    def spoken(self):
        return "".join(event.said for event in self.told(events.ReplyWords))

    @property
    def history(self):
        return [entry.text for entry in self.conversation.history.entries if entry.text]
