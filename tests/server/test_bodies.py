"""A robot worn by the real server: real hearing, voice and tiny model, and the emulator over a socket."""

import asyncio
import json

import numpy as np
import pytest
from support.bodies import emulated, received, seen, until
from support.realtime import realtime
from support.recordings import recording
from support.servers import eventually, run_indwell, serve

from indwell.audio import Sound, from_pcm

pytestmark = pytest.mark.models


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    with serve(tmp_path_factory.mktemp("home")) as running:
        yield running


@pytest.fixture
async def wearing(host):
    """Gives the server's client and the robot."""
    host.http.delete("/api/conversation")
    added = host.http.post("/api/bodies", json={"kind": "ainekio", "id": "rex", "name": "Rex"}).json()

    async def api(method, path, **request):
        return await asyncio.to_thread(host.http.request, method, f"/api/{path}", **request)

    async with emulated(added["url"], "rex", added["token"], pace=6) as robot:
        yield api, robot
    host.http.delete("/api/bodies/rex").raise_for_status()


async def ending(api, action_id):
    async with asyncio.timeout(60):
        while (record := (await api("GET", f"actions/{action_id}")).json())["state"] in ("queued", "running"):
            await asyncio.sleep(0.02)
    return record


async def speak_to(robot, text):
    await until(lambda: not robot.deaf)
    await robot.hear(recording(0.2, text, 0.5, rate=16_000).samples)


async def test_spoken_to_it_answers_then_walks_then_reports(wearing):
    api, robot = wearing
    await speak_to(robot, "Could you please walk forward three steps?")
    await until(lambda: len(seen(robot, "speech_ended")) == 2, 90)
    order = [record for record in robot.records if record["what"].startswith(("speech", "motion"))]
    assert [each["what"].split("_")[0] for each in order] == ["speech"] * 2 + ["motion"] * 2 + ["speech"] * 2
    assert (order[2]["message"]["dir"], order[2]["message"]["steps"]) == ("fwd", 3)
    assert order[2]["at"] - order[1]["at"] >= 0.8 and order[1]["how"] == "done"
    assert Sound(from_pcm(robot.played[0]), 16_000).seconds > 1 and np.abs(from_pcm(robot.played[0])).max() > 0.1
    said = [message["text"] for message in (await api("GET", "conversation")).json()["messages"]]
    assert said[1:] == ["Okay, I'll walk three steps forward.", "Done."]


async def test_a_spoken_stop_ends_a_walk(wearing):
    api, robot = wearing
    await api(
        "POST", "bodies/rex/actions", json={"id": "long", "name": "turn", "args": {"direction": "left", "steps": 10}}
    )
    await until(lambda: robot.moving)
    await speak_to(robot, "Stop!")
    assert (await ending(api, "long"))["state"] == "cancelled" and seen(robot, "motion_ended")[0]["how"] == "stop"


async def test_ordinary_talk_is_answered_on_its_speaker_with_a_face(wearing):
    api, robot = wearing
    await speak_to(robot, "What a wonderful and lovely day it is.")
    await until(lambda: seen(robot, "speech_ended"), 90)
    assert "wonderful" in (await api("GET", "conversation")).json()["messages"][0]["text"]
    assert seen(robot, "speech_ended")[0]["how"] == "done" and received(robot, "intent")[0]["name"] == "face"
    assert not seen(robot, "motion_started") and not received(robot, "stop")
    delivery = (await api("POST", "bodies/rex/say", json={"text": "Good evening."})).json()
    assert delivery["completed"] and delivery["played_s"] == delivery["synthesised_s"] > 0.3


async def test_typed_turns_act_propose_and_leave_no_words_in_the_records(wearing, host):
    api, robot = wearing

    async def turn(text):
        return (await api("POST", "turns", json={"text": text})).json()

    for text in ("Don't sit down.", "Why do dogs sit?", "Set servo 3 to 90 degrees."):
        assert [(answer := await turn(text))["actions"], answer["proposal"]] == [[], None]
    assert (await turn("You look tired, take a load off."))["proposal"]["name"] in ("sit", "rest")
    assert not seen(robot, "motion_started")
    [action] = (await turn("Yes please."))["actions"]
    assert (await ending(api, action["id"]))["state"] == "completed"
    steps = (await turn("Dreh dich nach links und dann setz dich."))["actions"]
    assert [each["name"] for each in steps] == ["turn", "sit"]
    assert (await ending(api, steps[1]["id"]))["state"] == "completed"
    stored = b"".join(path.read_bytes() for path in [*host.home.glob("work.db*"), *host.home.glob("logs/*")])
    assert action["id"].encode() in stored and b"Dreh" not in stored and b"load off" not in stored


