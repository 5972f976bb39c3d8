import json
from pathlib import Path

import pytest
import tomlkit
from hypothesis import given
from hypothesis import strategies as st
from support.pack_folders import MANIFEST, glb, picture, vrm0, write_pack

from indwell.errors import BadInput
from indwell.packs import BUNDLED, MAX_PERSONA_CHARACTERS, Library, Pack, VoiceChoice
from indwell.packs.contents import Contents, relative_name
from indwell.packs.index import INDEX_NAME, listed
from indwell.packs.manifest import json_schema
from indwell.packs.placeholders import fill
from indwell.packs.reading import parse_manifest

MOODS = MANIFEST + '[emotions]\navailable = ["neutral", "happy", "sad"]\n'
FULL = MOODS + (
    '[voice]\nen = { backend = "kokoro", voice = "af_heart" }\n[greetings]\nen = ["Hi, you."]\n'
    '[examples]\nen = [["Cold?", "Bitter."]]\n[avatar]\ntype = "vector"\n[avatar.emotions]\nsad = "concerned"\n'
    '[avatar.motion]\nsway = 0.5\n[effects]\nhappy = "hearts"\n'
)


@pytest.fixture
def load(tmp_path):
    return lambda manifest=MANIFEST, files=None, name="moss": Pack.at(write_pack(tmp_path / name, manifest, files))


def test_the_bundled_packs_have_no_problems(tmp_path):
    packs = Library(tmp_path).all()
    assert {pack.id: pack.problems for pack in packs} == {folder.name: [] for folder in BUNDLED.iterdir()}


def test_the_published_schema_is_current():
    published = Path(__file__).parents[2] / "docs" / "pack.schema.json"
    assert json.loads(published.read_bytes()) == json_schema(), "run: indwell pack schema > docs/pack.schema.json"


@pytest.mark.parametrize(
    ("clean", "saved"),
    [
        ("schema_version", "\ufeffSchema-Version"),
        ("\n", "\r\n"),
        ("version = 1", 'version = "1"'),
        ("[files]\nen", "[Files]\nEN"),
        ('"moss.md"', "'.\\Moss.MD'"),
        ('id = "moss"', 'ID = " Moss "'),
        ('"Moss"', '""'),
        ('["neutral", "happy", "sad"]', '"Neutral, Happy, SAD,"'),
        ('["Hi, you."]', '"Hi, you."'),
        ('[["Cold?", "Bitter."]]', '["Cold?", "Bitter."]'),
        ('"kokoro"', '"Kokoro"'),
        ('"vector"', '"Vector"'),
        ('sad = "concerned"', 'Sad = "Concerned"'),
        ('happy = "hearts"', 'Hearts = ["happy"]'),
    ],
)
def test_a_manifest_as_people_save_it(load, clean, saved):
    first, second = load(FULL, name="a"), load(FULL.replace(clean, saved), name="b")
    assert (second.character("en"), second.look(), second.problems) == (first.character("en"), first.look(), [])


@pytest.mark.parametrize(
    ("extra", "words"),
    [
        ("[avatar.motion]\nsway = nan", "avatar.motion.sway"),
        ("[avatar.motion]\nbreth = 2", "breth"),
        ('[avatar]\ntype = "hologram"', "avatar.type"),
        ('[avatar]\ntype = "live2d"', "Live2D"),
        ('[avatar]\nfile = "gone.svg"', "not there"),
        ('[avatar]\ntype = "sprites"', "no pictures"),
        ('[[lore]]\nkeys = ["a"]', "lore.1.text"),
        ('[voice]\nen = "voices/gone.onnx"', "voice.en"),
        ('[voice]\nen = { backend = "other", voice = "a/b" }', "voice.en"),
        ('[effects]\nneutral = "fireworks"', "fireworks"),
        ("[gretings]", "gretings"),
    ],
)
def test_a_bad_field_only_warns(load, extra, words):
    pack = load(MANIFEST + extra)
    assert pack.valid
    assert [words in problem for problem in pack.problems] == [True]
    assert pack.character("en").voice is None
    assert "/.built-in/face.svg?" in pack.look()["url"]


