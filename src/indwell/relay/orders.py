"""What a relay is told on its command line."""

from dataclasses import dataclass

ABOUT = """Make this computer a satellite of Indwell on another.

In place of a device, file:PATH is a recording to hear, a WAV file to write, or a folder of JPEGs to see.
"""
HELP = {
    "url": "Where Indwell is, such as ws://192.168.1.20:8766.",
    "token_file": "Holds the token. Otherwise INDWELL_TOKEN does.",
    "body": "The body to speak for, if the token is the owner's.",
    "microphone": "Part of its name, or alsa:NAME. Otherwise the system's default.",
    "speaker": "Likewise.",
    "camera": "A webcam's number or path, or reachy.",
    "camera_name": "What Indwell calls the camera.",
    "far_field": "For voices from across a room.",
    "echo_cancellation": "On, except behind a Reachy's own.",
    "json": "Print each change of state as a line of JSON.",
    "as_child": "Stop when the standard input closes.",
}


@dataclass(frozen=True)
class Orders:
    url: str = ""
    token_file: str = ""
    body: str = ""
    microphone: str = ""
    speaker: str = ""
    camera: str = ""
    camera_name: str = "relay"
    far_field: bool = False
    echo_cancellation: bool | None = None
    json: bool = False
    as_child: bool = False
