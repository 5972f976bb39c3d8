import pytest

from indwell.errors import BadInput
from indwell.packs import load_character

MANIFEST = 'schema_version = 1\n[character]\nid = "moss"\nname = "Moss"\n[files]\nen = "moss.md"\n'


@pytest.fixture
def load(tmp_path):
    def load(manifest=MANIFEST, persona="You are Moss.", name="moss", language="en"):
        (folder := tmp_path / name).mkdir()
        (tmp_path / "outside.md").write_text("Private.")
        (folder / "pack.toml").write_text(manifest, encoding="utf-8")
        (folder / "moss.md").write_text(persona, encoding="utf-8")
        return load_character(name.lower(), tmp_path, language)

    return load


@pytest.mark.parametrize(("language", "voice"), [("en", "en_"), ("de", "de_")])
def test_the_bundled_pack(tmp_path, language, voice):
    wren = load_character("wren", tmp_path, language)
    assert wren.name in wren.persona
    assert wren.voice.startswith(voice)
    assert wren.face.is_file()


@pytest.mark.parametrize(
    "differences",
    [
        {},
        {"name": "Wren"},
        {"language": "de"},
        {"persona": "\ufeffYou are Moss.\n"},
        {"manifest": MANIFEST.replace("1", '"1"').replace("[files]\nen", "[Files]\nEN")},
        {"manifest": MANIFEST + '[live2d]\nmodel = "x"\n[voice]\nen = { backend = "other", voice = "x" }'},
    ],
)
def test_a_small_pack_is_enough(load, differences):
    moss = load(**differences)
    assert (moss.persona, moss.voice, moss.face, moss.emotions) == ("You are Moss.", None, None, ("neutral",))


@pytest.mark.parametrize(
    ("differences", "words"),
    [
        ({"manifest": ""}, "schema_version"),
        ({"manifest": MANIFEST.replace("1", "2")}, "schema_version"),
        ({"manifest": MANIFEST.replace("name", "nmae")}, "character.name"),
        ({"manifest": MANIFEST.replace("moss.md", "gone.md")}, "'gone.md', which is not there"),
        ({"manifest": MANIFEST.replace("moss.md", "a\\u0000b")}, "not there"),
        ({"manifest": MANIFEST.replace("moss.md", "a" * 300)}, "not there"),
        ({"manifest": MANIFEST.replace("moss.md", "../outside.md")}, "outside its folder"),
        ({"manifest": MANIFEST + "[avatar]\nfile = '..\\outside.md'"}, "outside its folder"),
        ({"manifest": MANIFEST + "[avatar.motion]\nsway = nan"}, "sway.*finite"),
        ({"persona": "x" * 7000}, "Shorten"),
    ],
)
def test_a_fault_is_named(load, differences, words):
    with pytest.raises(BadInput, match=words):
        load(**differences)


def test_an_unknown_pack_lists_the_known_ones(tmp_path):
    with pytest.raises(BadInput, match="one of wren"):
        load_character("wern", tmp_path, "en")
