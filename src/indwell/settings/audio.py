"""This computer's own microphone and loudspeaker."""

from indwell.documents import Section


class AudioSettings(Section):
    enabled: bool = False
    microphone: str = ""
    """Part of a name. Empty for whichever is the system's default when Indwell starts."""
    speaker: str = ""
    far_field: bool = False
    echo_cancellation: bool | None = None
    """If unset, it is on except behind a Reachy's own."""
    body: str = ""
    """The body that these are the ears and the mouth of."""
