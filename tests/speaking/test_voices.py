"""Real engines in real processes, and what is heard when they fail."""

import asyncio
import json
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import jiwer
import numpy as np
import onnx
import psutil
import pytest
from huggingface_hub import hf_hub_download
from support.servers import eventually

from indwell.audio import HEARING_RATE, Sound
from indwell.errors import BadInput, ModelFailed, Unavailable
from indwell.hearing.whisper import Whisper
from indwell.home import cache_folder
from indwell.languages import words_of
from indwell.models import store as storing
from indwell.models.catalogue import catalogue
from indwell.models.store import Store
from indwell.settings import VoiceChoice
from indwell.speaking import voices as choosing
from indwell.speaking.engines import read_source
from indwell.speaking.script import Script
from indwell.speaking.speech import speak
from indwell.speaking.splitter import SentenceEnd, Text

pytestmark = pytest.mark.models

DEFAULT, JOHN = "en_US-ljspeech-medium", "en_US-john-medium"
TEXT = "We are going for a long walk in the morning."
HUM = VoiceChoice(backend="toy", voice="hum")


@pytest.fixture(scope="module", autouse=True)
def default_voice():
    Store(cache_folder()).fetch(DEFAULT)


async def hear(voices, wanted, *sentences, after_piece=lambda count: None):
    """Every word must be said once, with a moving mouth."""
    script, pieces = Script(), []
    script.add(part for text in sentences for part in (Text(text, text), SentenceEnd()))
    script.finish()
    async for piece in speak(script, voices.voice_for(wanted, "en"), HEARING_RATE):
        pieces.append(piece)
        after_piece(len(pieces))
    assert "".join(word.text for piece in pieces for word in piece.words) == " ".join(sentences)
    assert len({shape for piece in pieces for shape, _ in piece.visemes}) > 1
    return np.concatenate([piece.samples for piece in pieces])


def speaking(voices):
    return voices.status()[0].name


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


async def test_the_example_engine_is_understood(open_voices):
    voices, wanted = open_voices(), VoiceChoice(backend="espeak-ng")
    voices.engines.install(read_source("espeak-ng"))
    heard = Whisper(Store(cache_folder()).fetch("whisper-base")).transcribe(await hear(voices, wanted, TEXT), "en").text
    assert (speaking(voices), voices.notices) == ("espeak-ng en-us", [])
    assert jiwer.wer(" ".join(words_of(TEXT)), " ".join(words_of(heard))) <= 0.3


async def test_kokoro_speaks_through_its_manifest(open_voices, tmp_path):
    class WithOwnStyle(Store):
        def has(self, name):
            return name == "kokoro-af_heart" or super().has(name)

        def folder(self, name):
            return tmp_path if name == "kokoro-af_heart" else super().folder(name)

    np.random.default_rng(0).normal(0, 0.1, (510, 256)).astype(np.float32).tofile(tmp_path / "af_heart.bin")
    voices, wanted = open_voices(store=WithOwnStyle(cache_folder())), VoiceChoice(backend="kokoro", voice="af_heart")
    await voices.prepare(wanted, "en")
    assert len(await hear(voices, wanted, "Hello there.")) > 0.3 * HEARING_RATE
    assert (speaking(voices), voices.notices) == ("kokoro af_heart", [])

    (server,) = (host := psutil.Process(voices.status()[0].pid)).children()
    host.kill()
    await hear(voices, wanted, "Still here.")
    assert speaking(voices) == DEFAULT
    eventually(lambda: has_ended(server.pid))


async def test_text_reaches_a_process_as_it_is(open_voices, toy):
    await hear(open_voices(), HUM, text := '--help "$(id)" {folder} grüß; `ls`')
    assert (toy / "heard").read_text(encoding="utf-8") == text


@pytest.mark.parametrize(("voice", "reason"), [("crash", "exit code 3"), ("mute", "silence"), ("flood", "24 MB")])
async def test_a_failing_engine_is_replaced_but_not_in_a_sample(open_voices, toy, voice, reason):
    voices, wanted = open_voices(), VoiceChoice(backend="toy", voice=voice)
    await hear(voices, wanted, TEXT)
    assert speaking(voices) == DEFAULT
    assert reason in voices.notices[0]
    with pytest.raises(ModelFailed, match=reason):
        await voices.sample(voices.casting.named(wanted, "en"), TEXT, "en")


async def test_a_failed_voice_rests_and_is_then_tried_again(open_voices, toy, monkeypatch):
    voices = open_voices()
    monkeypatch.setattr(choosing, "REST_S", (0, 1000))
    for broken, speaker in ((True, DEFAULT), (False, "toy hum"), (True, DEFAULT), (True, DEFAULT), (False, DEFAULT)):
        (toy / "broken").touch() if broken else (toy / "broken").unlink()
        await hear(voices, HUM, "Hello.")
        assert (speaking(voices), bool(voices.notices)) == (speaker, speaker == DEFAULT)


@pytest.mark.parametrize("plainer", [None, "espeak-ng"])
async def test_a_killed_voices_sentence_is_finished(open_voices, plainer):
    voices = open_voices()
    if plainer:
        voices.engines.install(read_source(plainer))
    await hear(
        voices, None, TEXT, after_piece=lambda count: count == 3 and psutil.Process(voices.status()[0].pid).kill()
    )
    assert speaking(voices) == ("espeak-ng en-us" if plainer else DEFAULT)


async def test_a_hung_engine_misses_its_deadline_and_is_ended_with_its_children(open_voices, toy):
    (toy / "engine.toml").write_text((toy / "engine.toml").read_text().replace("timeout_s = 60", "timeout_s = 4"))
    await hear(voices := open_voices(), HUM, "Hang.")
    assert "took more than 4 s" in voices.notices[0]
    eventually(lambda: all(has_ended(int(pid)) for pid in (toy / "pids").read_text().split()))


