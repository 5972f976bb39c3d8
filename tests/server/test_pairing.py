"""Bodies' tokens and the listener on the network, which is kept to loopback unless it has a network of its own."""

import asyncio
import json
import logging
import re
import socket
import sys

import httpx
import pytest
from support.bodies import AUTOMATIC, PERSON, Puppet, ended, mover_in, until
from support.doors import dial, doors_of, knock
from support.servers import TOKEN, in_own_network, run_indwell
from websockets.exceptions import ConnectionClosedError

from indwell.bodies.actions import Step
from indwell.bodies.presence import Presence
from indwell.bodies.roster import Entry
from indwell.bodies.service import KINDS
from indwell.server import body_door, lan_door
from indwell.server.body_door import MAX_REFUSED, REFUSAL_SHOWN_S, SOCKETS, Refusals

VISITOR = Entry(id="app", kind="puppet", name="Reachy", profile="default")


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch):
    monkeypatch.setattr(body_door, "EVERY_INTERFACE", "127.0.0.1")
    monkeypatch.setattr(lan_door, "RETRY_S", 0.02)
    monkeypatch.setitem(KINDS, "puppet", Puppet)


@pytest.fixture
async def doors(tmp_path, caplog):
    async with doors_of(tmp_path) as doors:
        yield doors
    assert not [record for record in caplog.get_records("call") if record.levelno >= logging.WARNING]


def routes_of(router):
    """Every path, whether or not it is in the schema, with its methods. A socket has none."""
    for route in router.routes:
        if included := getattr(route, "original_router", None):
            yield from routes_of(included)
        else:
            yield re.sub(r"\{.*?\}", "den", route.path), getattr(route, "methods", None)


async def test_a_token_opens_two_sockets_and_nothing_else(doors):
    token = (await doors.pair(lan=True))["token"]
    routes, bearer = list(routes_of(doors.app.router)), {"Authorization": f"Bearer {token}"}
    assert {"/", "/api/stop", "/api/face", "/api/signin-links", "/openapi.json"} < {path for path, _ in routes}
    given = {"headers": bearer, "params": {"token": token, "key": token, "ticket": token}, "json": {"token": token}}
    for port, public in [(doors.port, {"/healthz", "/signin"}), (doors.door.lan_port, set())]:
        async with httpx.AsyncClient(base_url=f"http://127.0.0.1:{port}", trust_env=False, verify=False) as http:
            asked = [(method, path) for path, methods in routes for method in methods or ["GET"]]
            opened = {each[1] for each in asked if (await http.request(*each, **given, timeout=60)).status_code != 401}
            assert (opened, dict(http.cookies)) == (public, {})
        sockets = {path for path, methods in routes if not methods}
        assert {path for path in sockets if await knock(port, token, path, **bearer) == 101} == set(SOCKETS)


async def test_the_network_takes_only_tokens_that_were_paired_for_it(doors):
    near, far = (await doors.pair("near", "reachy-app"))["token"], (await doors.pair("far", lan=True))["token"]
    ainekio = (await doors.http.post("/api/bodies", json={"kind": "ainekio", "id": "rex"})).json()["token"]
    personal = doors.companion.profiles.get("default").token(TOKEN)
    cookie = (await doors.http.post("/signin", json={"token": TOKEN})).headers["Set-Cookie"].split(";")[0]
    for port, statuses in [(doors.port, [101, 101, 101, 101, 401, 101]), (doors.door.lan_port, [101, *[401] * 5])]:
        by_token = [await knock(port, token) for token in (far, near, TOKEN, personal, ainekio)]
        assert [*by_token, await knock(port, Cookie=cookie)] == statuses
    # The stock app sends its Hugging Face token beside ours. Nor does a wider token widen a body's.
    for bearer in ("hf_of_the_owner", TOKEN):
        async with dial(doors.port, near, Authorization=f"Bearer {bearer}") as client:
            assert json.loads(await client.recv()) == {"profile": "default", "body": "near"}


@pytest.mark.parametrize(
    ("method", "path", "fields"),
    [("POST", "/token", None), ("DELETE", "/token", None), ("DELETE", "", None), ("PATCH", "", {"profile": "anna"})],
)
async def test_its_sockets_end_with_what_the_token_stood_for(doors, method, path, fields):
    doors.companion.profiles.add("anna")
    token, other = (await doors.pair(lan=True))["token"], (await doors.pair("hall", lan=True))["token"]
    lan = doors.door.lan_port
    async with dial(doors.port, token) as talk, dial(lan, token, SOCKETS[1]) as feed, dial(lan, other) as bystander:
        await doors.http.patch("/api/bodies/den", json={"name": "Study"})
        for client in (talk, feed):
            await client.send("still here")
            assert [await client.recv(), await client.recv()][1] == "still here"
        (await doors.http.request(method, f"/api/bodies/den{path}", json=fields)).raise_for_status()
        for client in (talk, feed):
            with pytest.raises(ConnectionClosedError, match="1008"):
                await asyncio.wait_for(client.recv(), 60)
        await until(lambda: [each.body for each in doors.inside] == ["hall"])
        await (await bystander.ping())
    assert await knock(lan, token) == (101 if fields else 401)


