"""Sound devices, chosen by name. Listing, opening and closing block."""

import ctypes
import sys
import time
from collections import deque
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Literal

import miniaudio
import numpy as np
from miniaudio import Backend, ffi, lib

from indwell.errors import BadInput, Unavailable
from indwell.relay.pcm import NOTHING, RATE, Pcm

Kind = Literal["microphone", "speaker"]

ALSA = "alsa:"
BACKENDS = {"win32": [Backend.WASAPI], "darwin": [Backend.COREAUDIO]}.get(
    sys.platform, [Backend.PULSEAUDIO, Backend.ALSA]
)
"""Left to itself, miniaudio ends at a pretend device that hears nothing and says nothing."""
PERIOD_MS = 20
MAX_UNREAD_PERIODS = 250
STALLED_AFTER_S = 2.0


@dataclass(frozen=True)
class Device:
    name: str
    backend: Backend
    address: bytes
    default: bool = False

    @property
    def label(self) -> str:
        """Tells two devices of one make apart."""
        return f"{self.name} [{''.join(filter(str.isprintable, self.address.decode(errors='ignore')))}]"


@cache
def _hush_alsa() -> object:
    """It would print a line at every try to open a device that is unplugged. What is returned must stay alive."""
    with suppress(OSError):
        library, ignore = ctypes.CDLL("libasound.so.2"), ctypes.CFUNCTYPE(None)(lambda: None)
        library.snd_lib_error_set_handler(ignore)
        return library, ignore
    return None


def available(kind: Kind, backends: Sequence[Backend] = BACKENDS) -> list[Device]:
    """Those of the first backend that works."""
    _hush_alsa()
    context, infos, count = ffi.new("ma_context*"), ffi.new("ma_device_info**"), ffi.new("ma_uint32*")
    if lib.ma_context_init([each.value for each in backends], len(backends), ffi.NULL, context) != lib.MA_SUCCESS:
        return []
    try:
        # `miniaudio.Devices` opens every device to list it, and fails if one is busy.
        wanted, unwanted = (infos, count), (ffi.NULL, ffi.NULL)
        lib.ma_context_get_devices(context, *(wanted + unwanted if kind == "speaker" else unwanted + wanted))
        found = [_device(infos[0][index], Backend(context.backend)) for index in range(count[0])]
    finally:
        lib.ma_context_uninit(context)
    return distinct(found)


def distinct(devices: Sequence[Device]) -> list[Device]:
    """ALSA lists a card once for each way to open it, under one name. The way that shares it is kept."""

    def rank(device: Device) -> int:
        ways = (b":", b"sysdefault:", b"") if device.backend is Backend.ALSA else (b"",)
        return next(index for index, way in enumerate(ways) if device.address.startswith(way))

    best = {device.name: rank(device) for device in sorted(devices, key=rank, reverse=True)}
    return [each for each in devices if each.address != b"null" and (each.default or rank(each) == best[each.name])]


def _device(info: Any, backend: Backend) -> Device:
    address = bytes(ffi.buffer(ffi.addressof(info, "id"))).rstrip(b"\0")
    name = (ffi.string(info.name) or address).decode(errors="replace").strip()
    return Device(name, backend, address, bool(info.isDefault))


def choose(kind: Kind, wanted: str, devices: Sequence[Device]) -> Device:
    """By its whole name, or a part that no other has, in any letter case. With no name, the system's default."""
    if wanted.lower().startswith(ALSA):
        name = wanted[len(ALSA) :].strip()
        if not 0 < len(name.encode()) < ffi.sizeof("ma_device_id"):
            raise BadInput(f"'{ALSA}' must be followed by the name of an ALSA device, such as {ALSA}plughw:1,0.")
        return Device(ALSA + name, Backend.ALSA, name.encode())
    key = _folded(wanted)
    if labelled := [device for device in devices if key == _folded(device.label)]:
        return replace(labelled[0], name=labelled[0].label)
    names = {device: _folded(device.name) for device in devices}
    matches = [device for device, name in names.items() if key in name and (key or device.default)]
    # A sound server offers what each speaker plays as a microphone, under nearly the same name.
    real = [device for device in matches if not device.address.endswith(b".monitor")]
    matches = [device for device in matches if key == names[device]] or real or (matches if "monitor" in key else [])
    if len(matches) > 1:
        raise BadInput(f"More than one {kind} matches '{wanted}': {_listed(matches)}. Give more of the name.")
    if not matches:
        missing = f"No {kind} matches '{wanted}'" if key else f"There is no default {kind}"
        others = f", or choose one of {_listed(devices)}" if devices else ""
        raise Unavailable(f"{missing}. Plug it in{others}.")
    twinned = sum(device.name == matches[0].name for device in devices) > 1
    return replace(matches[0], name=matches[0].label) if twinned else matches[0]


