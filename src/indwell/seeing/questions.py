"""Whether a message asks the companion to look."""


def asks_to_see(text: str) -> str | None:
    """The code of the language in which it does."""
    return None
