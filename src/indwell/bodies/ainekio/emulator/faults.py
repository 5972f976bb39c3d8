"""Ways for the emulator to misbehave."""

import math
from dataclasses import asdict, dataclass

from indwell.bodies.ainekio import frames
from indwell.errors import BadInput

GARBAGE: tuple[str | bytes, ...] = (
    "",
    '{"t":"ack","seq":',
    "[]",
    '{"t":"done","seq":"1"}',
    '{"t":"status"}',
    '{"t":"gossip"}',
    '{"t":"event","name":"sneezed"}',
    b"",
    b"\x01\x00",
    frames.encode(frames.MICROPHONE, 0, b"short"),
    frames.encode(frames.CAMERA, 0, b"not a picture"),
    frames.encode(frames.CAMERA_CHUNK, 0, b"\xff" * 16),
    frames.encode(0x7E, 0, b"unknown"),
)


@dataclass(frozen=True)
class Faults:
    """Chances from 0 to 1: `drop_link` for each command, the others for each reply."""

    seed: int = 0
    drop_link: float = 0.0
    """The link is cut before the command is read, before it is answered, or within `late_s` after that."""
    late: float = 0.0
    late_s: float = 1.0
    duplicate: float = 0.0
    reorder: float = 0.0
    """An `ack` waits for the command's next reply, for at most `late_s`."""
    lose: float = 0.0
    garbage: float = 0.0

    def __post_init__(self) -> None:
        if not 0 <= self.late_s < math.inf:
            raise BadInput("The fault late_s is a time. Give 0 or more seconds.")
        for name, chance in asdict(self).items():
            if name not in ("seed", "late_s") and not 0 <= chance <= 1:
                raise BadInput(f"The fault {name} is a chance. Give a number from 0 to 1.")


NO_FAULTS = Faults()