def test_an_engine_dies_with_indwell(toy, tmp_path):
    command = [sys.executable, "-m", "indwell", "voice", "try", "toy", "--text", "Hang.", "--out", tmp_path / "x.wav"]
    with subprocess.Popen(command) as indwell:
        try:
            eventually((toy / "pids").exists)
            family = psutil.Process(indwell.pid).children(recursive=True)
        finally:
            indwell.kill()
    assert len(family) >= 3
    eventually(lambda: all(has_ended(process.pid) for process in family))


@pytest.fixture
def speech_server():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.asked.append((self.path, self.headers["Authorization"], body))
            self.send_response(server.status)
            self.end_headers()
            self.wfile.write(server.answer)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.status = [], 200
        server.answer = Sound(np.sin(np.arange(48_000, dtype=np.float32) / 8) / 2, 24_000).wav()
        server.config = (
            f'[engines.openai]\nmodel = "m"\napi_key = "sesame"\nurl = "http://127.0.0.1:{server.server_port}'
        )
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("path", ["", "/v1/", "/v1/audio/speech"])
async def test_a_speech_server_is_asked_once_for_each_sentence(open_voices, speech_server, path):
    voices = open_voices(f'{speech_server.config}{path}"')
    await hear(voices, VoiceChoice(backend="openai", voice="af_sky+af_bella"), TEXT, "Come along.")
    body = {"model": "m", "voice": "af_sky+af_bella", "response_format": "wav"}
    expected = [("/v1/audio/speech", "Bearer sesame", body | {"input": text}) for text in (TEXT, "Come along.")]
    assert speech_server.asked == expected


@pytest.mark.parametrize(("status", "reason"), [(401, "api_key"), (307, "HTTP 307"), (200, "other than WAV")])
async def test_a_speech_servers_failure_is_explained(open_voices, speech_server, status, reason):
    speech_server.status, speech_server.answer = status, b"sesame"
    await hear(voices := open_voices(f'{speech_server.config}"'), VoiceChoice(backend="openai"), "Hello.")
    assert reason in voices.notices[0]
    assert "sesame" not in voices.notices[0]


async def test_a_missing_voice_is_fetched_once_while_another_speaks(open_voices):
    release, fetched = threading.Event(), []

    class Offline(Store):
        def has(self, name):
            return name == DEFAULT

        def fetch(self, name):
            fetched.append(name)
            release.wait(60)
            raise Unavailable("There is no network.")

    voices = open_voices(store=Offline(cache_folder()))
    for _ in range(2):
        await hear(voices, VoiceChoice(voice=JOHN), "Hello.")
    assert voices.notices == [f"{JOHN} is being downloaded."]
    release.set()
    while "no network" not in voices.notices[0]:
        await asyncio.sleep(0.01)
    await voices.prepare(VoiceChoice(voice=JOHN), "en")
    await hear(voices, VoiceChoice(voice=JOHN), "Hello.")
    assert (fetched, speaking(voices)) == ([JOHN], DEFAULT)


@pytest.fixture
def own_voice(tmp_path):
    """A voice's two files, as a pack carries them."""
    model = catalogue().model(JOHN)
    for file, name in zip(model.files, ("own.onnx.json", "own.onnx"), strict=True):
        shutil.copyfile(hf_hub_download(model.repository, file, revision=model.revision), tmp_path / name)
    return tmp_path / "own.onnx"


async def test_a_packs_own_voice_speaks_and_one_process_holds_two_voices(open_voices, own_voice):
    voices, wanted = open_voices(), VoiceChoice(voice=str(own_voice))
    for choice in (None, VoiceChoice(voice=JOHN), wanted):
        await voices.prepare(choice, "en")
    await hear(voices, wanted, TEXT)
    assert [each.name for each in voices.status()] == ["own", JOHN]
    assert len({each.pid for each in voices.status()}) == 1
    await hear(voices, None, TEXT)
    assert [each.name for each in voices.status()] == [DEFAULT, "own"]


def with_external_data(file):
    tensor = onnx.TensorProto(
        data_location=onnx.TensorProto.EXTERNAL, external_data=[{"key": "location", "value": "x"}]
    )
    inner = onnx.helper.make_graph([onnx.helper.make_node("Constant", [], ["y"], value=tensor)], "inner", [], [])
    outer = onnx.helper.make_graph([onnx.helper.make_node("If", ["c"], ["y"], then_branch=inner)], "outer", [], [])
    file.write_bytes(onnx.helper.make_model(outer).SerializeToString())


def with_settings(**changes):
    def spoil(file):
        path = file.with_name("own.onnx.json")
        path.write_text(json.dumps(json.loads(path.read_bytes()) | changes))

    return spoil


def oversized(file):
    with file.open("wb") as content:
        content.truncate(storing.MAX_VOICE_BYTES + 1)


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (with_external_data, "other files"),
        (oversized, "far larger"),
        (lambda file: file.write_bytes(b""), "another kind"),
        (lambda file: file.with_name("own.onnx.json").unlink(), "missing"),
        (with_settings(espeak={"voice": "../../x"}), "espeak.voice"),
        (with_settings(phoneme_type="pinyin"), "phoneme_type"),
    ],
)
def test_a_bad_own_voice_is_refused_and_leaves_nothing(own_voice, tmp_path, spoil, reason):
    spoil(own_voice)
    with pytest.raises(BadInput, match=reason):
        Store(tmp_path / "cache").adopt_voice(own_voice)
    assert not list(tmp_path.glob("cache/models/*/"))
