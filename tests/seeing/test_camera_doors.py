"""Feeds, routes and commands, on the real tiny tier."""

import json

import pytest
from support.pictures import centre_of, disc, feed_socket, feeding
from support.servers import TOKEN, eventually, run_indwell
from websockets.exceptions import ConnectionClosed, InvalidStatus

from indwell.home import Home
from indwell.languages.seeing_words import load_seeing_words
from indwell.profiles import Profiles

pytestmark = pytest.mark.models
STILL = "/api/cameras/default:test/still"


def ids(server, **headers):
    return [camera["id"] for camera in server.http.get("/api/cameras", headers=headers).json()]


def test_a_question_is_answered_from_one_fresh_frame_that_is_not_kept(server):
    holding = load_seeing_words("en").phrases.holding
    with feeding(server, jpeg := disc("red")) as rates:
        server.http.post("/api/turns", json={"text": "I see."}).raise_for_status()
        assert rates == [0]
        said = server.http.post("/api/turns", json={"text": "What colour is this?"}).json()["said"]
        assert said.startswith(holding) and "red" in said.lower().removeprefix(holding.lower())
        looked = run_indwell(server.home, "camera", "look", "--json")
        assert json.loads(looked.stdout)["answer"].startswith("I see")
        eventually(lambda: [bool(rate) for rate in rates] == [False, True, False, True, False])
    eventually(lambda: "default:test" not in ids(server))
    assert not [file for file in server.home.rglob("*") if file.is_file() and jpeg[-200:] in file.read_bytes()]


@pytest.mark.parametrize(
    ("message", "reason"),
    [(b"no picture", "damaged"), (bytes(3 * 1024**2), "resolution"), ('{"fault": "Its ribbon is loose."}', "ribbon")],
    ids=["corrupt", "huge", "fault"],
)
def test_a_bad_frame_is_explained_and_the_feed_stays(server, message, reason):
    with feeding(server, message):
        assert reason in server.http.get(STILL).json()["error"]["message"]
        assert "default:test" in ids(server)


def test_a_feed_that_connects_again_replaces_itself(server):
    with feed_socket(server, "name=test") as old:
        old.recv(60)
        with feeding(server, disc("blue")):
            with pytest.raises(ConnectionClosed, match="4000"):
                old.recv(60)
            assert centre_of(server.http.get(STILL).content) == "blue"


def test_a_profile_reaches_only_its_own_cameras(server):
    token = (profiles := Profiles(Home(server.home))).add("onlooker").token(TOKEN)
    onlooker = {"Authorization": f"Bearer {token}"}
    with feeding(server, disc()) as rates, feed_socket(server, "name=test", token) as own:
        own.recv(60)
        assert ids(server, **onlooker) == ["onlooker:test"]
        assert (server.http.get(STILL, headers=onlooker).status_code, rates) == (404, [0])
        profiles.remove("onlooker")
        with pytest.raises(ConnectionClosed, match="4001"):
            own.recv(60)


@pytest.mark.parametrize("query", ["name=a%20b", "body=nobody", "screen=perhaps"])
def test_a_wrong_address_is_refused(server, query):
    with pytest.raises(InvalidStatus, match="HTTP 40"), feed_socket(server, query):
        pass
