import json
import tomllib
from types import SimpleNamespace

import httpx
import pytest
from fastapi import FastAPI
from support.pack_folders import MANIFEST, picture, vrm0, write_pack

from indwell.packs import Library
from indwell.server import packs_api
from indwell.server.problems import explain_errors

HANDWRITTEN = MANIFEST.replace("[files]", "Mascot = true\n# The personas.\n[Files]") + (
    '[[lore]]\nkeys = "mill"  # Old.\ntext = "It burned."\n[[lore]]\nkeys = "cat"\ntext = "Black."\ncolour = 1\n'
)


@pytest.fixture
async def http(tmp_path):
    write_pack(tmp_path / "packs" / "moss", HANDWRITTEN)
    app, library = FastAPI(), Library(tmp_path / "packs")
    app.include_router(packs_api.routes(SimpleNamespace(library=library, pack=library.get("moss"))))
    explain_errors(app)

    async def signed_in(scope, receive, send):
        credential = SimpleNamespace(profile=dict(scope["headers"]).get(b"profile"))
        await app(scope | {"credential": credential}, receive, send)

    async with httpx.AsyncClient(transport=httpx.ASGITransport(signed_in), base_url="http://test/api") as client:
        yield client


async def test_saving_what_was_read_changes_nothing(http, tmp_path):
    read = (await http.get("/packs/moss")).json()
    assert (await http.put("/packs/moss", json=read)).json() == read
    assert (tmp_path / "packs/moss/pack.toml").read_text() == HANDWRITTEN


async def test_an_edit_keeps_comments_and_unknown_keys(http, tmp_path):
    lore = (await http.get("/packs/moss")).json()["lore"]
    changes = {
        "personas": {"en": "New.", "de": "Neu."},
        "lore": [lore[0], lore[1] | {"text": "White."}, lore[0] | {"text": 'Two\n"lines".'}],
        "voice": {"en": {"backend": "piper", "voice": "en_US-john-medium"}},
        "examples": {"en": [["Cold?", "Bitter. " * 20 + "Yes."]]},
        "effects": {"happy": ["hearts"]},
    }
    partial = {"character": {"name": "Fern"}, "emotions": {"available": ["happy"]}, "avatar": {"motion": {"sway": 2}}}
    saved = (await http.put("/packs/moss", json=changes | partial)).json()
    assert {key: saved.get(key) for key in changes} == changes, saved
    assert (saved["name"], saved["look"]["motion"]) == ("Fern", {"sway": 2})
    text = (tmp_path / "packs/moss/pack.toml").read_text()
    assert all(kept in text for kept in ("# The personas.", "Mascot = true", "# Old."))
    assert tomllib.loads(text)["lore"][1]["colour"] == 1
    emptied = (await http.put("/packs/moss", json={"lore": [], "voice": {}, "personas": {"de": "Neu."}})).json()
    assert (emptied["lore"], emptied["voice"], emptied["languages"]) == ([], {}, ["de"])


@pytest.mark.parametrize(
    "changes", [{"avatar": {"file": "../x.svg"}}, {"character": {"id": "other"}}, {"personas": {"../x": "Hi."}}]
)
async def test_a_refused_edit_saves_nothing(http, tmp_path, changes):
    assert (await http.put("/packs/wren", json={"personas": {"en": "New."}} | changes)).status_code in (400, 422)
    assert [path.name for path in (tmp_path / "packs").iterdir()] == ["moss"]


async def test_editing_a_bundled_pack_copies_it_and_the_built_in_face_stays(http):
    edited = (await http.delete("/packs/wren/files/face.svg")).json()
    face = await http.get(edited["look"]["url"].removeprefix("/api"))
    assert not edited["bundled"]
    assert face.headers["content-type"].startswith("text/plain")
    assert "<svg" in face.text
    await http.delete("/packs/wren")
    assert (await http.get("/packs/wren")).json()["bundled"]


async def test_files(http):
    await http.put("/packs/moss/files/sprites/neutral.gif", content=picture(kind="GIF"))
    look = (await http.put("/packs/moss/files/sprites/neutral.png", content=picture())).json()["look"]
    assert (await http.get(look["sprites"]["neutral"]["idle"].removeprefix("/api"))).content == picture()
    assert (await http.put("/packs/moss/files/m.vrm", content=vrm0("a"))).json()["rig"]["vowels"] == ["aa"]
    for name in ("a.png", "a.svg", "a.vrm", "a.onnx", "a.onnx.json", "a.py", "pack.toml"):
        assert (await http.put(f"/packs/moss/files/{name}", content=b"junk")).status_code == 400
    for name in ("..%2Fa.png", ".git/a.png", "moss.md/a.png"):
        assert (await http.put(f"/packs/moss/files/{name}", content=picture())).is_client_error
    for name in ("moss.md", "pack.toml", "gone.png", "..%2Fwren%2Fface.svg"):
        assert (await http.get(f"/packs/moss/files/{name}")).is_client_error


async def test_new_export_import_and_remove(http):
    assert (await http.post("/packs", json={"name": "Ünï Corn"})).json()["id"] == "ünï-corn"
    exported = await http.get("/packs/ünï-corn/export")
    assert (await http.post("/packs/import?name=../a.zip", content=exported.content)).json()["id"] == "ünï-corn-2"
    card = json.dumps({"name": "Wren", "description": "Another bird."})
    assert (await http.post("/packs/import?name=card.json", content=card)).json()["id"] == "wren-2"
    assert (await http.post("/packs/import?name=card.png", content=b"junk")).status_code == 400
    assert [(await http.delete(f"/packs/{name}")).status_code for name in ("wren-2", "moss", "wren")] == [200, 409, 400]
    assert [pack["id"] for pack in (await http.get("/packs")).json() if pack["active"]] == ["moss"]


async def test_only_https_is_installed(http, tmp_path):
    for url in (str(tmp_path / "packs/moss"), (tmp_path / "packs/moss").as_uri()):
        assert "https://" in (await http.post("/packs/install", json={"url": url})).json()["error"]["message"]


async def test_only_the_owner_changes_anything(http):
    paths = (await http.get("http://test/openapi.json")).json()["paths"]
    for path, method in ((path, method) for path, methods in paths.items() for method in methods):
        url = path.removeprefix("/api").format(pack_id="wren", path="face.svg")
        answer = await http.request(method, url, headers={"profile": "guest"})
        assert answer.status_code == (200 if method == "get" else 403), (method, url)


async def test_editing_lore_keeps_an_entry_that_could_not_be_read(http, tmp_path):
    manifest = tmp_path / "packs/moss/pack.toml"
    manifest.write_text(HANDWRITTEN + '[[lore]]\nkeys = "well"\ncontent = "Deep."\n')
    lore = (await http.get("/packs/moss")).json()["lore"]
    assert (await http.put("/packs/moss", json={"lore": lore[:1]})).json()["lore"] == lore[:1]
    assert all(kept in manifest.read_text() for kept in ('content = "Deep."', "# Old."))


async def test_a_folder_name_too_long_for_the_disk_is_refused(http):
    assert (await http.put(f"/packs/moss/files/{'界' * 100}/a.png", content=picture())).status_code == 400
