"""An Ainekio as a body."""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any, Literal, get_args

from pydantic import Field

from indwell.audio import SILENCE, from_pcm
from indwell.bodies.ainekio import frames
from indwell.bodies.ainekio.link import Link, Sent
from indwell.bodies.ainekio.messages import Message
from indwell.bodies.ainekio.repertoire import EIGHT_SERVOS, Declared, Expression, actions_of, command_for
from indwell.bodies.ainekio.speaker import Loudspeaker
from indwell.bodies.ainekio.stills import UtteranceStills
from indwell.bodies.body import Body, Command
from indwell.bodies.roster import Entry
from indwell.errors import BadInput, Unavailable
from indwell.outcomes import Outcome
from indwell.packs.appearance import expression_like
from indwell.tasks import Tasks

FINISH_S = 3
"""For a continuous walk to come to rest, before it is stopped outright."""
CALIBRATION_LAPSES_S = 600
MAX_LOST_FRAMES = 25
REPEAT_S = 10
REVOKED, REPLACED = 4001, 4000
_CALIBRATION = {8: ("mode", "servo", "limits", "pose_save", "cal_save"), 12: ("mode", "calibration")}
_ROUTINE_EVENTS = ("vad_open", "vad_close", "wake_word", "imu", "servo_feedback")
_FACES = {face: face for face in get_args(Expression)} | {"amused": "happy", "curious": "thinking", "concerned": "sad"}
"""By emotion."""