async def test_the_actions_api(wearing):
    api, robot = wearing
    [body] = (await api("GET", "bodies")).json()
    assert body["connected"] and "wave" in body["actions"] and "token" not in body
    for asked, status in [
        ({"id": "w", "name": "wave"}, 202),
        ({"id": "w", "name": "wave", "args": {}}, 202),
        ({"id": "w", "name": "sit"}, 409),
        ({"id": "x", "name": "servo", "args": {"id": 0, "deg": 1}}, 400),
        ({"id": "x", "name": "plan", "args": {"frames": [[100, [18001] * 8]]}}, 400),
        ({"id": "x", "name": "plan", "args": {"frames": [[5000, [9000] * 8]] * 3}}, 400),
        ({"id": "../x", "name": "wave"}, 422),
    ]:
        assert (await api("POST", "bodies/rex/actions", json=asked)).status_code == status, asked
    assert (await ending(api, "w"))["state"] == "completed" and len(seen(robot, "motion_started")) == 1
    assert (await api("GET", "actions/x")).status_code == 404
    events = [line["event"] for line in (await api("GET", "audit")).json() if line.get("id") == "w"]
    assert events == ["completed", "sent", "asked"]


async def test_another_profile_can_only_stop_it(wearing, host):
    api, robot = wearing
    await api("POST", "bodies/rex/actions", json={"id": "mine", "name": "dance"})
    await asyncio.to_thread(run_indwell, host.home, "profile", "add", "kim")
    token = (await asyncio.to_thread(run_indwell, host.home, "token", "--profile", "kim")).stdout.strip()
    theirs = {"headers": {"Authorization": f"Bearer {token}"}}
    for path in ("bodies", "work", "audit"):
        assert (await api("GET", path, **theirs)).json() == []
    for path, status in [
        ("bodies/rex/actions", 404),
        ("work/mine/cancel", 404),
        ("bodies/rex/calibration", 403),
        ("bodies/rex/token", 403),
        ("bodies", 403),
    ]:
        assert (await api("POST", path, json={"name": "wave"}, **theirs)).status_code == status
    assert (await api("POST", "stop", **theirs)).json() == {"stopped": ["rex"]}
    await until(lambda: received(robot, "stop"))


def test_stop_ends_speech_too(scripted, llm):
    llm.reply, llm.stall_after_words = "One two three. Four five six seven.", 5
    with realtime(scripted) as client:
        client.write("Count.")
        client.sdk.response.create()
        client.until("response.output_audio.delta")
        scripted.http.post("/api/stop").raise_for_status()
        assert client.until("response.done").response.status == "cancelled"


def test_another_servers_tool_call_is_only_a_proposal(scripted, llm):
    scripted.http.post("/api/bodies", json={"kind": "ainekio", "id": "toy", "virtual": True}).raise_for_status()
    try:
        eventually(lambda: scripted.http.get("/api/bodies/toy").json()["connected"])
        llm.tool_call = ("walk", {"direction": "forward", "steps": 9})
        answer = scripted.http.post("/api/turns", json={"text": "I'd like you over here with me."}).json()
        assert (answer["actions"], answer["proposal"]["args"]) == ([], {"direction": "forward", "steps": 1})
        offered = {tool["function"]["name"] for tool in llm.requests[0]["tools"]}
        assert "wave" in offered and "plan" not in offered
        assert not scripted.http.post("/api/false-motion-test").json()["passed"]
    finally:
        scripted.http.delete("/api/bodies/toy")


def test_the_commands_with_and_without_a_server(tmp_path):
    def indwell(*arguments, fails=False):
        finished = run_indwell(tmp_path, *arguments)
        assert bool(finished.returncode) == fails and "Traceback" not in finished.stderr, finished.stderr
        return finished.stdout + finished.stderr

    indwell("body", "add", "ainekio", "toy", "--virtual", "servos=12")
    assert "exists" in indwell("body", "add", "ainekio", "Toy", fails=True)
    assert "not valid" in indwell("body", "add", "ainekio", "odd", "volume=NaN", "--name", "\udcff", fails=True)
    assert "no id" in indwell("work", "show", ".", fails=True)
    assert "Only a running Indwell" in indwell("body", "do", "toy", "wave", fails=True)
    assert json.loads(indwell("work", "list", "--json")) == []
    with serve(tmp_path) as server:
        eventually(lambda: server.http.get("/api/bodies/toy").json()["connected"])
        assert "completed" in indwell("body", "do", "toy", "walk", "direction=backward", "--id", "first")
        assert "name=value" in indwell("body", "do", "toy", "walk", "3", fails=True)
        server.http.post("/api/bodies/toy/actions", json={"id": "cut", "name": "walk", "args": {"steps": 10}})
        eventually(lambda: "acknowledged" in server.http.get("/api/actions/cut").json()["stages"])
        server.process.kill()
    assert [each["state"] for each in json.loads(indwell("work", "list", "--json"))] == ["unknown", "completed"]
    assert "failed" in indwell("work", "resolve", "cut", "Failed")
    assert "acknowledged" in indwell("work", "show", "first")
    assert "no body is connected" in indwell("body", "stop")
