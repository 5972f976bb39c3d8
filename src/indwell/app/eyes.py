"""Seeing while Indwell runs: the cameras' owners and the vision model."""

from indwell.app.wardrobe import Wardrobe
from indwell.home import Home
from indwell.models.arbiter import Arbiter
from indwell.models.store import Store
from indwell.seeing.sight import Sight
from indwell.settings import Settings


class Eyes:
    def __init__(self, settings: Settings, home: Home, store: Store, arbiter: Arbiter, wardrobe: Wardrobe) -> None:
        self.sight = Sight()
        self.notices: list[str] = []

    async def run(self, tier: str) -> None:
        """From when the other models are loaded until it is cancelled."""
