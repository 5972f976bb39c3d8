import json
import subprocess
import sys

import pytest
from miniaudio import Backend
from support.servers import run_indwell

from indwell.errors import BadInput, Unavailable
from indwell.relay import devices
from indwell.relay.devices import Choice, Device, choose, distinct
from indwell.relay.link import origin_of
from indwell.relay.voice import needs_cancelling
from indwell.settings import load_settings

BUILT_IN = Device("Built-in Audio", Backend.PULSEAUDIO, b"pci", default=True)
REACHY = Device("Reachy Mini Audio", Backend.PULSEAUDIO, b"usb")
SECOND = Device("Reachy Mini Audio 2", Backend.PULSEAUDIO, b"usb2")
MONITOR = Device("Monitor of Built-in Audio", Backend.PULSEAUDIO, b"pci.monitor")
ALL = [MONITOR, BUILT_IN, REACHY, SECOND]


@pytest.mark.parametrize(
    ("name", "device"),
    [
        ("", BUILT_IN),
        ("BUILT", BUILT_IN),
        (" reachy\xa0mini audio ", REACHY),
        ("audio 2", SECOND),
        ("monitor", MONITOR),
    ],
)
def test_a_name_picks_one_device(name, device):
    assert choose("microphone", name, ALL) == device


def test_a_wrong_name_gets_the_candidates():
    with pytest.raises(BadInput, match="'Reachy Mini Audio', 'Reachy Mini Audio 2'"):
        choose("microphone", "reachy", ALL)
    with pytest.raises(Unavailable, match=r"No microphone matches 'webcam'.*'Built-in Audio'"):
        choose("microphone", "webcam", ALL)
    with pytest.raises(BadInput, match="name of an ALSA device"):
        choose("speaker", "alsa:" + "x" * 300, ALL)


def test_what_a_speaker_plays_never_stands_in_for_a_missing_microphone():
    with pytest.raises(Unavailable):
        choose("microphone", "Built-in Audio", [MONITOR])


@pytest.mark.parametrize("name", ["", "audio"])
def test_a_choice_never_moves_to_another_device(name, monkeypatch):
    present = [BUILT_IN]
    monkeypatch.setattr(devices, "available", lambda *_: present)
    choice = Choice("speaker", name)
    assert choice.find() == BUILT_IN
    present[:] = [Device(REACHY.name, Backend.PULSEAUDIO, b"pci", default=True)]
    with pytest.raises(Unavailable, match="'Built-in Audio' is gone"):
        choice.find()
    present.append(Device(BUILT_IN.name, Backend.PULSEAUDIO, b"renumbered"))
    assert choice.find().address == b"renumbered"


def test_a_card_that_alsa_lists_many_times_is_one_device():
    ways = (b":1,0", b"plughw:CARD=Audio,DEV=0", b"sysdefault:CARD=Audio", b"front:CARD=Audio,DEV=0")
    listed = [Device("Reachy Mini Audio, USB Audio", Backend.ALSA, way) for way in ways]
    assert choose("speaker", "reachy", distinct(listed)).address == b":1,0"
    assert choose("speaker", "reachy", distinct(listed[1:])).address == b"sysdefault:CARD=Audio"


def test_one_twin_does_not_stand_in_for_the_other(monkeypatch):
    present = [Device("USB Mic", Backend.PULSEAUDIO, address) for address in (b"left", b"right")]
    monkeypatch.setattr(devices, "available", lambda *_: present)
    with pytest.raises(BadInput, match=r"'USB Mic \[left\]', 'USB Mic \[right\]'"):
        Choice("microphone", "usb").find()
    left, right = Choice("microphone", "usb mic [left]"), Choice("microphone", "usb mic [right]")
    assert (left.find().address, right.find().address) == (b"left", b"right")
    present.pop()
    assert left.find().address == b"left"
    with pytest.raises(Unavailable, match="is gone"):
        right.find()


def test_a_reachys_own_canceller_is_left_alone_only_when_it_hears_its_own_speaker():
    assert not needs_cancelling("alsa:reachymini_audio_src", "alsa:reachymini_audio_sink")
    assert needs_cancelling(REACHY.name, BUILT_IN.name)


@pytest.mark.parametrize(
    ("given", "origin"),
    [
        ("den.local", "ws://den.local:8766"),
        ("den:9000", "ws://den:9000"),
        (" http://127.0.0.1:8765/ ", "ws://127.0.0.1:8765"),
        ("WSS://Den.example/v1/realtime?x=1", "wss://den.example"),
        ("ws://[::1]:8766", "ws://[::1]:8766"),
    ],
)
def test_any_form_of_the_address_will_do(given, origin):
    assert origin_of(given) == origin


@pytest.mark.parametrize("given", ["", "ftp://den", "ws://den:port", "ws://me:secret@den", "two words", "a..b"])
def test_a_wrong_address_is_explained(given):
    with pytest.raises(BadInput, match="not Indwell's address"):
        origin_of(given)


def test_the_relay_needs_only_the_packages_that_the_docs_name():
    script = """
import sys
before = set(sys.modules)
import indwell.relay.running, indwell.seeing.webcam
from importlib.metadata import packages_distributions
owners = packages_distributions()
print(*{owner.lower() for name in set(sys.modules) - before for owner in owners.get(name, ())})
"""
    found = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    named = {"miniaudio", "numpy", "pywebrtc-audio", "websockets"}
    theirs = {"indwell", "cffi", "pycparser"}
    assert named <= {name.replace("_audio", "-audio") for name in found} <= named | theirs


def test_devices_are_listed_saved_by_their_whole_names_and_tried(sound, tmp_path):
    listed = json.loads(run_indwell(tmp_path, "audio", "list", "--json").stdout)
    assert {"kind": "speaker", "name": "Desk", "default": False} in listed
    run_indwell(tmp_path, "audio", "use", "--microphone", "monitor of a", "--speaker", "DES", "--far-field")
    saved = load_settings(tmp_path / "config.toml").audio
    assert (saved.enabled, saved.microphone, saved.speaker, saved.far_field) == (True, "Monitor of Air", "Desk", True)
    tried = run_indwell(tmp_path, "audio", "test", "--seconds", "1")
    assert tried.returncode == 1
    assert "'Monitor of Air' gives only zeros" in tried.stderr
