"""`indwell relay`."""


def relay() -> None:
    """Make this computer a satellite of Indwell on another."""