def _folded(name: str) -> str:
    return " ".join(name.casefold().split())


def _listed(devices: Sequence[Device]) -> str:
    names = [device.name for device in devices]
    return ", ".join(f"'{each.label if names.count(each.name) > 1 else each.name}'" for each in devices)


class Choice:
    """Once a name has meant one device, it never means another: not even "the default"."""

    def __init__(self, kind: Kind, wanted: str) -> None:
        self._kind = kind
        self._wanted = wanted.strip()
        self._first: Device | None = None

    def find(self) -> Device:
        if not (first := self._first):
            self._first = self._choose()
            return self._first
        if first.name.startswith(ALSA):
            return first
        # A card's number changes when it is plugged in again, so the address only tells namesakes apart.
        same = [each for each in available(self._kind, [first.backend]) if first.name in (each.name, each.label)]
        if not same:
            raise _gone(self._kind, first.name)
        return replace(max(same, key=lambda device: device.address == first.address), name=first.name)

    def _choose(self) -> Device:
        try:
            return choose(self._kind, self._wanted, available(self._kind))
        except Unavailable:
            # A sound server's list hides the devices of ~/.asoundrc.
            if any(each.address == self._wanted.encode() for each in available(self._kind, [Backend.ALSA])):
                return choose(self._kind, ALSA + self._wanted, ())
            raise


def _gone(kind: Kind, name: str) -> Unavailable:
    return Unavailable(f"The {kind} '{name}' is gone. Plug it in again; no other will be used in its place.")


class DeviceStream:
    """Opened by its address, a stream is ended by the sound server when its device goes, instead of being moved."""

    def __init__(self, device: Device, source: Callable[[int], Pcm] | None = None) -> None:
        """A speaker, if it has a `source` of samples. That is called on the device's own thread."""
        self.name = device.name
        self._kind: Kind = "speaker" if source else "microphone"
        self._unread: deque[Pcm] = deque(maxlen=MAX_UNREAD_PERIODS)
        self._silent_s, self._read_at = 0.0, time.monotonic()
        address = ffi.new("ma_device_id*")
        ffi.memmove(address, device.address, len(device.address))
        opener, channels = (miniaudio.PlaybackDevice, 1) if source else (miniaudio.CaptureDevice, 2)
        callback = self._play(source) if source else self._hear()
        next(callback)
        try:
            self._device = opener(
                nchannels=channels,
                sample_rate=RATE,
                buffersize_msec=PERIOD_MS,
                device_id=address,
                backends=[device.backend],
                app_name="Indwell",
            )
            self._device.start(callback)
        except miniaudio.MiniaudioError as error:
            message = f"Cannot open the {self._kind} '{self.name}'. Plug it in, or close the program that holds it."
            raise Unavailable(message) from error

    def read(self) -> Pcm:
        periods = [self._unread.popleft() for _ in range(len(self._unread))]
        # No backend reports a loss reliably; its callbacks just stop. Time in which this process slept is no evidence.
        now = time.monotonic()
        self._silent_s = 0 if periods else self._silent_s + min(now - self._read_at, 0.1)
        self._read_at = now
        if self._silent_s > STALLED_AFTER_S:
            raise _gone(self._kind, self.name)
        return np.concatenate([NOTHING, *periods])

    def close(self) -> None:
        self._device.close()

    def _hear(self) -> Generator[bytes, Any, None]:
        while True:
            # The first channel only: an array's channels are different beams, and their sum is worse than either.
            self._unread.append(np.frombuffer((yield b""), np.int16)[::2])

    def _play(self, source: Callable[[int], Pcm]) -> Generator[bytes, Any, None]:
        pcm = NOTHING
        while True:
            self._unread.append(pcm := source((yield pcm.tobytes())))