@pytest.mark.parametrize(
    ("manifest", "words"),
    [
        ("", "no persona"),
        ("name = “Moss”", "quotation mark"),
        (MANIFEST.replace("1", "2"), "Update Indwell"),
        (MANIFEST.replace("moss.md", "a\\u0000b"), "not there"),
        *[
            (f"{MANIFEST}{key} = '{path}'", "outside its folder")
            for path in ("../x.md", "a/../../x", "/x.md", "..\\x.md", "C:x.md", "\\\\host\\x.md")
            for key in ("de", "[avatar]\nfile", "[voice]\nde")
        ],
    ],
)
def test_a_broken_pack_stays_listed_with_its_reason(load, tmp_path, manifest, words):
    load(manifest)
    [moss] = (pack for pack in Library(tmp_path).all() if pack.id == "moss")
    assert not moss.valid
    assert words in moss.problems[0]
    with pytest.raises(BadInput, match=words):
        Library(tmp_path).get("moss")


def test_a_link_may_not_leave_the_folder(load, tmp_path):
    (load().folder / "portrait.png").symlink_to(tmp_path / "private.png")
    assert "outside its folder" in load().problems[0]


def test_who_wins_an_id(load, tmp_path):
    load(MANIFEST.replace('"moss"', '"wren"'), name="mine"), load(name="a copy"), load()
    library = Library(tmp_path)
    assert library.get("wren").folder == library.get("Mine").folder == tmp_path / "mine"
    rivals = {pack.folder.name: pack.valid for pack in library.all() if pack.id == "moss"}
    assert rivals == {"moss": True, "a copy": False}
    with pytest.raises(BadInput, match=r"one of .*wren") as caught:
        library.get("wern")
    assert caught.value.code == "not_found"


def test_an_edit_is_noticed(load, tmp_path):
    library, before = Library(tmp_path), load().contents.signature
    assert library.current(pack := library.get("moss")) is pack
    load(files={"moss.md": "You are much older."})
    assert Contents(pack.folder).signature != before
    assert library.current(pack).character("en").persona == "You are much older."


def test_a_missing_language_takes_the_first_persona_but_not_its_voice(load):
    character = load(FULL).character("de")
    assert (character.language, character.greetings, character.voice) == ("en", ("Hi, you.",), None)


def test_a_carried_voice(load):
    pack = load(MANIFEST + '[voice]\nen = "Voices/m.onnx"', {"voices/m.onnx": "", "voices/m.onnx.json": ""})
    assert pack.character("en").voice == VoiceChoice("piper", str(pack.folder / "voices" / "m.onnx"))


def test_a_long_persona_is_cut_at_a_sentence_and_keeps_its_constant_lore(load):
    pack = load(MANIFEST + '[[lore]]\ntext = "Always."\nconstant = true', {"moss.md": "You are very Moss. " * 900})
    persona = pack.character("en").persona
    assert persona.endswith("very Moss.\n\nAlways.")
    assert len(persona) <= MAX_PERSONA_CHARACTERS
    assert "Shorten" in pack.problems[0]


@pytest.mark.parametrize(
    ("said", "budget", "expected"),
    [
        ("The OLD  mill's wheel", 99, ["Moss met Ada."]),
        ("the old miller, aab, nasa, a cat", 99, []),
        ("old mill, NASA, a.b", 99, ["Space.", "Moss met Ada."]),
        ("old mill, NASA", 10, ["Space."]),
        ("a black cat", 99, ["Luck."]),
        ("我在北京住", 99, ["City."]),
    ],
)
def test_lore(load, said, budget, expected):
    entries = [
        {"keys": "old mill, a.b", "text": "{{Char}} met <USER>."},
        {"keys": ["NASA"], "text": "Space.", "case_sensitive": True, "order": 1},
        {"keys": ["cat"], "also": ["black"], "text": "Luck."},
        {"keys": ["北京"], "text": "City."},
    ]
    character = load(MANIFEST + tomlkit.dumps({"lore": entries})).character("en").addressing("Ada")
    assert character.lore_for(said, budget) == expected


def test_placeholders():
    text = "{{random:{{char}},{{char}}}} {{roll:d1}} {{pick::x::x}}{{// aside}} {{other}} <bot> {{ USER }}"
    assert fill(text, "Moss", "\\1") == "Moss 1 x {{other}} Moss \\1"


