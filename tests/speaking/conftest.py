import pytest

from indwell.home import Home, cache_folder
from indwell.models.arbiter import Arbiter
from indwell.models.store import Store
from indwell.settings import load_settings
from indwell.speaking.engines import Engines, read_source
from indwell.speaking.voices import Voices

TOY_MANIFEST = """
version = 1
id = "toy"
shape = "process"
[launch]
command = ["{python}", "{folder}/toy.py", "{voice}"]
[ask]
timeout_s = 60
[read]
format = "pcm"
rate = 16000
[voices.names]
en = ["hum", "crash", "mute", "flood"]
"""
TOY_PROGRAM = """
import math, os, pathlib, struct, subprocess, sys
voice, text = sys.argv[1], sys.stdin.buffer.read().decode().strip()
pathlib.Path("heard").write_text(text, encoding="utf-8")
if text == "Hang.":
    sleeper = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
    pathlib.Path("pids.new").write_text(f"{os.getpid()} {sleeper.pid}")
    os.rename("pids.new", "pids")
    sleeper.wait()
if voice == "crash" or pathlib.Path("broken").exists():
    sys.exit(3)
while voice == "flood":
    sys.stdout.buffer.write(bytes(1 << 20))
level = 0 if voice == "mute" else 9000
sys.stdout.buffer.write(b"".join(struct.pack("<h", int(level * math.sin(n / 8))) for n in range(800 * len(text))))
"""


@pytest.fixture
def home():
    return Home()


@pytest.fixture
def toy_source(tmp_path):
    """An engine that hums for as long as its text is."""
    (folder := tmp_path / "toy source").mkdir()
    (folder / "engine.toml").write_text(TOY_MANIFEST)
    (folder / "toy.py").write_text(TOY_PROGRAM)
    return folder


@pytest.fixture
def toy(home, toy_source):
    return Engines(home.folder).install(read_source(str(toy_source)))


@pytest.fixture
async def open_voices(home):
    opened = []

    def open_(config="", store=None):
        home.config.write_text(config)
        opened.append(Voices(home, load_settings(home.config), store or Store(cache_folder()), Arbiter(2)))
        return opened[-1]

    yield open_
    for voices in opened:
        await voices.aclose()
