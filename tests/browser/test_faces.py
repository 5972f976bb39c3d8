"""The three kinds of face on a bare page under the real CSP, judged by the pixels that they draw."""

import io
import json
import mimetypes
import struct
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from PIL import Image
from support.browser import Tab, open_tab

from indwell.packs import BUNDLED
from indwell.server.guard import _HEADERS
from indwell.server.pages import STATIC
from indwell.speaking.visemes import VISEMES

SIDE = 320
RED, GREEN, BLUE, YELLOW = (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 0)
BUILT_IN = "/api/packs/wren/files/.built-in/face.svg"
VECTOR = {"type": "vector", "url": BUILT_IN}
VRM = {"type": "vrm", "url": "/model.vrm"}
START = """async () => {
  const { Face } = await import("/static/face/face.js");
  document.body.style.cssText = "margin: 0; height: 100vh";
  window.cue = { state: "idle", emotion: "neutral", viseme: "rest", loudness: 0 };
  window.face = new Face(document.body, () => cue);
}"""
needs_bundle = pytest.mark.skipif(not (STATIC / "vendor/vrm.js").exists(), reason="run `npm run build` first")


@dataclass
class Stage:
    tab: Tab
    files: dict[str, bytes]
    requested: list[str]

    async def run(self, script, argument=None):
        return await self.tab.page.evaluate(script, argument)

    async def wear(self, avatar):
        return await self.run("(avatar) => face.wear(avatar)", avatar)

    async def cue(self, **cue):
        await self.run("(next) => Object.assign(cue, next)", cue)

    async def pixels(self):
        return np.array(Image.open(io.BytesIO(await self.tab.page.screenshot(omit_background=True))).convert("RGBA"))

    async def until(self, holds):
        """Easing and blinks make any one picture a poor witness."""
        for _ in range(100):
            if holds(pixels := await self.pixels()):
                return pixels
        raise AssertionError("the face never looked as expected")

    def expect_missing_files(self):
        self.tab.errors[:] = [error for error in self.tab.errors if "404" not in error]


@pytest.fixture
async def stage():
    files = {f"/static/{path.relative_to(STATIC).as_posix()}": path.read_bytes() for path in STATIC.rglob("*.js")}
    files |= {"/index.html": b"<!doctype html>", "/favicon.ico": b""}
    files[BUILT_IN] = (BUNDLED / "wren/face.svg").read_bytes()
    requested = []

    class Files(BaseHTTPRequestHandler):
        def do_GET(self):
            requested.append(self.path)
            self.send_response(200 if self.path in files else 404)
            for header in (_HEADERS | {"Content-Type": mimetypes.guess_type(self.path)[0] or "text/plain"}).items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(files.get(self.path, b""))

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Files) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            async with open_tab(viewport={"width": SIDE, "height": SIDE}, reduced_motion="reduce") as tab:
                await tab.page.goto(f"http://127.0.0.1:{server.server_port}/index.html")
                await tab.page.evaluate(START)
                yield Stage(tab, files, requested)
        finally:
            server.shutdown()


def where(pixels, colour):
    return (np.abs(pixels.astype(int) - (*colour, 255)) < 40).all(axis=-1)


def shows(colour):
    return lambda pixels: where(pixels, colour).sum() > 100


def lacks(colour):
    return lambda pixels: not where(pixels, colour).any()


def picture(colour):
    """A square of one colour in the middle of a transparent one."""
    image, file = Image.new("RGBA", (64, 64)), io.BytesIO()
    image.paste(colour, (16, 16, 48, 48))
    image.save(file, "PNG")
    return file.getvalue()


def sprites(stage):
    colours = {"idle": BLUE, "talk": RED, "blink": YELLOW, "cross": GREEN}
    stage.files |= {f"/{name}.png": picture(colour) for name, colour in colours.items()}
    neutral = {name: f"/{name}.png" for name in ("idle", "talk", "blink")}
    frames = {"neutral": neutral, "Scowl": {"idle": "/cross.png"}}
    return {"type": "sprites", "sprites": frames, "emotions": {"grumpy": "SCOWL"}}


