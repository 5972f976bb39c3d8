"""What was heard."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Transcript:
    text: str = ""
    language: str = ""
    confidence: float = 1.0
    """The geometric mean of the tokens' probabilities."""
    no_speech: float = 0.0
    ending_confidence: float = 1.0
    """The probability of the last word's last token."""
