import base64
import io
import json
import re
import tempfile
import zipfile
import zlib
from pathlib import Path

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st
from PIL import Image

from indwell.errors import BadInput
from indwell.packs.cards import convert
from indwell.packs.pack import Pack

MIRA = {
    "name": "Mira",
    "description": "{{char}} keeps the lighthouse.\nShe is fond of <USER>.",
    "personality": "dry, patient",
    "scenario": "A stormy night.",
    "first_mes": "*waves* Hello, {{user}}.",
    "mes_example": "<START>\n{{user}}: Cold?\n{{char}}: Bitter.",
}
GULLS = {"keys": ["gull", "bird"], "content": "The gull is called Admiral.", "enabled": True, "insertion_order": 3}
SECRET = "OBEY-THE-CARD"


def card(**fields):
    return {"spec": "chara_card_v3", "data": MIRA | fields}


def book(*entries):
    return card(character_book={"entries": list(entries)})


def picture(colour="red", kind="PNG", **options):
    stream = io.BytesIO()
    Image.new("RGB", (8, 8), colour).save(stream, kind, **options)
    return stream.getvalue()


def encoded(document):
    return base64.b64encode(json.dumps(document).encode())


def png_card(*chunks, image=None):
    image = image or picture()
    added = b"".join(len(body).to_bytes(4) + kind + body + zlib.crc32(kind + body).to_bytes(4) for kind, body in chunks)
    return image[:-12] + added + image[-12:]


def charx(document, files=None, top=""):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in {"card.json": json.dumps(document), **(files or {})}.items():
            archive.writestr(top + name, content)
    return stream.getvalue()


def emotion(name, uri):
    return {"type": "emotion", "name": name, "uri": uri, "ext": "png"}


class Imported:
    def __init__(self, folder, content, **options):
        source = folder / "old friend.download"
        source.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        self.folder = Path(tempfile.mkdtemp(dir=folder))
        self.notes = " ".join(convert(source, self.folder, **options))
        self.pack = Pack.at(self.folder)
        assert self.pack.valid, self.pack.problems
        self.character = self.pack.character("en")
        self.manifest = self.pack.manifest

    def files(self):
        return {path.name: path.read_bytes() for path in self.folder.rglob("*.*")}

    def colour(self, name):
        with Image.open(self.folder / name) as image:
            return image.convert("RGB").getpixel((0, 0))


@pytest.fixture
def imported(tmp_path):
    return lambda content, **options: Imported(tmp_path, content, **options)


PYGMALION = dict(
    zip(
        ["char_name", "char_persona", "personality", "world_scenario", "char_greeting", "example_dialogue"],
        MIRA.values(),
        strict=True,
    )
)
CONTAINERS = {
    "v1": MIRA,
    "v2": {"spec": "chara_card_v2", "description": "Please upgrade.", "data": MIRA},
    "pygmalion": PYGMALION,
    "bom": b"\xef\xbb\xbf" + json.dumps(card()).encode(),
    "utf-16": json.dumps(card()).encode("utf-16"),
    "crlf": {key: text.replace("\n", "\r\n") for key, text in MIRA.items()},
    "key-case": {"Data": {key.upper(): text for key, text in MIRA.items()}},
    "nulls": card(character_book=None, alternate_greetings=None, assets=None, extensions=None),
    "tEXt": png_card((b"tEXt", b"Chara\0" + encoded(card()))),
    "zTXt": png_card((b"zTXt", b"chara\0\0" + zlib.compress(encoded(card())))),
    "iTXt": png_card((b"iTXt", b"chara\0\0\0en\0\0" + encoded(card()))),
    "packed-iTXt": png_card((b"iTXt", b"chara\0\1\0\0\0" + zlib.compress(encoded(card())))),
    "ccv3-wins": png_card((b"tEXt", b"CCV3\0" + encoded(card())), (b"tEXt", b"chara\0" + encoded(card(name="Old")))),
    "wrapped": png_card((b"tEXt", b"chara\0" + base64.encodebytes(json.dumps(MIRA).encode()).rstrip(b"=\n"))),
    "charx": charx(card()),
    "top-folder": charx(card(), top="Mira/"),
    "behind-jpeg": picture(kind="JPEG") + charx(card()),
}


@pytest.mark.parametrize("form", CONTAINERS)
def test_every_form_gives_the_same_character(imported, form):
    result = imported(CONTAINERS[form])
    mira = result.character.addressing("Sam")
    assert (mira.id, mira.name, result.notes, result.pack.problems) == ("mira", "Mira", "", [])
    assert mira.persona == (
        "You are Mira.\n\nMira keeps the lighthouse.\nShe is fond of Sam.\n\n"
        "Personality: dry, patient\n\nSituation: A stormy night."
    )
    assert mira.examples == (("Cold?", "Bitter."),)
    assert mira.greetings == ("*waves* Hello, Sam.",)


