"""The wake word in use."""

from indwell.home import Home
from indwell.settings.wake import WakeSettings


class Wake:
    def __init__(self, home: Home, settings: WakeSettings) -> None:
        self.notices: list[str] = []
