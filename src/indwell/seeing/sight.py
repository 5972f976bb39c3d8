"""What a conversation needs in order to see."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing, suppress

from indwell.errors import IndwellError, ModelFailed, Unavailable
from indwell.languages.seeing_words import Phrases, load_seeing_words
from indwell.models.catalogue import VisionStyle
from indwell.models.language_model import OutOfTokens
from indwell.models.vision import VisionModel
from indwell.seeing import images, wording
from indwell.seeing.cameras import Camera, Cameras
from indwell.seeing.questions import Request, asks_for_name, mentions_screen, request_in, suggests_name

Recognise = Callable[[str, bytes], Awaitable[list[str | None] | None]]
"""Given a profile and a JPEG, who is in it: a name, or None for "someone". None if nobody is enrolled.

It raises an `IndwellError` if its models fail.
"""
Joined = Callable[[str, float], bytes | None]
"""Given a body and when a turn began, the still that it took for that turn."""

DOWNLOAD_S = 180
"""After that the picture is too old to be described as what is there now."""


class Sight:
    def __init__(self, joined: Joined = lambda body, began_at: None) -> None:
        self.cameras = Cameras()
        self.recognise: Recognise | None = None
        self.model: VisionModel | None = None
        self._joined = joined

    def can_look(self, profile: str, body: str | None) -> bool:
        """Whether any camera would serve someone who speaks to this body."""
        return self.cameras.serving(profile, body) is not None

    def camera_for(self, profile: str, body: str | None, question: str = "") -> Camera:
        if camera := self.cameras.serving(profile, body, screen=mentions_screen(question)):
            return camera
        remedy = "Turn one on in the page, or set webcam = 0 under [seeing] in config.toml."
        raise Unavailable(f"There is no camera to look through. {remedy}", code="no_camera")

    async def look(self, profile: str, body: str | None, question: str = "") -> bytes:
        """One fresh, bounded JPEG; of a shared screen, if the question is about that. Raises `Unavailable`."""
        return (await self.camera_for(profile, body, question).fresh()).jpeg

    def still_with(self, body: str | None, began_at: float) -> bytes | None:
        """The still that a body took for the utterance that began then."""
        return self._joined(body, began_at) if body else None

    def prepare(self) -> None:
        """A question is on its way, so the model may start to load. It is downloaded only once there is a picture."""
        if self.model and self.model.downloaded:
            self.model.prepare()

    async def describe(self, profile: str, jpeg: bytes, question: str, language: str) -> AsyncGenerator[str]:
        """The answer, a sentence at a time. `question` may be empty. Raises `ModelFailed`."""
        async with aclosing(self._sentences(profile, jpeg, question, language)) as sentences:
            async for sentence in sentences:
                # The line break lets a sentence be spoken without waiting for the next.
                yield f"{sentence}\n"

    async def _sentences(self, profile: str, jpeg: bytes, question: str, code: str) -> AsyncGenerator[str]:
        phrases, request = load_seeing_words(code).phrases, request_in(question)
        try:
            jpeg = await asyncio.to_thread(images.bounded, jpeg)
        except IndwellError:
            yield phrases.no_picture
            return
        if await asyncio.to_thread(images.is_dark, jpeg):
            yield phrases.too_dark
        elif (request and request.wanted == "who") or asks_for_name(request.sentence if request else question):
            # No model is asked, because it would make a name up.
            yield await self._roll_call(profile, jpeg, phrases)
        elif suggests_name(question) and (faces := await self._names_in(profile, jpeg)):
            yield wording.roll_call(faces, phrases)  # A model would agree to any name.
        else:
            async with aclosing(self._described(jpeg, question, request, code)) as sentences:
                async for sentence in sentences:
                    yield sentence
            in_general = request.wanted == "open" if request else not question
            if in_general and any(known := await self._names_in(profile, jpeg)):
                yield phrases.recognised.format(names=wording.listed(known, phrases))

    async def _roll_call(self, profile: str, jpeg: bytes, phrases: Phrases) -> str:
        try:
            names = await self.recognise(profile, jpeg) if self.recognise else None
        except IndwellError:
            return phrases.not_recognising
        return phrases.nobody_enrolled if names is None else wording.roll_call(names, phrases)

    async def _names_in(self, profile: str, jpeg: bytes) -> list[str | None]:
        """A description goes on without names if they cannot be had."""
        with suppress(IndwellError):
            return (await self.recognise(profile, jpeg) if self.recognise else None) or []
        return []

    async def _described(self, jpeg: bytes, question: str, request: Request | None, code: str) -> AsyncGenerator[str]:
        if not (model := self.model):
            raise ModelFailed("Indwell is still loading its models. Try again in a moment.", code="not_ready")
        phrases = load_seeing_words(code).phrases
        if not model.downloaded:
            model.prepare()
            yield phrases.fetching
        try:
            style: VisionStyle = await asyncio.wait_for(model.style(), DOWNLOAD_S)
        except TimeoutError:
            yield phrases.still_fetching
            return
        if style.follows_instructions:
            prompt, sentences = wording.instructed(question, code), wording.Sentences()
        else:
            prompt = wording.led(question, request, code)
            sentences = wording.Sentences(wording.rewrites_for(request.sentence if request else question))
            if code != "en":
                yield phrases.only_english
        shown = await asyncio.to_thread(images.squared if style.square else images.bounded, jpeg, style.edge)
        cut_off = False
        try:
            async with aclosing(model.answer(shown, prompt)) as pieces:
                while not sentences.enough and (piece := await anext(pieces, None)) is not None:
                    for sentence in sentences.feed(piece):
                        yield sentence
        except OutOfTokens:
            cut_off = True
        for sentence in sentences.finish(cut_off=cut_off) or [phrases.unclear] * (not sentences.said):
            yield sentence
