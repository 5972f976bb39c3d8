"""A language's words for seeing."""

from dataclasses import dataclass


@dataclass
class Phrases:
    holding: str = "Let me look."
    no_camera: str = "I have no camera to look through."
    no_picture: str = "The camera gave me no picture."


@dataclass
class SeeingWords:
    phrases: Phrases


def load_seeing_words(code: str) -> SeeingWords:
    return SeeingWords(Phrases())
