"""A picture from outside, as one bounded JPEG."""


def bounded(picture: bytes) -> bytes:
    """Blocking. Raises `BadInput` for one that is corrupt or huge."""
    raise NotImplementedError
