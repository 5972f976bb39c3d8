import shutil

import pytest
from huggingface_hub import hf_hub_download
from support.pack_folders import MANIFEST, write_pack
from support.scripted_llm import ScriptedLLM
from support.servers import TOKEN, run_indwell, serve

from indwell.audio import decode
from indwell.home import Home
from indwell.models.catalogue import catalogue
from indwell.profiles import Profiles

pytestmark = pytest.mark.models

ESPEAK = {"backend": "espeak-ng", "voice": "en-gb"}


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    (home / "config.toml").write_text("# Mine\n")
    with ScriptedLLM() as llm, serve(home, "--llm-url", llm.url) as server:
        assert run_indwell(home, "engine", "install", "espeak-ng", "--yes").returncode == 0
        yield server


def test_engines_are_listed_with_their_voices(running):
    engines = {each["id"]: each for each in running.http.get("/api/voices").json()["engines"]}
    default = {"backend": "piper", "voice": "en_US-ljspeech-medium", "language": "en", "downloaded": True}
    assert default in engines["piper"]["voices"]
    assert "[engines.openai]" in engines["openai"]["problem"]
    assert engines["espeak-ng"]["problem"] is None


def test_a_sample_is_a_wav_file_and_changes_no_choice(running):
    assert decode(running.http.post("/api/voices/sample", json=ESPEAK | {"text": "Hello there."}).content).seconds > 0.4
    assert running.model("voice")["name"] == "en_US-ljspeech-medium"


@pytest.mark.parametrize(
    ("asked", "status"),
    [({"backend": "openai"}, 503), ({"backend": "nil"}, 404), ({"voice": "/tmp/own.onnx"}, 404), ({"text": " "}, 422)],
)
def test_a_sample_has_no_fallback(running, asked, status):
    assert running.http.post("/api/voices/sample", json={"text": "Hello."} | asked).status_code == status


def test_a_choice_is_saved_and_taken_back(running):
    config = running.home / "config.toml"
    assert run_indwell(running.home, "voice", "use", "eSpeak-NG", "EN-GB").returncode == 0
    assert running.http.get("/api/voices").json()["chosen"] == {"en": ESPEAK}
    assert all(part in config.read_text() for part in ("# Mine", "en-gb"))
    assert run_indwell(running.home, "voice", "use", "--reset").returncode == 0
    assert running.http.get("/api/voices").json()["chosen"] == {}
    assert "en-gb" not in config.read_text()


def test_a_profile_may_listen_but_not_download_or_choose(running):
    guest = {"Authorization": f"Bearer {Profiles(Home(running.home)).get('default').token(TOKEN)}"}
    for method, path, body, status in (
        ("GET", "", None, 200),
        ("POST", "/sample", ESPEAK | {"text": "Hello."}, 200),
        ("POST", "/sample", {"voice": "en_US-nobody-low", "text": "Hello."}, 403),
        ("POST", "/download", ESPEAK, 403),
        ("PUT", "/chosen/en", ESPEAK, 403),
        ("DELETE", "/chosen/en", None, 403),
    ):
        assert running.http.request(method, f"/api/voices{path}", json=body, headers=guest).status_code == status


def test_a_packs_own_voice_is_sampled_with_no_fallback(running, tmp_path):
    folder = write_pack(running.home / "packs" / "moss", MANIFEST + '[voice]\nen = "own.onnx"')
    model = catalogue().model("en_US-john-medium")
    for file, name in zip(model.files, ("own.onnx.json", "own.onnx"), strict=True):
        shutil.copyfile(hf_hub_download(model.repository, file, revision=model.revision), folder / name)
    assert (
        run_indwell(running.home, "voice", "try", "--pack", "moss", "--out", out := tmp_path / "a.wav").returncode == 0
    )
    assert decode(out.read_bytes()).seconds > 0.4
    asked = {"pack": "moss", "text": "Hello."}
    assert running.http.post("/api/voices/sample", json=asked | {"language": "de"}).status_code == 404
    (folder / "own.onnx.json").write_text("{}")
    assert "own.onnx" in running.http.post("/api/voices/sample", json=asked).json()["error"]["message"]


def test_choosing_an_engine_that_is_not_set_up_says_so(running):
    assert "[engines.openai]" in run_indwell(running.home, "voice", "use", "openai", "nova").stdout
    running.http.delete("/api/voices/chosen/en").raise_for_status()
