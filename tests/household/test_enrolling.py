"""The real server with the real models, on drawn pictures."""

import asyncio
import json
import secrets
import sys
import zipfile
from contextlib import ExitStack
from io import BytesIO

import httpx
import pytest
from PIL import ExifTags, Image, ImageOps
from support.portraits import bird, encoded, portrait, scene
from support.servers import TOKEN, run_indwell
from websockets.asyncio.client import connect

from indwell.errors import Unavailable
from indwell.home import Home
from indwell.household.lookout import Lookout
from indwell.profiles import Profiles

pytestmark = pytest.mark.models

PATH = "/api/household"
BOTH = encoded(scene(("round", -0.5), ("long", 0.5)))


class Owner(httpx.Client):
    """Of a new profile."""

    def __init__(self, server):
        self.profile = Profiles(Home(server.home)).add(f"h{secrets.token_hex(4)}")
        headers = {"Authorization": f"Bearer {self.profile.token(TOKEN)}"}
        super().__init__(base_url=server.url, headers=headers, timeout=600, trust_env=False, verify=False)

    def enrol(self, name, picture=b"", **options):
        answer = self.post(f"{PATH}/members", params={"name": name, **options}, content=picture).json()
        return answer["error"]["code"] if "error" in answer else answer["pictures"]

    def names_in(self, picture):
        return [seen["name"] for seen in self.post(f"{PATH}/recognise", content=picture).raise_for_status().json()]

    def members(self):
        return self.get(PATH).raise_for_status().json()["members"]


@pytest.fixture(scope="module")
def owners(shared_server):
    with ExitStack() as stack:
        yield [stack.enter_context(Owner(shared_server)) for _ in range(2)]


@pytest.fixture
def owner(owners):
    yield owners[0]
    for each in owners:
        each.profile.update(mode="companion")
        for member in each.members():
            each.delete(f"{PATH}/members/{member['id']}").raise_for_status()


def test_a_face_is_named_and_a_stranger_is_someone(owner):
    (exif := Image.Exif())[ExifTags.Base.Orientation] = 6
    assert owner.enrol("Ada", encoded(portrait("round").rotate(90), exif=exif)) == 1
    assert owner.enrol("ada", encoded(portrait("round").crop((90, 110, 310, 330)), "WEBP")) == 2
    assert owner.names_in(BOTH) == ["Ada", None]
    assert owner.enrol("Ben", encoded(portrait("long").convert("RGBA"), "PNG")) == 1
    assert owner.patch(f"{PATH}/members/Ben", json={"name": "ADA"}).status_code == 409
    owner.patch(f"{PATH}/members/ben", json={"name": "Benny"}).raise_for_status()
    assert owner.names_in(BOTH) == ["Ada", "Benny"]


def test_a_picture_that_will_not_do_says_why(owner):
    assert owner.post(f"{PATH}/recognise", content=BOTH).json()["error"]["code"] == "nobody_enrolled"
    owner.enrol("Ada", ada := encoded(portrait("round")))
    refused = {
        "someone_else": ada,
        "several_found": BOTH,
        "nobody_found": encoded(Image.new("RGB", (1, 900))),
        "too_small": encoded(scene(("long", 0), side=72)),
        "invalid_image": ada[:900],
        "image_too_large": encoded(Image.new("1", (6000, 6000)), "PNG"),
    }
    assert [owner.enrol("Ben", picture) for picture in refused.values()] == list(refused)
    assert owner.enrol("[angry] Ben", ada) == "invalid_request"
    assert owner.patch(f"{PATH}/manners", json={"absence_s": "nan"}).status_code == 422
    assert [member["name"] for member in owner.members()] == ["Ada"]


def test_a_household_is_private_travels_in_a_backup_and_stays_forgotten(owner, owners):
    owner.enrol("Adelheid", encoded(portrait("round")))
    other, stored = owners[1], owner.profile.folder / "household.json"
    assert stored.stat().st_mode & 0o077 == 0
    assert (other.members(), other.delete(f"{PATH}/members/Adelheid").status_code) == ([], 404)
    backup, number = owner.get("/api/backup").content, json.loads(stored.read_text())["members"][0]["embeddings"][0][0]
    assert "profile/household.json" in zipfile.ZipFile(BytesIO(backup)).namelist()
    other.post("/api/restore", content=backup).raise_for_status()
    assert other.names_in(BOTH) == ["Adelheid", None]

    other.profile.update(mode="guest")
    assert (other.get(PATH).status_code, other.enrol("Ben", BOTH)) == (403, "guest_mode")

    owner.delete(f"{PATH}/members/Adelheid").raise_for_status()
    owner.post("/api/restore", content=backup).raise_for_status()
    assert owner.members() == []
    left = b"".join(path.read_bytes() for path in owner.profile.folder.glob("*.json"))
    assert b"Adelheid" not in left and str(number).encode() not in left


async def test_someone_is_enrolled_at_a_camera_and_then_seen_by_it(owner, owners, shared_server):
    address = f"{shared_server.url.replace('http', 'ws')}/api/cameras/feed?name=hall"
    camera, showing = f"{owner.profile.id}:hall", [encoded(scene(("round", 0)))]
    async with connect(
        address, additional_headers={"Authorization": owner.headers["Authorization"]}, proxy=None
    ) as feed:

        async def film():
            while True:
                await feed.send(showing[0])
                await asyncio.sleep(0.1)

        assert json.loads(await feed.recv()) == {"per_second": 0}
        filming = asyncio.create_task(film())
        assert await asyncio.to_thread(owners[1].enrol, "Ada", camera=camera) == "not_found"
        assert await asyncio.to_thread(owner.enrol, "Ada", camera=camera) == 1
        await asyncio.to_thread(owner.enrol, "Ben", encoded(portrait("long")))
        showing[0] = BOTH
        async with asyncio.timeout(120):
            while not all(member["here"] for member in await asyncio.to_thread(owner.members)):
                await asyncio.sleep(0.1)
        filming.cancel()


def test_a_pet_is_found_and_named(owner):
    assert owner.enrol("Hugin", encoded(portrait("round")), kind="pet") == "nobody_found"
    assert owner.enrol("Hugin", encoded(bird()), kind="pet") == 1
    assert owner.names_in(encoded(ImageOps.mirror(bird()))) == ["Hugin"]


def test_the_commands_use_what_they_can_and_say_what_they_could_not(owner, shared_server, tmp_path):
    def household(*arguments):
        return run_indwell(shared_server.home, "household", *arguments, "--profile", owner.profile.id, "--json")

    portrait("round").save(tmp_path / "ada.PNG")
    (tmp_path / "broken.jpg").write_text("no picture")
    added = household("add", "Ada Marie", tmp_path, tmp_path / "missing.jpg")
    assert json.loads(added.stdout)["pictures"] == 1
    assert "broken.jpg was not used. The image is damaged" in added.stderr and "missing.jpg" in added.stderr
    assert household("forget", "ada marie").returncode == 0
    assert owner.members() == []


async def test_without_the_extra_it_says_what_to_install(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "dlib", None)
    with pytest.raises(Unavailable, match="needs the vision extra"):
        await Lookout(None, tmp_path).prepare()
