"""Cameras and the vision model."""

from indwell.documents import Section


class SeeingSettings(Section):
    pass