async def test_the_settings_to_paste_connect_and_only_a_digest_is_kept(doors, tmp_path):
    paired = await doors.pair("reachy", "reachy-app")
    settings = dict(line.split("=", 1) for line in paired["setups"][0]["text"].splitlines())
    assert settings == {
        "HF_REALTIME_CONNECTION_MODE": "local",
        "HF_REALTIME_WS_URL": f"ws://127.0.0.1:{doors.port}/v1/realtime?token={paired['token']}",
        "REALTIME_TRANSCRIPTION_LANGUAGE": "en",
    }
    assert await knock(doors.port, paired["token"]) == 101
    assert await knock(doors.port, Authorization="Bearer hf_of_the_owner") == 401
    shown = (await doors.http.get("/api/bodies")).text + (await doors.http.get("/api/pairing")).text
    kept = shown.encode() + b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert paired["token"].encode() not in kept and b"hf_of" not in kept


def test_the_commands_print_the_settings_for_the_port_that_the_server_will_have(tmp_path):
    (tmp_path / "config.toml").write_text("port = 4321")
    assert "body connect mini" in run_indwell(tmp_path, "body", "add", "reachy", "mini", "--url", "127.0.0.1:9").stdout
    printed = run_indwell(tmp_path, "body", "connect", "mini").stdout
    assert re.fullmatch(r"INDWELL_TOKEN=\w{32} indwell relay ws://127\.0\.0\.1:4321 .*\n", printed)
    assert json.loads((tmp_path / "bodies.json").read_text())["bodies"]["mini"]["options"]["url"].endswith(":9")


async def test_the_owner_sees_who_was_turned_away(doors):
    near, far = (await doors.pair("near"))["token"], (await doors.pair("far", lan=True))["token"]

    async def after(*knocking, **how):
        await knock(doors.door.lan_port, *knocking, **how)
        refused = (await doors.http.get("/api/pairing")).json()["refused"]
        return [(each["address"], each["reason"], each["count"]) for each in refused]

    assert await after(Authorization="Bearer DUMMY") == [("127.0.0.1", "no_token", 1)]
    assert await after(near) == [("127.0.0.1", "not_for_network", 1)]
    assert await after(far, "/realtime") == [("127.0.0.1", "wrong_path", 1)]
    assert [await after("old"), await after("old")][1] == [("127.0.0.1", "wrong_token", 2)]
    assert await after(far) == []


def test_refusals_are_few_and_fade():
    refusals = Refusals()
    for number in range(100):
        refusals.note(f"host {number}", "no_token", number)
    assert len(refusals.recent(100)) == MAX_REFUSED
    assert [each.address for each in refusals.recent(98 + REFUSAL_SHOWN_S)] == ["host 99"]


async def test_idle_strangers_neither_pile_up_nor_keep_a_robot_out(doors, monkeypatch):
    monkeypatch.setattr(lan_door, "MAX_STRANGERS", 4)
    monkeypatch.setattr(lan_door, "HANDSHAKE_S", 600)
    token, port = (await doors.pair(lan=True))["token"], doors.door.lan_port
    async with dial(port, token) as robot:
        idle = [await asyncio.open_connection("127.0.0.1", port) for _ in range(10)]
        await until(lambda: sum(reader.at_eof() for reader, _ in idle) == 6)
        assert await knock(port, token) == 101
        idle[-1][1].write(b"\x16\x03\x01 not HTTP\r\n\r\n")
        assert b" 400 " in await idle[-1][0].read()
        monkeypatch.setattr(lan_door, "HANDSHAKE_S", 0.01)
        idle.append(await asyncio.open_connection("127.0.0.1", port))
        await until(idle[-1][0].at_eof)
        await (await robot.ping())
    for _, writer in idle:
        writer.close()


