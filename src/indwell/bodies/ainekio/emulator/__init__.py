"""An Ainekio without hardware: it speaks the protocol of either body, and has no physics."""

from indwell.bodies.ainekio.emulator.client import Emulator
from indwell.bodies.ainekio.emulator.faults import Faults

__all__ = ["Emulator", "Faults"]
