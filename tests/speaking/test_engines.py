"""Manifests, installing, and which voice a name may stand for."""

import json

import pytest
from support.servers import run_indwell

from indwell.errors import BadInput
from indwell.settings import VoiceChoice, load_settings, save_setting
from indwell.speaking.engines import Engines, read_engine, read_source
from indwell.speaking.engines.manifest import fill


def rewrite(folder, old, new):
    manifest = folder / "engine.toml"
    assert old in manifest.read_text()
    manifest.write_bytes(manifest.read_text().replace(old, new).encode())


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\nversion", "\ufeffversion"),
        ("\n", "\r\n"),
        ('id = "toy"', 'ID = " Toy "'),
        ('"process"', '"Process"'),
        ("[voices.names]\nen", "[Voices.Names]\nEN"),
        ("timeout_s = 60", 'Timeout-S = "60"'),
        ('["hum", "crash", "mute", "flood"]', '"hum, crash, mute, flood"'),
        ('["{python}", "{folder}/toy.py", "{voice}"]', '"{python} {folder}/toy.py {voice}"'),
    ],
)
def test_a_manifest_loads_the_same_however_it_was_saved(toy_source, old, new):
    clean = read_engine(toy_source)
    rewrite(toy_source, old, new)
    (toy_source / "engine.toml").rename(toy_source / "Engine.TOML")
    assert read_engine(toy_source) == clean


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ('"{voice}"', '"{text}"', "standard input"),
        ('"{voice}"', '"{vioce}"', "use one of"),
        ("version = 1", "version = 2", "version"),
        ('"toy"', '"../toy"', "id"),
        ('"toy"', '"piper"', "bundled"),
        ('"pcm"', '"pieces"', "bundled Piper"),
        ("timeout_s = 60", 'body = { words = "hello" }', "{text}"),
        ("timeout_s = 60", 'url = "http://localhost:1"', "keep one"),
    ],
)
def test_a_wrong_manifest_is_explained(toy_source, old, new, reason):
    rewrite(toy_source, old, new)
    with pytest.raises(BadInput, match=reason):
        read_source(str(toy_source))


def test_text_is_never_read_as_a_placeholder():
    assert fill({"input": ["{text}", 2]}, {"text": "{folder}", "folder": "/"}) == {"input": ["{folder}", 2]}


def test_an_engine_that_breaks_stays_listed_and_can_be_removed(home, toy):
    engines = Engines(home.folder)
    assert "toy" in engines.working()
    rewrite(toy, "shape", "shpe")
    assert "did you mean 'shape'" in engines.broken()["toy"]
    engines.remove("toy")
    assert not list(toy.parent.iterdir())


@pytest.mark.parametrize("name", ["piper", "..", "../logs", ""])
def test_only_an_installed_engine_is_removed(home, toy, name):
    with pytest.raises(BadInput):
        Engines(home.folder).remove(name)
    assert toy.exists() and home.logs.exists()


def test_installing_shows_the_command_and_asks(home):
    declined = run_indwell(home.folder, "engine", "install", "espeak-ng", stdin="n\n")
    assert (declined.returncode, "say.py" in declined.stdout) == (1, True)
    assert not (home.folder / "engines").exists()
    assert run_indwell(home.folder, "engine", "install", "espeak-ng", stdin="y\n").returncode == 0
    listed = json.loads(run_indwell(home.folder, "engine", "list", "--json").stdout)
    assert [each["id"] for each in listed] == ["kokoro", "openai", "piper", "espeak-ng"]


def labels(voices, wanted, language):
    return [each.label for each in voices.casting.lineup(wanted, language).candidates]


async def test_the_user_comes_before_the_pack_and_the_pack_before_the_defaults(open_voices):
    voices = open_voices('[voice]\nDE = { backend = "Piper", voice = "de_de-eva_k-x_low" }')
    voices.engines.install(read_source("espeak-ng"))
    wanted = VoiceChoice(backend="kokoro", voice="af_heart")
    english = "en_US-ljspeech-medium"
    assert labels(voices, wanted, "de") == [
        *("de_DE-eva_k-x_low", "kokoro af_heart", "de_DE-thorsten-medium", "espeak-ng de", english)
    ]
    assert labels(voices, None, "fr-CA") == ["fr_FR-siwis-medium", "espeak-ng fr", english]
    assert labels(voices, None, "haw") == ["espeak-ng haw", english]
    assert labels(voices, None, "--help") == [english, "espeak-ng en-us"]
    assert voices.planned(None, "de") == "de_DE-eva_k-x_low"


@pytest.mark.parametrize("backend", ["piper", "kokoro", "openai", "espeak-ng", "../piper"])
@pytest.mark.parametrize(
    "name", ["--help", "-w", "../voice", "/etc/hosts", "own.onnx/", "a b", "$(id)", "a\0", "a" * 999]
)
async def test_a_strangers_voice_name_is_no_option_and_no_path(open_voices, backend, name):
    voices = open_voices()
    voices.engines.install(read_source("espeak-ng"))
    lineup = voices.casting.lineup(VoiceChoice(backend=backend, voice=name), "en")
    assert lineup.refusals
    assert lineup.candidates == voices.casting.lineup(None, "en").candidates


async def test_only_the_user_can_choose_an_engine_that_sends_text_away(open_voices, toy):
    rewrite(toy, "shape", "online = true\nfallback = true\nshape")
    voices = open_voices('[engines.openai]\nurl = "https://speech.example"\n[voice]\nde = { backend = "openai" }')
    for backend in ("openai", "toy"):
        assert labels(voices, VoiceChoice(backend=backend), "en") == ["en_US-ljspeech-medium"]
    assert labels(voices, None, "de")[0] == "openai alloy"


@pytest.mark.parametrize(
    "written",
    [
        "",
        '[Voice]\nEN = { backend = "piper" }\n',
        '[voice.en]\nbackend = "piper"\n',
        'voice = { de = { backend = "piper" } }\n',
        'voice.en.backend = "piper"\n',
    ],
)
def test_saving_a_setting_keeps_the_rest_of_the_file(home, written):
    home.config.write_text(f"# Mine\n{written}[llm]\ntimeout_s = 9  # Slow\n")
    save_setting(home.config, ("voice", "en"), {"backend": "kokoro", "voice": "af_sky"})
    save_setting(home.config, ("pack",), "moss")
    saved = load_settings(home.config)
    assert (saved.voice["en"].voice, saved.pack, saved.llm.timeout_s) == ("af_sky", "moss", 9)
    save_setting(home.config, ("voice", "en"), None)
    assert "en" not in load_settings(home.config).voice
    assert all(comment in home.config.read_text() for comment in ("# Mine", "# Slow"))
