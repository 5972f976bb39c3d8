"""Recognition while Indwell runs: who is enrolled, whom to follow and whom to greet."""

from collections.abc import Awaitable, Callable

from indwell.app.resident import Resident
from indwell.app.wardrobe import Wardrobe
from indwell.models.arbiter import Arbiter
from indwell.models.store import Store
from indwell.seeing.sight import Sight


class Welcoming:
    def __init__(
        self,
        sight: Sight,
        store: Store,
        arbiter: Arbiter,
        wardrobe: Wardrobe,
        resident: Callable[[str], Awaitable[Resident]],
    ) -> None:
        self.notices: list[str] = []

    async def run(self) -> None:
        """From when the other models are loaded until it is cancelled."""
