"""The wake word."""

from indwell.documents import Section


class WakeSettings(Section):
    pass
