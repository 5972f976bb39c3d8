"""The wake word."""

from pydantic import Field

from indwell.documents import Name, Section

BY_NAME = "name"


class WakeSettings(Section):
    word: Name | None = None
    """An installed model's id, or "name" for the character's. Without one, an open microphone always listens."""
    follow_up_s: float = Field(default=8, ge=2, le=300)
    """How long it goes on listening after a reply."""
    acknowledge: bool = True
    """Whether the wake word alone is answered aloud."""
