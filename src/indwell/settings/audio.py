"""This computer's own microphone and loudspeaker."""

from indwell.documents import Section


class AudioSettings(Section):
    pass