async def test_a_busy_port_refuses_a_pairing_and_is_later_a_fault_that_heals(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as squatter:
        async with doors_of(tmp_path, squatter.getsockname()[1]) as doors:
            token = (await doors.pair())["token"]
            refusal = await doors.http.post("/api/bodies/den/token", json={"lan": True})
            assert refusal.status_code == 503 and "set lan_port in config.toml" in refusal.text
            assert await knock(doors.port, token) == 101
            doors.door.lan_port = 0
            token = (await doors.pair(lan=True))["token"]
        async with doors_of(tmp_path, port := squatter.getsockname()[1]) as doors:
            await until(lambda: doors.companion.door_faults)
            assert f"Port {port} is already in use" in (await doors.http.get("/api/pairing")).json()["fault"]
            squatter.close()
            await until(lambda: not doors.companion.door_faults)
            assert await knock(port, token) == 101


@pytest.mark.skipif(sys.platform != "linux", reason="The LAN is tried only inside a network namespace.")
def test_the_network_reaches_a_body_port_only_while_one_is_paired_for_it(tmp_path):
    assert in_own_network("pairing", tmp_path) == {
        "added": None,
        "paired here": None,
        "paired for the network": 101,
        "the main port": None,
        "address": "10.9.8.1:8766",
        "restarted": 101,
        "revoked": None,
    }


async def test_a_roster_from_before_pairing_opens(tmp_path):
    entry = {"id": "den", "kind": "satellite", "name": "Den", "profile": "default", "token_digest": "0" * 64}
    (tmp_path / "bodies.json").write_text(json.dumps({"version": 1, "bodies": {"den": entry}}))
    async with doors_of(tmp_path) as doors:
        assert (await doors.http.get("/api/bodies/den")).json()["lan"] is False
        assert not (await doors.http.get("/api/pairing")).json()["listening"]


async def test_a_visitor_acts_but_is_never_stored(doors):
    bodies = doors.companion.wardrobe.bodies
    visitor = bodies.visit(VISITOR)
    await doors.pair()
    assert [each["visiting"] for each in (await doors.http.get("/api/bodies")).json()] == [True, False]
    (await doors.http.post("/api/bodies/app/actions", json={"name": "sit"})).raise_for_status()
    await until(lambda: visitor.wire == ["sit"])
    for method, path in [("PATCH", ""), ("DELETE", ""), ("POST", "/token"), ("DELETE", "/token")]:
        refusal = await doors.http.request(method, f"/api/bodies/app{path}", json={})
        assert refusal.status_code == 409 and "only while it is connected" in refusal.text
    assert (await doors.http.post("/api/bodies", json={"kind": "satellite", "id": "APP"})).status_code == 409
    bodies.leave(visitor)
    returned = bodies.visit(VISITOR)
    bodies.leave(visitor)
    assert bodies.all["app"] is returned and list(bodies.roster.stored.bodies) == ["den"]


@pytest.mark.parametrize("away", [False, True])
async def test_a_stop_holds_for_a_visitor_until_a_person_asks(tmp_path, away):
    async with mover_in(tmp_path, virtual_clock=True) as mover:
        bodies = mover.bodies
        bodies.leave(bodies.visit(VISITOR))
        visitor = bodies.visit(VISITOR)
        assert not visitor.held
        if away:
            bodies.leave(visitor)
        bodies.stop({})
        bodies.leave(visitor)
        assert bodies.visit(VISITOR.model_copy(update={"id": "app-2"})).held
    async with mover_in(tmp_path, virtual_clock=True) as mover:
        visitor = mover.bodies.visit(VISITOR)
        assert await ended(await mover.ask(visitor, [Step("sit")], AUTOMATIC)) == [("cancelled", "held")]
        assert await ended(await mover.ask(visitor, [Step("sit")], PERSON)) == [("completed", "")]
        mover.bodies.leave(visitor)
        visitor = mover.bodies.visit(VISITOR)
        assert not visitor.held
        mover.bodies.permits.withdraw(visitor.id)  # As when an outcome cannot be saved.
        assert visitor.held


@pytest.mark.parametrize(
    ("times", "stage"),
    [
        ({}, "no_audio"),
        ({"since": 99.5, "audio_at": 100}, "no_audio"),
        ({"audio_at": 100}, "only_zeros"),
        ({"audio_at": 100, "sound_at": 90}, "audio"),
        ({"audio_at": 100, "sound_at": 100, "heard_at": 5}, "understood"),
        ({"audio_at": 100, "sound_at": 10, "heard_at": 5}, "only_zeros"),
        ({"audio_at": 10, "sound_at": 10, "heard_at": 5}, "no_audio"),
    ],
)
def test_how_far_the_audio_gets(times, stage):
    assert Presence("here", **{"since": 0} | times).stage(100) == stage