def tiny_vrm(version, *, scale=1.0, vowels=("aa", "ih", "ou", "ee", "oh"), images=()):
    """A blue head and yellow arms, seen only from the front. Vowels unfold a red mouth, happiness a green brow."""
    facing = np.float32([-1, 1, -1] if version == 0 else [1, 1, 1]) * np.float32(scale)
    bones = {"hips": (None, 0, 0.9), "spine": ("hips", 0, 0.2), "head": ("spine", 0, 0.3)}
    for side, x in (("left", 1), ("right", -1)):
        for parent, limb, *steps in (
            ("spine", ["UpperArm", "LowerArm", "Hand"], (0.12 * x, 0.22), (0.2 * x, 0), (0.2 * x, 0)),
            ("hips", ["UpperLeg", "LowerLeg", "Foot"], (0.1 * x, 0), (0, -0.4), (0, -0.4)),
        ):
            names = [side + part for part in limb]
            bones |= {name: (above, *step) for name, above, step in zip(names, [parent, *names], steps, strict=False)}
    index = {name: number for number, name in enumerate(bones)}
    nodes = [{"name": name, "translation": (facing * (x, y, 0)).tolist()} for name, (_, x, y) in bones.items()]
    for name, (parent, *_) in list(bones.items())[1:]:
        nodes[index[parent]].setdefault("children", []).append(index[name])
    gltf = {key: [] for key in ("accessors", "bufferViews", "meshes", "materials")}
    binary = bytearray()

    def accessor(points):
        data = np.float32(points) * facing
        bounds = {"min": data.min(axis=0).tolist(), "max": data.max(axis=0).tolist()}
        view = len(gltf["bufferViews"])
        gltf["bufferViews"].append({"buffer": 0, "byteOffset": len(binary), "byteLength": data.nbytes})
        gltf["accessors"].append({"bufferView": view, "componentType": 5126, "count": 6, "type": "VEC3", **bounds})
        binary.extend(data.tobytes())
        return view

    def panel(bone, colour, left, right, low, high, z=0.0, unfolds=0.0):
        corners = [(left, low, 0), (right, low, 0), (right, high, 1), (left, low, 0), (right, high, 1), (left, high, 1)]
        mesh = len(gltf["meshes"])
        shape = {"attributes": {"POSITION": accessor([(x, y, z) for x, y, _ in corners])}, "material": mesh}
        shape["targets"] = [{"POSITION": accessor([(0, unfolds * is_top, 0) for *_, is_top in corners])}]
        paint = {"baseColorFactor": [channel / 255 for channel in (*colour, 255)]}
        gltf["materials"].append({"pbrMetallicRoughness": paint, "extensions": {"KHR_materials_unlit": {}}})
        gltf["meshes"].append({"primitives": [shape]})
        nodes[index[bone]].setdefault("children", []).append(len(nodes))
        nodes.append({"mesh": mesh})
        return {"mesh": mesh, "node": len(nodes) - 1, "index": 0, "weight": 100 if version == 0 else 1}

    panel("head", BLUE, -0.1, 0.1, 0, 0.24)
    panel("leftUpperArm", YELLOW, 0, 0.4, -0.02, 0.02)
    panel("rightUpperArm", YELLOW, -0.4, 0, -0.02, 0.02)
    binds = dict.fromkeys(vowels, panel("head", RED, -0.05, 0.05, 0.03, 0.03, z=0.01, unfolds=0.06))
    binds["happy"] = panel("head", GREEN, -0.08, 0.08, 0.16, 0.16, z=0.01, unfolds=0.05)
    if version == 0:
        old = {"aa": "a", "ih": "i", "ou": "u", "ee": "e", "oh": "o", "happy": "joy"}
        groups = [{"name": old[name], "presetName": old[name], "binds": [bind]} for name, bind in binds.items()]
        humanoid = {"humanBones": [{"bone": name, "node": node} for name, node in index.items()]}
        extensions = {"VRM": {"meta": {}, "humanoid": humanoid, "blendShapeMaster": {"blendShapeGroups": groups}}}
    else:
        preset = {name: {"morphTargetBinds": [bind]} for name, bind in binds.items()}
        preset["happy"]["overrideMouth"] = "block"
        humanoid = {"humanBones": {name: {"node": node} for name, node in index.items()}}
        meta = {"name": "Tiny", "authors": ["Indwell"], "licenseUrl": "https://vrm.dev/licenses/1.0/"}
        model = {"specVersion": "1.0", "meta": meta, "humanoid": humanoid, "expressions": {"preset": preset}}
        extensions = {"VRMC_vrm": model}
    gltf |= {"asset": {"version": "2.0"}, "scene": 0, "scenes": [{"nodes": [0]}], "nodes": nodes, "images": images}
    gltf |= {"buffers": [{"byteLength": len(binary)}], "extensions": extensions}
    text = json.dumps(gltf | {"extensionsUsed": [*extensions, "KHR_materials_unlit"]}).encode()
    text += b" " * (-len(text) % 4)
    chunks = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(binary), b"BIN") + binary
    return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks


async def test_one_table_reduces_every_viseme_for_every_kind_of_mouth(stage):
    table = await stage.run("""async () => {
      const { VISEMES, mouthReducer } = await import("/static/face/mouths.js");
      const reduce = (name) => ["vowels", "axes", "flap"].map((kind) => mouthReducer(kind)(new Map([[name, 1]])));
      return Object.fromEntries(VISEMES.map((name) => [name, reduce(name)]));
    }""")
    assert tuple(table) == VISEMES
    for name, (vowels, axes, _) in table.items():
        assert (sum(vowels.values()) == 0) == (axes["open"] == 0) == (name in ("rest", "pp"))
    own_vowels = {"aa": "aa", "eh": "ee", "ih": "ih", "oh": "oh", "ou": "ou"}
    assert all(table[name][0][vowel] == 1 for name, vowel in own_vowels.items())
    assert {name for name, (*_, is_open) in table.items() if is_open} == set(own_vowels)
    assert {name for name, (_, axes, _) in table.items() if axes["round"]} == {"ch", "rr", "ww", "oh", "ou"}


async def test_an_open_and_shut_mouth_does_not_flicker_between_its_thresholds(stage):
    states = await stage.run("""async () => {
      const flap = (await import("/static/face/mouths.js")).mouthReducer("flap");
      return [0.35, 0.5, 0.35, 0.2, 0.35].map((weight) => flap(new Map([["aa", weight], ["rest", 1 - weight]])));
    }""")
    assert states == [False, True, True, False, False]


async def test_the_mouth_shuts_in_the_first_pose_after_an_interruption_and_stays_shut(stage):
    poses = await stage.run("""async () => {
      const motion = new (await import("/static/face/motion.js")).Motion();
      const speaking = { state: "speaking", emotion: "happy", expression: "happy", viseme: "aa", loudness: 1 };
      for (let frame = 1; frame <= 60; frame++) motion.step(frame / 60, speaking);
      const after = [1.001, 1.1, 1.3, 1.6].map((timeS) => motion.step(timeS, { ...cue, expression: "neutral" }));
      return after.map(({ visemes, repose, voice }) => [[...visemes], repose, voice]);
    }""")
    assert poses == [[[["rest", 1]], 0, 0]] * 4


async def test_the_vector_face_speaks_and_declares_what_it_can_do(stage):
    assert await stage.wear(VECTOR | {"note": "Live2D is not shown."}) == "Live2D is not shown."
    abilities = await stage.run("face.abilities")
    assert (abilities["mouth"], abilities["blink"], abilities["gaze"]) == ("visemes", True, True)
    assert {"neutral", "happy", "sad"} <= set(abilities["expressions"])
    assert not {"blink", "thinking"} & set(abilities["expressions"])

    def throat(pixels):
        return where(pixels[185:205, 152:168], (0x62, 0x20, 0x2A)).sum()

    shut = throat(await stage.pixels())
    await stage.cue(state="speaking", viseme="aa")
    await stage.until(lambda pixels: throat(pixels) > shut + 30)


async def test_sprites_talk_emote_and_fall_back_to_neutral(stage):
    assert await stage.wear(sprites(stage)) is None
    assert {"/idle.png", "/talk.png", "/blink.png", "/cross.png"} <= set(stage.requested)
    expected = {"mouth": "flap", "expressions": ["neutral", "scowl"], "blink": True, "gaze": False}
    assert await stage.run("face.abilities") == expected
    await stage.until(shows(BLUE))
    await stage.tab.until("document.querySelector('[src*=blink]').checkVisibility({ visibilityProperty: true })")
    for emotion, viseme, colour in [("grumpy", "aa", GREEN), ("unheard-of", "aa", RED), ("neutral", "pp", BLUE)]:
        await stage.cue(state="speaking", emotion=emotion, viseme=viseme)
        await stage.until(shows(colour))


async def test_a_sprite_with_no_talking_frame_bobs_with_the_voice(stage):
    def top(pixels):
        return where(pixels, GREEN).any(axis=1).argmax()

    await stage.tab.page.emulate_media(reduced_motion="no-preference")
    await stage.wear(sprites(stage) | {"motion": {"breath": 0, "sway": 0}})
    await stage.cue(state="speaking", emotion="grumpy")
    quiet = top(await stage.until(shows(GREEN)))
    await stage.cue(loudness=1)
    await stage.until(lambda pixels: top(pixels) < quiet - 6)


async def test_a_damaged_sprite_costs_only_itself(stage):
    avatar = sprites(stage)
    stage.files["/cross.png"] = b"not a picture"
    assert "scowl" in await stage.wear(avatar)
    await stage.cue(emotion="grumpy")
    await stage.until(shows(BLUE))