def test_sprites_and_mismatches_in_both_directions(load):
    names = ("Neutral.PNG", "neutral_talk.png", "neutral.talk-blink.webp", "joy.png", "smug.gif")
    pack = load(MOODS, {f"Sprites/{name}": picture() for name in names})
    look = pack.look()
    assert (look["type"], look["emotions"]) == ("sprites", {"neutral": "neutral", "happy": "joy", "sad": "neutral"})
    assert set(look["sprites"]["neutral"]) == {"idle", "talk", "talk_blink"}
    assert ["sad" in pack.problems[0], "smug" in pack.problems[1]] == [True, True]


def test_both_versions_of_vrm(load):
    old = load(MOODS + '[avatar.emotions]\nhappy = "Joy"', {"m.vrm": vrm0(*"aiueo", "joy", "sorrow")})
    assert (old.look()["emotions"], old.problems) == ({name: name for name in old.emotions}, [])
    expressions = {"preset": {"happy": {"morphTargetBinds": [{}], "overrideMouth": "block"}, "sad": {}}}
    new = load(MOODS, {"m.vrm": glb({"extensions": {"VRMC_vrm": {"expressions": expressions}}})})
    assert all(words in " ".join(new.problems) for words in ("mouth cannot move", "overrideMouth", "for sad"))


@pytest.mark.parametrize("model", [b"", vrm0()[:-4], glb([]), vrm0(images=[{"uri": "skin.png"}])])
def test_an_unusable_model_gives_way_to_the_built_in_face(load, model):
    look = load(files={"m.vrm": model}).look()
    assert look["type"] == "vector"
    assert "m.vrm" in look["note"]


KNOWN = "character id files en EN examples greetings lore keys text voice emotions available avatar type motion effects"
KEYS = st.sampled_from(KNOWN.split()) | st.text("a! ", max_size=2)
VALUES = st.recursive(
    st.booleans() | st.integers(-2, 2) | st.floats() | st.text("a,/. ", max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=10,
)


@given(st.dictionaries(KEYS, VALUES))
def test_any_toml_gives_a_manifest(table):
    parse_manifest(tomlkit.dumps(table))


@given(st.text("ab./\\: ~", max_size=12))
def test_no_accepted_name_leaves_the_folder(written):
    try:
        name = relative_name(written)
    except BadInput:
        return
    assert (Path("/nowhere/pack") / name).resolve().is_relative_to(Path("/nowhere/pack").resolve())


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_text_saved_as_unicode_by_notepad(load, encoding):
    pack = load(f"\ufeff{MANIFEST}".encode(encoding), {"moss.md": "\ufeffYou are Möss.\r\n".encode(encoding)})
    assert (pack.personas, pack.problems) == ({"en": "You are Möss."}, [])


def test_a_map_is_not_advised_where_it_would_be_ignored(load):
    pack = load(MANIFEST + '[emotions]\navailable = ["smug"]\n[avatar]\ntype = "live2d"')
    assert "smug" in pack.problems[1] and "[avatar.emotions]" not in pack.problems[1]


def test_the_index_lists_what_the_library_does(tmp_path):
    def agree():
        def facts(packs):
            return [(pack.status(), pack.folder, pack.bundled) for pack in packs]

        return facts(listed(root)) == facts(listed(root)) == facts(Library(root).all())

    root = tmp_path / "packs"
    for name, manifest in (("moss", MANIFEST + "[odd]"), ("twin", MANIFEST), ("wren", "[")):
        write_pack(root / name, manifest)
    assert agree()
    (root / "moss" / "moss.md").unlink()
    assert agree()
    (root / "wren").rename(root / "fern")
    assert agree()
    (tmp_path / INDEX_NAME).write_text('{"a": 1}')
    assert agree()


def test_the_index_spares_reading_until_indwell_changes(tmp_path, monkeypatch):
    write_pack(tmp_path / "packs" / "moss")
    listed(tmp_path / "packs")
    monkeypatch.setattr("indwell.packs.index.Pack", None)
    assert "Moss" in [pack.name for pack in listed(tmp_path / "packs")]
    monkeypatch.setattr("indwell.packs.index._rules_digest", lambda: "newer")
    with pytest.raises(TypeError):
        listed(tmp_path / "packs")
