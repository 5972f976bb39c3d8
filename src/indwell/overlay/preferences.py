"""What the overlay remembers between runs."""

import logging
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from indwell.documents import Version, explain, read_text
from indwell.home import write_private
from indwell.overlay.placement import Spot

log = logging.getLogger(__name__)
Size = Literal["small", "medium", "large"]
SIZES: dict[Size, tuple[int, int]] = {"small": (220, 290), "medium": (320, 410), "large": (480, 610)}


class Preferences(BaseModel):
    version: Version = 1
    spot: Spot = Spot()
    size: Size = "medium"
    captions: bool = True
    hands_free: bool = False
    talk_key: str = "f8"

    @classmethod
    def load(cls, path: Path) -> "Preferences":
        """Nothing in the file is worth refusing to start for."""
        try:
            return cls.model_validate_json(read_text(path)) if path.exists() else cls()
        except ValidationError as error:
            log.warning("%s is ignored until a choice in the menu replaces it: %s", path, explain(error.errors()[0]))
            return cls()

    def save(self, path: Path) -> None:
        try:
            write_private(path, self.model_dump_json(indent=2))
        except OSError as error:
            log.warning("Cannot save %s: %s. Check its permissions and the free disk.", path, error.strerror)