class Ainekio(Body):
    class Options(Body.Options):
        servos: Literal[8, 12] = Field(default=8, description="Of an emulated one. A real one says so itself.")
        link: Literal["home", "tether"] = "home"
        microphone: Literal["vad", "open", "wake", "off"] | None = Field(default=None, description="Unset: as it is.")
        volume: int | None = Field(default=None, ge=0, le=100, description="Twelve servos only.")

    can_emulate = True

    def __init__(self, entry: Entry, changed: Callable[[], None]) -> None:
        super().__init__(entry, changed)
        self.on_event: Callable[[str], None] = lambda name: None
        self._link: Link | None = None
        self._loudspeaker = Loudspeaker(lambda: self._link, changed)
        self._tasks = Tasks()
        self._stills = frames.Assembler()
        self._spoken_stills = UtteranceStills()
        self._status: Message = {}
        self._events: deque[dict[str, Any]] = deque(maxlen=20)
        self._still_at: float | None = None
        self._face, self._pose, self._doing = "default", "neutral", ""
        self._setting_fault = ""
        self._calibrated_at = float("-inf")
        self._voice = False
        self._next_frame: int | None = None
        self._declare(Declared(features=("motion_plan_v1",), camera_ready=True))

    async def run(self) -> None:
        try:
            await self._loudspeaker.run()
        finally:
            if self._link:
                self._link.end(1001)
            await self._tasks.close()

    async def serve(self, link: Link) -> int | None:
        """Be this robot's body until the link ends. Returns the code to close it with."""
        if self._link:
            self._link.end(REPLACED)
        hello = link.hello
        link.welcome(self._options.link)
        self._spoken_stills = UtteranceStills()
        self._link, self.connected, self._status, self._next_frame = link, True, {}, None
        self._face, self._pose, self._calibrated_at = "default", "neutral", float("-inf")
        self._declare(
            Declared(hello.get("model", EIGHT_SERVOS), hello.get("features", ()), hello.get("capabilities", {}))
        )
        self._apply_options()
        try:
            self.changed()
            return await link.run(self._take_report, self._take_frame)
        finally:
            if self._link is link:
                self._link, self.connected = None, False
                self._spoken_stills.forget()
                self.changed()

    async def perform(self, command: Command) -> Outcome:
        assert self._link
        link, step, message = self._link, command.step, command_for(command.step, self._declared)
        sent = link.send(message)
        sent.on_evidence = command.reconcile
        command.note("sent", sent.reference)
        finishing = asyncio.create_task(_finish_when_released(link, sent, message, command.released))
        try:
            if await sent.accepted():
                command.note("acknowledged", sent.reference)
                self._doing = step.name
            outcome = await sent.ended()
        finally:
            self._doing = ""
            finishing.cancel()
        if outcome.reason == "no_reply" and message.get("steps") == 0:
            link.send({"t": "stop"})  # It may be walking, and nothing else would ever end that.
        if outcome.reason == "not_offered" and "asset" in message:
            self._declare(replace(self._declared, missing=self._declared.missing | {step.name}))
        if outcome.state == "completed" and step.name != "photo":
            self._face = step.args.get("expression", "default")
            if step.name != "face":
                self._pose = step.name if step.name in ("sit", "rest", "dead", "neutral") else "stand"
        return outcome

    def stop(self) -> None:
        if self._link:
            self._link.send({"t": "stop"})
        self._loudspeaker.hush()
        self._pose = "neutral"

    def obstacle(self) -> str:
        if not (self._link and self._link.open):
            return "not_connected"
        return "calibrating" if self._calibrating else "speaking" if self._loudspeaker.deaf else ""

    def set_moving(self, moving: bool) -> None:
        if moving != self.moving:
            self.moving = moving
            self._loudspeaker.hold(moving)
            if self._link and self._options.microphone == "wake":
                # "Stop" must not need the wake word first.
                self._link.send({"t": "mic", "on": True, "gate": "vad" if moving else "wake"})

    def reconfigure(self, entry: Entry) -> None:
        before, self.entry = self.entry, entry
        if entry.profile != before.profile:
            self._spoken_stills.forget()
        if self._link and entry.token_digest != before.token_digest:
            self._link.end(REVOKED)
        elif self._link and entry.options != before.options:
            self._link.send({"t": "profile", "name": self._options.link})
            self._apply_options()

    def express(self, emotion: str) -> None:
        face = expression_like(emotion, _FACES) or "default"
        # A motion shows its own face.
        if self._link and "face" in self.actions and face != self._face and not self.moving:
            self._face = face
            self._link.send({"t": "intent", "name": "face", "expr": face})

    def still_with(self, began_at: float) -> bytes | None:
        return self._spoken_stills.since(began_at)

    async def calibrate(self, message: Message) -> Message:
        """Pass on one of the operator's commands, and return the body's last word on it."""
        if not self._link:
            raise Unavailable(f"{self.entry.name} is not connected.", code="not_connected")
        if message.get("t") not in (allowed := _CALIBRATION[self._declared.servos]):
            raise BadInput(f"That is no calibration command of this body. `t` is one of: {', '.join(allowed)}.")
        if self.moving:
            raise BadInput(f"{self.entry.name} is moving. Stop it first.", code="conflict")
        if not (self._calibrating or message["t"] == "mode" or message.get("op") == "get"):
            raise BadInput('Begin with {"t": "mode", "name": "calibrate"}.', code="conflict")
        sent = self._link.send(message)
        if (outcome := await sent.ended()).state != "completed":
            raise BadInput(f"The robot did not do it: {outcome.reason}.", code="conflict")
        if message.get("op") != "get":
            self._calibrated_at = float("-inf") if message.get("name") == "normal" else time.monotonic()
        self.changed()
        return sent.reply

    def report(self) -> dict[str, Any]:
        hello, status = self._link.hello if self._link else {}, self._status
        return {
            "model": self._declared.model,
            "servos": self._declared.servos,
            "firmware": hello.get("fw"),
            "epoch": self._link and self._link.epoch,
            "activity": status.get("state"),
            "battery_v": status.get("vbat") or None,  # The twelve-servo body leaves it at zero.
            "signal_dbm": status.get("rssi"),
            "wake_ready": bool(status.get("wake_ready")),
            "pose": self._pose,
            "face": self._face,
            "doing": self._doing or None,
            "speaking": self._loudspeaker.deaf,
            "calibrating": self._calibrating,
            "still_at": self._still_at,
            "events": list(self._events),
            "setting_fault": self._setting_fault or None,
            "dropped_messages": self._link.dropped if self._link else 0,
        }

    @property
    def _options(self) -> "Ainekio.Options":
        return self.Options(**self.entry.options)

    @property
    def _calibrating(self) -> bool:
        return time.monotonic() - self._calibrated_at < CALIBRATION_LAPSES_S

    def _declare(self, declared: Declared) -> None:
        self._declared, self.actions = declared, actions_of(declared)
        self.speaker = self._loudspeaker if declared.has("speaker") else None

    def _apply_options(self) -> None:
        assert self._link
        link, options, commands = self._link, self._options, list[Message]()
        if options.microphone == "wake":
            commands.append({"t": "wake", "enabled": True, "model": "ainekio"})
        if options.microphone:
            gate = "vad" if options.microphone == "off" or self.moving else options.microphone
            commands.append({"t": "mic", "on": options.microphone != "off", "gate": gate})
        if options.volume is not None and self._declared.servos == 12:
            commands.append({"t": "speaker", "volume_percent": options.volume})

        async def apply() -> None:
            self._setting_fault = ""
            for command in commands:
                if (outcome := await link.send(command).ended()).state != "completed":
                    self._setting_fault = f"The robot did not take its {command['t']} setting: {outcome.reason}."

        self._tasks.start(apply())

    def _take_report(self, message: Message) -> None:
        self._spoken_stills.take_report(message, now := asyncio.get_running_loop().time())
        if message["t"] == "cam_meta":
            return
        if message["t"] == "status":
            self._spoken_stills.forget(now)
            self._status, known = message, self._declared
            capabilities = message.get("capabilities", known.capabilities)
            declared = replace(known, capabilities=capabilities, camera_ready=bool(message.get("camera_ready")))
            if declared != known:
                self._declare(declared)
                self.changed()  # It may have a camera now.
        elif (name := message["name"]) in ("vad_open", "vad_close"):
            self._voice, self._next_frame = name == "vad_open", None
            if self.hearer and not self._voice:
                self.hearer(SILENCE, voice=False)
        elif name not in _ROUTINE_EVENTS:
            self._take_event(name)

    def _take_event(self, name: str) -> None:
        """One that keeps coming must not crowd everything else out of the audit log."""
        if not any(event["name"] == name and time.time() - event["time"] < REPEAT_S for event in self._events):
            self._events.append({"name": name, "time": time.time()})
            self.on_event(name)

    def _take_frame(self, frame: frames.Frame) -> None:
        if frame.kind == frames.MICROPHONE and self.hearer:
            lost = 0 if self._next_frame is None else (frame.counter - self._next_frame) % 2**32
            self._next_frame = frame.counter + 1
            gap = bytes(frames.AUDIO_BYTES * lost * (lost <= MAX_LOST_FRAMES))
            self.hearer(from_pcm(gap + frame.payload), voice=self._voice)
        elif frame.kind == frames.CAMERA_CHUNK and (whole := self._stills.add(frame)):
            self._take_frame(whole)
        elif frame.kind == frames.CAMERA and not self._spoken_stills.take_frame(frame.counter, frame.payload):
            self.still, self._still_at = frame.payload, time.time()


async def _finish_when_released(link: Link, walk: Sent, message: Message, released: asyncio.Event) -> None:
    await released.wait()
    link.send(message | {"update": walk.seq, "speed": 0})
    with suppress(TimeoutError):
        await asyncio.wait_for(walk.ended(), FINISH_S)
    if not walk.outcome:
        link.send({"t": "stop"})