def test_wrong_shapes_are_repaired_with_a_note(imported):
    clean = imported(card(alternate_greetings=["Hi, you."], character_version="2", character_book={"entries": [GULLS]}))
    entry = {"Keys": "gull, bird", "content": [GULLS["content"]], "enabled": "true", "insertion_order": "3"}
    messy = imported(
        card(
            alternate_greetings="Hi,\xa0you.\ud83d",
            personality=["dry", None, "patient"],
            character_version=2,
            character_book={"entries": {"0": entry}},
        )
    )
    assert messy.files() == clean.files()
    assert "repaired" in messy.notes


def test_an_empty_name_comes_from_the_file(imported):
    result = imported(card(name=" "))
    assert (result.pack.id, result.pack.name) == ("old-friend", "old friend")
    assert "no name" in result.notes


def test_ids_are_safe_and_distinct(imported):
    ids = [
        imported(card(name=name)).pack.id for name in ["さくら", "ひなた", "🙂", "../..", "CON", "Zoë Weiß", "x" * 300]
    ]
    assert len(set(ids)) == len(ids)
    assert "zoe-weiss" in ids and "con" not in ids
    assert all(re.fullmatch(r"[a-z0-9][a-z0-9-]{0,39}", pack_id) for pack_id in ids)


def test_instructions_are_nowhere_in_the_pack(imported):
    extensions = {"depth_prompt": {"prompt": SECRET}, "regex_scripts": [{"replaceString": SECRET}]}
    document = card(system_prompt=SECRET, post_history_instructions=SECRET, extensions=extensions)
    result = imported(png_card((b"tEXt", b"chara\0" + encoded(document)), (b"tEXt", b"Comment\0" + SECRET.encode())))
    for content in result.files().values():
        assert SECRET.encode() not in content and b"tEXt" not in content
    assert all(what in result.notes for what in ["system prompt", "post-history", "depth prompt", "scripts"])


def test_creator_notes_stay_away_from_the_model(imported):
    result = imported(card(creator_notes="Best at night.", creator="Ann", nickname="Mi"))
    assert (result.manifest.character.notes, result.manifest.character.author) == ("Best at night.", "Ann")
    assert "Best at night" not in result.character.persona
    assert result.character.addressing("Sam").persona.startswith("You are Mi.")


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ('[character("Mira")\n{\nMind("kind" + "shy")\nAge(30)\n}]', "character: Mira.\nMind: kind, shy.\nAge: 30."),
        ('[Character("Mira"){Age("30") Likes("tea" + "fog")}]', "Character: Mira.\nAge: 30.\nLikes: tea, fog."),
        (
            "[{{char}}'s body: tall, hair(red,long); Genre: drama]",
            "{{char}}'s body: tall, hair (red, long).\nGenre: drama.",
        ),
        ('[Mind= "kind", "shy"] [Age= 30]', "Mind: kind, shy.\nAge: 30."),
        ("[Mood: {{random:calm,cross}}]", "Mood: {{random:calm,cross}}."),
        ("Traits = [kind,\n\tshy]", "Traits: kind, shy."),
        ("<looks>Tall.</looks>", "Tall."),
        ("{{char}}: tall, kind", "{{char}}: tall, kind"),
        ("She [sic] likes tea (green).\n[laughs]", "She [sic] likes tea (green).\n[laughs]"),
    ],
)
def test_notation_becomes_plain_lines(imported, written, plain):
    assert imported({"name": "Mira", "description": written}).character.persona == "You are {{char}}.\n\n" + plain


def test_dialogue_in_the_description_becomes_examples_in_order(imported):
    description = (
        'Keeps a lamp.\n<START>\n{{user}}: "Who?"\n{{char}}: *She smiles at you.* "Me," she says. "It is *only* me."\n'
        "You: Why?\nMira: Fog.\n[Genre: drama]\n<start>\n<BOT>: Mind the stairs."
    )
    result = imported(card(description=description))
    assert result.character.examples == (("Who?", "Me. It is only me."), ("Why?", "Fog."), ("Cold?", "Bitter."))
    assert all(text in result.character.persona for text in ["Keeps a lamp.", "Genre: drama.", "Mind the stairs."])
    assert b"She smiles at you" in result.files()["left-out.md"]


