"""What a conversation needs in order to see."""

from collections.abc import AsyncGenerator, Awaitable, Callable

from indwell.errors import Unavailable
from indwell.seeing.cameras import Camera, Cameras
from indwell.seeing.questions import mentions_screen

Recognise = Callable[[str, bytes], Awaitable[list[str | None] | None]]
"""Given a profile and a JPEG, who is in it: a name, or None for "someone". None if nobody is enrolled."""


class Sight:
    def __init__(self) -> None:
        self.cameras = Cameras()
        self.recognise: Recognise | None = None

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
        return None

    def prepare(self) -> None:
        """A question is on its way, so the model may start to load."""

    def describe(self, profile: str, jpeg: bytes, question: str, language: str) -> AsyncGenerator[str]:
        """The answer, as it is written. `question` may be empty. Raises `ModelFailed`."""
        raise NotImplementedError
