"""From what a person says to what a body is asked to do, and from what it did to what the companion says."""

from indwell.bodies.words.claims import Claims
from indwell.bodies.words.phrasebook import Phrasebook
from indwell.bodies.words.reader import Reader
from indwell.bodies.words.readings import MAX_STEPS, Again, Answer, Inquiry, Named, Reading, Request, Unable
from indwell.bodies.words.stops import stop_in
from indwell.bodies.words.tools import false_motion_cases

__all__ = [
    "MAX_STEPS",
    "Again",
    "Answer",
    "Claims",
    "Inquiry",
    "Named",
    "Phrasebook",
    "Reader",
    "Reading",
    "Request",
    "Unable",
    "false_motion_cases",
    "stop_in",
]