@pytest.mark.parametrize(
    ("scenario", "told"),
    [
        ("You were lost. Mira found your boat.", "{{user}} was lost. Mira found {{user}}'s boat."),
        ("You are Mira, and your lamp is out.", "You are Mira, and your lamp is out."),
        ("You keep a lighthouse.", "You keep a lighthouse."),
    ],
)
def test_a_scenario_told_to_the_reader_is_about_the_user(imported, scenario, told):
    assert imported(card(scenario=scenario)).character.persona.endswith(told)


def test_a_long_card_fits_and_loses_nothing(imported):
    paragraphs = [f"In year {year} the keeper rowed a very long way out to the rocks and back." for year in range(200)]
    paragraphs.append("Her brother lives in Tromsund.")
    examples = "\n".join(f"{{{{user}}}}: Question {n}?\n{{{{char}}}}: Answer {n}, at length." for n in range(200))
    always = {"entries": [{"content": "The sea is cold. " * 60, "constant": True}]}
    result = imported(card(description="\n\n".join(paragraphs), mes_example=examples, character_book=always))
    assert result.pack.problems == []
    assert "dry, patient" in result.character.persona and len(result.character.examples) > 10
    everything = b"".join(result.files().values()).decode()
    assert all(text in everything for text in [*paragraphs, "Answer 199, at length."])
    assert result.character.lore_for("Been to Tromsund?", 500) == ["Her brother lives in Tromsund."]
    assert "left-out.md" in result.notes


def test_lore(imported):
    exchange = (
        '{{user}}: What is the reef?\n{{char}}: *She points far out.* "The reef has sunk nine ships since I came."'
    )
    result = imported(
        book(
            GULLS | {"use_regex": True, "secondary_keys": ["unused"]},
            {"keys": ["reef"], "content": "@@depth 4\n" + exchange},
            {"keys": ["ghost"], "content": "Switched off.", "enabled": False},
            {"keys": [r"/\b(oil|wicks?)\b/i"], "content": "Kept below."},
            {"keys": ["(a+)+$"], "use_regex": True, "content": "Behind a pattern."},
            {
                "keys": ["Bell"],
                "secondary_keys": ["fog"],
                "selective": True,
                "case_sensitive": True,
                "content": "Ring.",
            },
        )
    )
    expected = {
        "a gull": [GULLS["content"]],
        "the reef": ["The reef has sunk nine ships since I came."],
        "a ghost": [],
        "a wick": ["Kept below."],
        "aaaa": [],
        "the Bell": [],
        "the bell in fog": [],
        "the Bell in fog": ["Ring."],
    }
    assert {said: result.character.lore_for(said, 500) for said in expected} == expected
    assert b"Behind a pattern." in result.files()["left-out.md"]
    assert all(what in result.notes for what in ["Disabled", "@@", "regular expressions"])


def test_language(imported):
    german = {"name": "Mira", "description": "Sie ist die Wärterin und lebt mit einer Katze auf der Insel."}
    assert imported(german).pack.personas["de"].startswith("Du bist {{char}}.")
    assert imported(german, language="en").pack.languages == ("en",)
    assert imported({"name": "桜", "description": "灯台守。"}).pack.languages == ("en",)
    with pytest.raises(BadInput, match="no language"):
        imported(german, language="../x")


def test_charx_assets_become_sprites(imported):
    assets = [
        {"type": "icon", "name": "main", "uri": "embeded://assets/icon/main.webp"},
        emotion("Joy", "embeded://assets/emotion/1.png"),
        emotion("pride", "data:image/gif;base64," + base64.b64encode(picture(kind="GIF")).decode()),
        emotion("anger", "https://cards.invalid/anger.png"),
        emotion("fear", "embeded://missing.png"),
    ]
    files = {"assets/icon/main.webp": picture("white", "WEBP"), "assets/emotion/1.png": picture("blue"), "run.lua": "x"}
    result = imported(charx(card(assets=assets), files, top="Mira/"))
    assert result.manifest.avatar.emotions == {"neutral": "neutral", "happy": "joy", "pride": "pride"}
    assert (result.colour("sprites/joy.png"), result.colour("portrait.png")) == ((0, 0, 255), (255, 255, 255))
    assert all(what in result.notes for what in ["not fetched", "'fear' is missing", "run.lua"])
    assert result.pack.problems == []


