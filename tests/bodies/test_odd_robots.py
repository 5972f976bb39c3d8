"""Robots written from the protocol alone, and a gateway whose surroundings fail."""

import asyncio
import json
from contextlib import asynccontextmanager

import pytest
from support.bodies import PERSON, added, bare, ended, full_disk, mover_in, until

from indwell import network
from indwell.bodies.actions import Step
from indwell.bodies.ainekio import gateway, ledger
from indwell.bodies.roster import Entry, Network, Roster
from indwell.errors import Unavailable

WALKER = {
    "features": ["command_deadline_v1", "body_capabilities_v1", "body_commands_v1", "walk_controls_v2"]
    + [f"feature_{number}" for number in range(23)],
    "clock_ms": 0,
    "model": "v2-12servo",
    "capabilities": {"motion": True, "speaker": True, "microphone": True, "camera": True, "commands": ["walk"]},
}


@pytest.fixture
async def mover(tmp_path):
    async with mover_in(tmp_path, virtual_clock=True) as mover:
        yield mover


class Robot:
    """It answers pings, and otherwise says only what it is told to: not even a status."""

    def __init__(self, socket):
        self.socket = socket

    async def send(self, **message):
        await self.socket.send(json.dumps(message))

    async def command(self):
        async with asyncio.timeout(8):
            while (message := json.loads(await self.socket.recv()))["t"] in ("ping", "pong"):
                await self.send(t="pong")
        return message


@asynccontextmanager
async def plain(mover, **hello):
    body, token = await added(mover)
    async with bare(mover, token, **hello) as socket:
        await socket.recv()
        yield body, Robot(socket)


@pytest.mark.parametrize("hello", [WALKER, {"features": ["walk_controls_v2"]}])
async def test_a_walk_without_end_is_stopped_when_it_is_given_up(mover, monkeypatch, hello):
    monkeypatch.setattr(ledger, "ACK_S", 0)
    async with plain(mover, **hello) as (body, robot):
        records = await mover.ask(body, [Step("keep_walking")], PERSON)
        assert [(await robot.command())["t"] for _ in range(2)] == ["intent", "stop"]
        assert await ended(records) == [("unknown", "no_reply")]


async def test_a_cutoff_from_before_the_last_sleep_explains_no_lost_link(mover):
    async with plain(mover) as (body, robot):
        await robot.send(t="event", name="battery_cutoff")
        await until(lambda: body.report()["events"])
        records = await mover.ask(body, [Step("walk")], PERSON)
        await robot.command()
    assert await ended(records) == [("unknown", "link_lost")]


async def test_a_move_that_is_cancelled_ahead_of_its_acknowledgement_had_begun(mover):
    async with plain(mover) as (body, robot):
        [record] = await mover.ask(body, [Step("walk")], PERSON)
        await robot.send(t="cancelled", seq=(await robot.command())["seq"], code="overflow")
        assert await ended([record]) == [("failed", "fault")] and "acknowledged" in record.outcome.stages


@pytest.mark.parametrize("command", [{"t": "snap"}, {"t": "intent", "name": "face", "expr": "happy"}])
def test_a_face_or_photo_whose_end_is_lost_does_not_keep_the_body_for_minutes(command):
    commands = ledger.Ledger()
    commands.reply({"t": "ack", "seq": commands.number(command, 0)}, 0)
    assert commands.overdue(30)


@pytest.fixture
def hosts(monkeypatch):
    """Those that were asked for. Each is given loopback, and one listed in `busy` is refused."""

    class Hosts(list):
        busy = ()

    def listen(host, port, option):
        if host in asked.busy:
            raise Unavailable("The port is in use.")
        asked.append(host)
        return network.listen("127.0.0.1", port, option)

    asked = Hosts()
    monkeypatch.setattr(gateway, "listen", listen)
    return asked


async def test_a_lan_that_cannot_be_joined_leaves_the_gateway_as_it_was(mover, hosts):
    await added(mover)
    hosts.busy = ["0.0.0.0"]
    with pytest.raises(Unavailable):
        await mover.bodies.set_network(Network(lan=True))
    assert mover.bodies.gateway.listening and not mover.bodies.roster.stored.network.lan


async def test_a_choice_of_the_lan_that_cannot_be_saved_opens_nothing(mover, hosts):
    await added(mover)
    with full_disk(), pytest.raises(Unavailable):
        await mover.bodies.set_network(Network(lan=True))
    assert hosts == ["127.0.0.1"]


async def test_a_robot_can_be_removed_while_the_port_is_busy(mover, hosts):
    (body, _), _ = await added(mover), await added(mover, "bo")
    await mover.bodies.gateway.close()
    hosts.busy = ["127.0.0.1"]
    await mover.bodies.remove(body, {})
    assert list(mover.bodies.all) == ["bo"]


async def test_a_body_that_could_not_be_added_is_not_stored(mover, tmp_path):
    (tmp_path / "permits").touch()
    with pytest.raises(Unavailable):
        await mover.bodies.add(Entry(id="rex", kind="puppet", name="Rex", profile="default"))
    assert not mover.bodies.roster.stored.bodies


@pytest.mark.parametrize("text", ['{"version": 2}', '{"version": 1, "bodies": {', None])
def test_a_roster_that_cannot_be_read_is_explained_and_never_overwritten(tmp_path, text):
    roster = Roster(path := tmp_path / "bodies.json")
    path.write_text(text) if text else path.mkdir()
    for use in (roster.load, lambda: roster.update(network=Network())):
        with pytest.raises(Unavailable, match=r"bodies\.json"):
            use()
    assert not text or path.read_text() == text