@needs_bundle
@pytest.mark.parametrize(("version", "scale", "expression"), [(0, 1, "Joy"), (1, 0.1, "joy"), (1, 20, "HAPPY")])
async def test_a_vrm_is_framed_and_speaks_while_emoting(stage, version, scale, expression):
    stage.files["/model.vrm"] = tiny_vrm(version, scale=scale)
    assert await stage.wear(VRM | {"emotions": {"glad": expression}}) is None
    expected = {"mouth": "vowels", "expressions": ["happy"], "blink": False, "gaze": False}
    assert await stage.run("face.abilities") == expected
    pixels = await stage.until(shows(BLUE))
    rows, columns = where(pixels, BLUE).nonzero()
    assert 0 < rows.min() < 0.2 * SIDE < 0.5 * SIDE < rows.max() < 0.8 * SIDE
    assert abs(columns.mean() - SIDE / 2) < 3
    assert where(pixels, YELLOW)[-1].any(), "the arms hang down, out of the picture"
    assert lacks(RED)(pixels)
    assert lacks(GREEN)(pixels)

    await stage.cue(state="speaking", emotion="glad", viseme="oh")
    await stage.until(lambda pixels: shows(RED)(pixels) and shows(GREEN)(pixels))
    await stage.cue(viseme="pp")
    await stage.until(lacks(RED))


@needs_bundle
async def test_a_vrm_with_one_vowel_speaks_on_two_axes_and_frees_its_context(stage):
    stage.files["/model.vrm"] = tiny_vrm(1, vowels=["aa"])
    await stage.wear(VRM)
    assert await stage.run("face.abilities.mouth") == "axes"
    await stage.cue(state="speaking", viseme="ou")
    await stage.until(shows(RED))
    await stage.run("() => { window.gl = document.querySelector('canvas').getContext('webgl2') }")
    await stage.wear(VECTOR)
    assert await stage.run("gl.isContextLost() && !document.querySelector('canvas')")


@pytest.mark.parametrize(
    ("avatar", "changes", "reason"),
    [
        pytest.param(VRM, {"/model.vrm": b"junk"}, "cannot be read", marks=needs_bundle),
        pytest.param(VRM, {"/model.vrm": tiny_vrm(1, images=[{"uri": "/a.png"}])}, "other files", marks=needs_bundle),
        (VRM, {"/static/vendor/vrm.js": None}, "Install Node.js"),
        ({"type": "vector", "url": "/face.svg"}, {"/face.svg": b"<html/>"}, "not valid SVG"),
        ({"type": "sprites", "sprites": {"neutral": {"idle": "/gone.png"}}}, {}, "none of its pictures"),
    ],
)
async def test_a_face_that_cannot_be_shown_gives_way_to_the_built_in_one(stage, avatar, changes, reason):
    for path, content in changes.items():
        stage.files.pop(path, None)
        stage.files |= {path: content} if content else {}
    assert reason in await stage.wear(avatar)
    assert await stage.run("face.abilities.mouth") == "visemes"
    assert "/a.png" not in stage.requested
    stage.expect_missing_files()


async def test_the_later_avatar_wins_and_disposing_leaves_nothing(stage):
    await stage.run("(avatars) => Promise.all(avatars.map((each) => face.wear(each)))", [sprites(stage), VECTOR])
    assert await stage.run("[face.abilities.mouth, document.body.children.length]") == ["visemes", 1]
    await stage.run("(avatar) => Promise.all([face.wear(avatar), face.dispose()])", VECTOR)
    assert await stage.run("[face.outline(), document.body.children.length]") == [[], 0]


@pytest.mark.parametrize("kind", ["vector", "sprites", pytest.param("vrm", marks=needs_bundle)])
async def test_the_outline_covers_a_face_and_its_effects_on_a_clear_background(stage, kind):
    stage.files["/model.vrm"] = tiny_vrm(1)
    avatar = {"vector": VECTOR, "sprites": sprites(stage), "vrm": VRM}[kind]
    await stage.wear(avatar | {"effects": {"fond": ["hearts", "no-such-effect"]}})
    await stage.cue(emotion="fond")
    drawn = (await stage.until(shows((0xF4, 0x64, 0x8A))))[..., 3] > 64
    outline, covered = await stage.run("face.outline()"), np.zeros_like(drawn)
    for x, y, width, height in outline:
        covered[y : y + height, x : x + width] = True
    assert not (drawn & ~covered).any()
    assert covered.mean() < 0.8
    assert len(outline) < 60


async def test_every_effect_is_drawn_holds_still_on_request_and_ends_with_its_emotion(stage):
    names = ["hearts", "tears", "sparkles", "sweat", "anger", "sleep", "blush", "notes"]
    assert await stage.run("import('/static/face/effects.js').then((module) => module.EFFECT_NAMES)") == names
    stage.files["/still.png"] = picture(BLUE)
    frames = {"neutral": {"idle": "/still.png"}}
    await stage.wear({"type": "sprites", "sprites": frames, "effects": {name: [name] for name in names}})
    plain = await stage.pixels()
    for name in names:
        await stage.cue(emotion=name)
        await stage.tab.page.wait_for_selector(f"[data-effect={name}]")
        marked = await stage.pixels()
        assert (marked != plain).any()
        assert (marked == await stage.pixels()).all()
    await stage.cue(emotion="neutral")
    await stage.until(lambda pixels: (pixels == plain).all())