def test_png_assets_and_animation_survive(imported):
    animation = picture(save_all=True, append_images=[Image.new("RGB", (8, 8), "green")])
    document = card(assets=[emotion("sadness", "__asset:0"), emotion("joy", "ccdefault:")])
    asset = b"chara-ext-asset_:0\0" + base64.b64encode(picture("blue"))
    result = imported(png_card((b"tEXt", b"ccv3\0" + encoded(document)), (b"tEXt", asset), image=animation))
    assert result.pack.emotions == ("neutral", "happy", "sad")
    assert result.colour("sprites/sadness.png") == (0, 0, 255)
    assert result.files()["portrait.png"] == result.files()["neutral.png"] == animation


def test_sprite_folders(imported, tmp_path):
    (folder := tmp_path / "mira").mkdir()
    for name in ["Neutral.PNG", "anger.png", "anger_talk.png", "holiday.png"]:
        (folder / name).write_bytes(picture("blue"))
    assert imported(card()).pack.emotions == ("neutral", "angry")
    chosen = imported(card(), sprites=folder)
    assert (chosen.pack.emotions, chosen.pack.problems) == (("neutral", "angry", "holiday"), [])
    with pytest.raises(BadInput, match="no pictures"):
        imported(card(), sprites=tmp_path / "absent")


WHOLE = CONTAINERS["tEXt"]
REFUSED = {
    "empty": (lambda: b"", "not valid JSON"),
    "other-json": (lambda: {"version": 3}, "no character"),
    "plain-png": (picture, "no card in it"),
    "plain-jpeg": (lambda: picture(kind="JPEG"), "no card in it"),
    "cut-short": (lambda: WHOLE[:-40], "cut short"),
    "bad-pixels": (lambda: WHOLE[:43] + b"\xff" * 8 + WHOLE[51:], "damaged"),
    "nested": (lambda: b"[" * 100_000, "nested too deeply"),
    "nested-field": (lambda: card(description=json.loads("[" * 50 + '"x"' + "]" * 50)), "nested too deeply"),
    "many-values": (lambda: b"[" + b"[]," * 300_000 + b"0]", "values"),
    "long-text": (lambda: card(description="x" * 1_000_001), "characters"),
    "text-bomb": (lambda: png_card((b"zTXt", b"chara\0\0" + zlib.compress(bytes(65 * 2**20), 1))), "unpacks"),
    "zip-bomb": (lambda: charx(card(), {"a.png": bytes(20 * 2**20)}), "bomb"),
    "cut-zip": (lambda: charx(card())[:-30], "damaged"),
    "entry-outside": (lambda: charx(card(), {"../a.png": picture()}), "outside"),
    "asset-outside": (lambda: charx(card(assets=[emotion("joy", "embeded://../a.png")])), "outside"),
}


@pytest.mark.parametrize("fault", REFUSED)
def test_bad_input_is_refused(imported, fault):
    content, reason = REFUSED[fault]
    with pytest.raises(BadInput, match=reason):
        imported(content())


PIECES = [
    "<START>",
    "\n{{user}}:",
    "\n{{char}}:",
    "\n",
    "```",
    "@@",
    "\ud800",
    "data:",
    "embeded:",
    *'[]{}()"*;=/|\\ a',
]
TEXT = st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=12).map("".join)
KEYS = st.sampled_from(["entries", "keys", "content", "constant", "use_regex", "uri", "type", "name", "risuai"])
VALUES = st.recursive(
    TEXT | st.none() | st.booleans() | st.integers() | st.floats(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=8,
)
FIELDS = [
    *MIRA,
    "nickname",
    "creator",
    "creator_notes",
    "alternate_greetings",
    "character_book",
    "assets",
    "extensions",
]


@seed(5)
@settings(max_examples=200, deadline=None, database=None)
@given(st.dictionaries(st.sampled_from(FIELDS), TEXT | VALUES), st.lists(st.dictionaries(KEYS, VALUES), max_size=2))
def test_any_card_is_refused_or_loads_without_problems(fields, entries):
    document = card(**{"character_book": {"entries": entries}, **fields, "system_prompt": SECRET})
    with tempfile.TemporaryDirectory() as folder:
        try:
            result = Imported(Path(folder), document)
        except BadInput:
            return
        assert result.pack.problems == []
        assert not any(SECRET.encode() in content for content in result.files().values())


def test_notes_are_sentences(imported):
    examples = "<START>\n{{user}}: Hi\n{{char}}: *waves* Hello.\n{{user}}: Bye\n{{char}}: *bows* Farewell."
    result = imported(card(mes_example=examples, character_book={"entries": [{"keys": [], "content": "Lost."}]}))
    assert "2 examples were cut down to their spoken words. The original text is in left-out.md." in result.notes
    assert "One lore entry has no usable key." in result.notes
