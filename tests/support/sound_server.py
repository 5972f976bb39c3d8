"""A private PulseAudio server, whose devices can be plugged in and pulled out."""

import os
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

from support.servers import eventually


class SoundServer:
    """Every device is a speaker `NAME`, and a microphone `Monitor of NAME` that hears what is played on it."""

    def __init__(self):
        self._modules = {}

    def pactl(self, *arguments):
        return subprocess.run(["pactl", *arguments], capture_output=True, text=True, timeout=60, check=True).stdout

    def plug(self, name):
        # Without rewinds, an idle sink works 50 ms ahead instead of two seconds.
        options = [f"sink_name={name}", f"sink_properties=device.description={name}", "rate=16000", "norewinds=1"]
        self._modules[name] = self.pactl("load-module", "module-null-sink", *options).strip()

    def unplug(self, name):
        self.pactl("unload-module", self._modules.pop(name))

    def playing_on(self):
        """The names of the speakers that some program has open."""
        sinks = dict(line.split()[:2] for line in self.pactl("list", "short", "sinks").splitlines())
        return {sinks.get(line.split()[1]) for line in self.pactl("list", "short", "sink-inputs").splitlines()}


@contextmanager
def sound_server(*names):
    """While it runs, this process and its children reach no other."""
    with tempfile.TemporaryDirectory() as folder:
        socket = Path(folder) / "native"
        private = {"PULSE_SERVER": f"unix:{socket}", "PULSE_COOKIE": f"{folder}/cookie", "PULSE_RUNTIME_PATH": folder}
        command = ["pulseaudio", "-n", "--daemonize=no", "--exit-idle-time=-1", "--use-pid-file=no", "--log-level=0"]
        command += ["--realtime=no", "--high-priority=no"]
        command += ["-L", f"module-native-protocol-unix socket={socket} auth-anonymous=1"]
        own = (
            os.environ | private | {"HOME": folder, "XDG_CONFIG_HOME": folder, "DBUS_SESSION_BUS_ADDRESS": "disabled:"}
        )
        with subprocess.Popen(command, env=own, stderr=subprocess.DEVNULL) as process, patch.dict(os.environ, private):
            try:
                eventually(lambda: socket.exists() or process.poll() is not None)
                server = SoundServer()
                for name in names:
                    server.plug(name)
                yield server
            finally:
                process.kill()
