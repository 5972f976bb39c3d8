"""The emulated body's state, and what each command does to it."""

from collections.abc import Callable
from typing import Any

from indwell.bodies.ainekio.emulator import stock
from indwell.bodies.ainekio.emulator.battery import Battery
from indwell.bodies.ainekio.emulator.board import Board, Close, Refused
from indwell.bodies.ainekio.emulator.calibration import Pulses
from indwell.bodies.ainekio.emulator.camera import Camera
from indwell.bodies.ainekio.emulator.motion import Legs
from indwell.bodies.ainekio.emulator.sound import Microphone, Speaker
from indwell.bodies.ainekio.messages import Message

IDLE_AFTER_S = 60
CALIBRATION_S = 600
STATUS_S = 5
SLOW_STATUS_S = 30
MAX_HOME_FPS = 10
NORMAL_CLOSURE = 1000


class Body:
    def __init__(self, board: Board, pace: float, still: bytes | None, hang_up: Callable[[Close], None]) -> None:
        self._board = board
        self._hang_up = hang_up
        self._booted_at = board.now
        self._held_events = ["boot"]
        self._profile = "home"
        self._expression = "default"
        self._pulses = Pulses()
        self.state = "failsafe"
        self.legs = Legs(board, pace)
        self.microphone = Microphone(board, self._photograph_speaker)
        self.speaker = Speaker(board, self.microphone)
        self.battery = Battery(board, self._cut_off, lambda: self._boot("brownout_recovered"))
        self._camera = Camera(board, still, lambda: self.state == "active" and not self._tethered)
        self._handlers = self._commands()

    @property
    def face(self) -> str:
        twin = f"talk_{self._expression}"
        return twin if self.speaker.speaking and twin in stock.FACES else self._expression

    @property
    def clock(self) -> dict[str, int]:
        """The field that a twelve-servo body adds to its greeting, heartbeats and status."""
        return {"clock_ms": int((self._board.now - self._booted_at) * 1000)} if self._board.later else {}

    @property
    def _tethered(self) -> bool:
        return self._profile == "tether" and not self._board.later

    @property
    def _calibrating(self) -> bool:
        return self._board.is_waiting("calibration")

    def welcome(self, profile: str) -> None:
        self._become_active()
        self._use_profile(profile)
        self._send_status()
        while self._held_events:
            self._board.event(self._held_events.pop(0))
        self._camera.resume()
        self.battery.watch()

    def fail_safe(self) -> None:
        self.halt("failsafe")
        self.microphone.close_gate()
        self._board.cancel("idle", "status", "stream", "calibration")
        if self.state != "deep-sleep":
            self.state = "failsafe"

    def halt(self, how: str) -> None:
        self.legs.end(how)
        self.speaker.end(how)

    def obey(self, command: Message) -> None:
        """Raises `Refused`, also for a valid command that needs hardware which this body lacks."""
        if not (handler := self._handlers.get(command["t"])):
            raise Refused("busy")
        handler(command)
        if command["t"] in ("intent", "motion_plan", "snap"):
            self._become_active()

    def _commands(self) -> dict[str, Callable[[Message], None]]:
        shared: dict[str, Callable[[Message], None]] = {
            "intent": self._intent,
            "motion_plan": self._move,
            "stop": lambda _: self.halt("stop"),
            "tts": self.speaker.tts,
            "snap": self._camera.snap,
            "cam": self._cam,
            "mic": self._mic,
            "wake": self._wake,
            "profile": lambda command: self._use_profile(command["name"]),
            "state": self._state,
            "mode": self._mode,
        }
        if self._board.later:
            return shared | {"calibration": self._calibrate_pulses, "speaker": self._volume}
        return shared | dict.fromkeys(("servo", "limits", "pose_save", "cal_save"), self._calibrate_limits)

    def _intent(self, intent: Message) -> None:
        later = self._board.later
        if intent["name"] == "say":
            self.speaker.say(intent)
        elif intent["name"] == "face":
            expression = intent.get("expr", "default")
            self._board.require_asset(expression in (stock.LATER_FACES if later else stock.FACES))
            self._expression = expression
            self._board.finish(intent["seq"], "done")
        elif later and intent["name"] == "walk" and "update" in intent:
            self.legs.update(intent)
        else:
            self._move(intent)

    def _move(self, command: Message) -> None:
        timeline = self.legs.vet(command)
        if self.battery.locked and (command["t"], command.get("name")) != ("intent", "neutral"):
            raise Refused("unsafe")
        self._expression = timeline.face or self._expression
        self.legs.start(command, timeline)

    def _cam(self, command: Message) -> None:
        if command["on"] and (self._tethered or (command["fps"] > MAX_HOME_FPS and not self._board.later)):
            raise Refused("profile")
        self._camera.configure(command)

    def _mic(self, command: Message) -> None:
        if command["on"] and command["gate"] == "wake":
            raise Refused("busy")
        if command["on"] and command["gate"] == "open" and self._tethered:
            raise Refused("profile")
        self.microphone.configure(on=command["on"], gate=command["gate"])

    def _photograph_speaker(self, origin: int) -> None:
        """The robot does so after its wake word. Having none, this one does after any utterance."""
        if self._board.later:
            self._camera.take("audio", origin)

    def _wake(self, command: Message) -> None:
        """No wake model ships with the robot, so the word can only be turned off."""
        if command["model"] != stock.WAKE_MODEL:
            raise Refused("asset_missing")
        if command["enabled"]:
            raise Refused("busy")

    def _volume(self, command: Message) -> None:
        self.speaker.volume_percent = command["volume_percent"]

    def _use_profile(self, profile: str) -> None:
        self._profile = profile
        self.microphone.configure(gate="vad" if self._tethered else self.microphone.gate)
        self._schedule_status()

    def _state(self, command: Message) -> None:
        if command["name"] != "sleep":
            self._enter("idle" if command["name"] == "idle" else "dozing")
        elif self.legs.running or self.speaker.speaking:
            raise Refused("busy")
        else:
            self._sleep({"t": "done", "seq": command["seq"]})
            self._board.after("waking", command["sleep_s"], self._boot)

    def _mode(self, command: Message) -> None:
        if command["name"] == "calibrate":
            if self.legs.running:
                raise Refused("busy")
            self._stay_calibrating()
        elif self._calibrating:
            self._board.cancel("calibration")
            self.halt("stop")

    def _calibrate_limits(self, command: Message) -> None:
        self.legs.limits.vet(command)
        self._admit_calibration(moves=command["t"] == "servo")
        self.legs.limits.apply(command)

    def _calibrate_pulses(self, command: Message) -> None:
        self._pulses.vet(command)
        if command["op"] != "get":
            self._admit_calibration(moves=command["op"] in ("move", "home"))
        self._board.send(self._pulses.apply(command))

    def _admit_calibration(self, *, moves: bool) -> None:
        if not self._calibrating:
            raise Refused("mode")
        if moves and (self.legs.running or self.battery.locked):
            raise Refused("busy" if self.legs.running else "unsafe")
        self._stay_calibrating()

    def _stay_calibrating(self) -> None:
        self._board.after("calibration", CALIBRATION_S, lambda: self.halt("stop"))

    def _become_active(self) -> None:
        self._enter("active")
        self._board.after("idle", IDLE_AFTER_S, lambda: self._enter("idle"))

    def _enter(self, state: str) -> None:
        interval_changes = (state == "dozing") != (self.state == "dozing")
        self.state = state
        self._board.cancel("idle")
        if interval_changes:
            self._schedule_status()

    def _cut_off(self) -> None:
        self.halt("battery")
        self._board.event("battery_cutoff")
        self._sleep()

    def _sleep(self, *last_words: Message) -> None:
        self._enter("deep-sleep")
        self._send_status()
        self._board.send(*last_words)
        self._hang_up(Close(NORMAL_CLOSURE))

    def _boot(self, *events: str) -> None:
        self.state, self._booted_at, self._held_events = "failsafe", self._board.now, ["boot", *events]

    def _schedule_status(self) -> None:
        slow = self._profile == "tether" or self.state == "dozing"
        self._board.every("status", SLOW_STATUS_S if slow else STATUS_S, self._send_status)

    def _send_status(self) -> None:
        status: dict[str, Any] = {
            "t": "status",
            "state": self.state,
            "vbat": self.battery.volts,
            "uptime": int(self._board.now - self._booted_at),
            **{"rssi": -50, "heap": 180_000, "sd": False, "camera_ready": True},
            **{"cam_drops": self._camera.drops, "spk_underruns": self.speaker.underruns, "mic_drops": 0},
            **{"wake_enabled": False, "wake_model": stock.WAKE_MODEL, "wake_ready": False},
        }
        if self._board.later:
            status |= dict.fromkeys(("output_ready", "microphone_ready", "speaker_ready", "display_ready"), True)
            status |= {"calibration_dirty": self._pulses.dirty, "calibration_saved": not self._pulses.dirty}
            status |= {"mode": "calibrate" if self._calibrating else "normal", "power_monitor_ready": self.battery.seen}
        self._board.send(status | self.clock)
