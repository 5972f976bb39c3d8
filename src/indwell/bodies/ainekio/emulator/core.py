"""The body's side of the protocol, without I/O: messages and times go in, outputs come out."""

from indwell.bodies.ainekio import frames
from indwell.bodies.ainekio.emulator import stock
from indwell.bodies.ainekio.emulator.board import Board, Close, Output, Refused
from indwell.bodies.ainekio.emulator.body import Body
from indwell.bodies.ainekio.messages import Malformed, Message, read
from indwell.bodies.ainekio.messages.later import COMMAND_TYPES

SILENCE_S = 4.0
IMU_S = 0.02
PROTOCOL_ERROR = 1002
TIMED_OUT = 1011
REFUSAL_CODES = {"auth": 4001, "ver": 4002}
_SECRETS = ("robot_token", "wifi_password", "setup_password")
_AT_REST = {
    **{"age_us": 0, "boot_id": 1, "available": True, "fresh": True, "startup": False, "calibration_applied": True},
    **{"orientation_wxyz": [1, 0, 0, 0], "acceleration_m_s2": [0, 0, 9.81], "angular_rate_rad_s": [0, 0, 0]},
}


class Core:
    """Times are seconds on any clock that does not go back. Call `advance` again by `deadline`."""

    def __init__(self, now: float, *, servos: int = 8, pace: float = 1.0, still: bytes | None = None) -> None:
        self._later = servos == 12
        self._board = Board(later=self._later, now=now)
        self.body = Body(self._board, pace, still, self._hang_up)
        self._greeting = False
        self._highest_seq = 0

    @property
    def deadline(self) -> float | None:
        return self._board.deadline

    @property
    def linked(self) -> bool:
        return self._board.linked

    def advance(self, now: float) -> list[Output]:
        self._board.advance(now)
        outputs, self._board.outputs = self._board.outputs, []
        return outputs

    def greet(self, robot_id: str, token: str, now: float) -> list[Output]:
        """A connection has opened."""
        self._board.advance(now)
        self._greeting = True
        self._expect_text_within(10 if self._later else SILENCE_S)
        hello = {"t": "hello", "ver": 1, "fw": "indwell-emulator", "id": robot_id, "auth": token}
        return [*self.advance(now), hello | stock.declaration(later=self._later) | self.body.clock]

    def lose_link(self, now: float) -> list[Output]:
        self._board.advance(now)
        self._go_offline()
        return self.advance(now)

    def hear(self, pcm: bytes, now: float) -> list[Output]:
        self._board.advance(now)
        self.body.microphone.hear(pcm)
        return self.advance(now)

    def set_battery(self, volts: float, now: float) -> list[Output]:
        self._board.advance(now)
        self.body.battery.volts = volts
        self.body.battery.watch()
        return self.advance(now)

    def receive(self, data: str | bytes, now: float) -> list[Output]:
        self._board.advance(now)
        if self.linked or self._greeting:
            try:
                if isinstance(data, bytes):
                    self._binary(data)
                else:
                    self._text(data)
            except Malformed as error:
                self._reject(error)
        return self.advance(now)

    def _binary(self, data: bytes) -> None:
        frame = frames.decode(data, later=self._later)
        if frame and frame.kind == frames.SPEAKER:
            self.body.speaker.feed(frame.payload)
        elif self._later:
            raise Malformed("A binary message is not a speaker frame.")

    def _text(self, text: str) -> None:
        self._expect_text_within(SILENCE_S)
        if len(text.encode(errors="replace")) > (8192 if self._later else 4096):
            raise Malformed("The message is too long for the body.")
        message = read(text, later=self._later)
        if message["t"] == "err":
            self._hang_up(Close(REFUSAL_CODES[message["code"]]))
        elif self._greeting:
            self._handshake(message)
        elif message["t"] in COMMAND_TYPES:
            self._command(message)
        elif message["t"] == "ping":
            self._board.send({"t": "pong"} | self.body.clock)
        elif message["t"] == "welcome":
            self._reject(Malformed("A second welcome came."), fatal=True)
        elif message["t"] != "pong":
            raise Malformed(f"A body does not take {message['t']}.", message)

    def _reject(self, error: Malformed, *, fatal: bool = False) -> None:
        self._board.record("rejected", reason=str(error))
        if fatal or self._later or self._greeting:
            self._hang_up(Close(PROTOCOL_ERROR))
        else:
            self._board.send({"t": "nak", "code": error.nak} | ({"seq": error.seq} if error.seq else {}))

    def _handshake(self, message: Message) -> None:
        if message["t"] != "welcome":
            raise Malformed(f"A {message['t']} came before the welcome.")
        if self._later and not message.get("command_deadline_v1"):
            raise Malformed("The welcome does not confirm command_deadline_v1.")
        board = self._board
        self._greeting, self._highest_seq, board.linked, board.epoch = False, 0, True, message["epoch"]
        board.record("connected", epoch=board.epoch)
        self.body.welcome(message["profile"])
        board.every("ping", 0.25 if self._later else 1.0, lambda: board.send({"t": "ping"} | self.body.clock))
        if self._later:
            board.every("imu", IMU_S, self._send_imu)

    def _command(self, command: Message) -> None:
        board, seq = self._board, command["seq"]
        board.record("received", message={key: "..." if key in _SECRETS else value for key, value in command.items()})
        fresh = seq > self._highest_seq and self._is_current(command)
        self._highest_seq = max(seq, self._highest_seq)
        if not fresh:
            self._refuse(seq, "stale")
            if command["t"] == "stop":
                self.body.halt("stop")
            return
        ack = {"t": "ack", "seq": seq}
        if (command["t"], command.get("name")) == ("state", "sleep"):
            ack["sleep_s"] = command["sleep_s"]
        # The ack goes ahead of whatever the command itself sends.
        place = len(board.outputs)
        try:
            self.body.obey(command)
        except Refused as refusal:
            self._refuse(seq, refusal.code)
        else:
            board.outputs.insert(place, ack)

    def _refuse(self, seq: int, code: str) -> None:
        self._board.send({"t": "nak", "seq": seq, "code": code})
        self._board.record("refused", seq=seq, code=code)

    def _is_current(self, command: Message) -> bool:
        if not self._later:
            return True
        in_time = command["t"] == "stop" or command.get("deadline_ms", 0) > self.body.clock["clock_ms"]
        return in_time and command.get("epoch") == self._board.epoch

    def _send_imu(self) -> None:
        self._board.event("imu", data={"timestamp_us": self.body.clock["clock_ms"] * 1000, **_AT_REST})

    def _expect_text_within(self, seconds: float) -> None:
        self._board.after("silence", seconds, lambda: self._hang_up(Close(TIMED_OUT)))

    def _hang_up(self, close: Close) -> None:
        self._board.outputs.append(close)
        self._go_offline()

    def _go_offline(self) -> None:
        self._greeting = self._board.linked = False
        self._board.cancel("silence", "ping", "imu")
        self.body.fail_safe()
