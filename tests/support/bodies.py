"""Bodies for tests: a scripted one, and the real gateway in this process."""

import asyncio
import json
import resource
from contextlib import asynccontextmanager, contextmanager

from websockets.asyncio.client import connect

from indwell.bodies.ainekio.emulator import Emulator
from indwell.bodies.ainekio.repertoire import Declared, actions_of
from indwell.bodies.body import Body
from indwell.bodies.roster import Entry
from indwell.bodies.service import KINDS, Bodies
from indwell.home import Home
from indwell.outcomes import Outcome
from indwell.work.movement import Asker, Mover

PERSON = Asker("default", "api")
AUTOMATIC = Asker("default", "agent", person=False)


class Puppet(Body):
    """Does what an Ainekio does, in `takes_s`, and notes all that reaches it."""

    def __init__(self, entry, changed):
        super().__init__(entry, changed)
        self.actions = actions_of(Declared(features=["walk_controls_v2"], camera_ready=True))
        self.connected = True
        self.takes_s = 0.01
        self.outcomes = []
        """Used up first, in place of completing."""
        self.wire, self.times, self.commands, self.faces = [], [], [], []
        self._stopped = asyncio.Event()

    def plug(self, connected):
        self.connected = connected
        self.changed()

    async def perform(self, command):
        self._note(command.step.name)
        self.commands.append(command)
        self._stopped = asyncio.Event()
        command.note("sent", f"puppet/{len(self.wire)}")
        outcome = self.outcomes.pop(0) if self.outcomes else Outcome("completed")
        if outcome.state == "rejected":
            return outcome
        command.note("acknowledged", f"puppet/{len(self.wire)}")
        waits = [asyncio.create_task(event.wait()) for event in (self._stopped, command.released)]
        await asyncio.wait(waits, timeout=self.takes_s, return_when=asyncio.FIRST_COMPLETED)
        for wait in waits:
            wait.cancel()
        return Outcome("cancelled", "stopped") if self._stopped.is_set() else outcome

    def stop(self):
        self._note("stop")
        self._stopped.set()

    def express(self, emotion):
        self.faces.append(emotion)

    def _note(self, what):
        self.wire.append(what)
        self.times.append(asyncio.get_running_loop().time())


class StoreInMemory:
    """Stands in for DBOS on a virtual clock, which its threads cannot follow."""

    def __init__(self, queue):
        self._queue, self._records, self._tasks = queue, {}, set()
        queue._store, queue._running, queue.clock = self, True, asyncio.get_running_loop().time

    async def start(self, item, *, claimed):
        async def work():
            outcome = (not claimed and await self._queue.claim(item)) or await self._queue.perform(item)
            self._queue.finish(item, outcome, saved=True)

        self._records[item.id] = self._queue._live[item.id]
        self._tasks.add(asyncio.create_task(work()))

    async def named(self, ids):
        return [self._records[each] for each in ids if each in self._records]

    async def latest(self, count, wanted):
        return [each for each in self._records.values() if wanted(each.item.resource, each.item.owner)][::-1][:count]

    async def settle(self, item, outcome):
        pass

    async def close(self):
        pass


@asynccontextmanager
async def mover_in(folder, *puppets, virtual_clock=False, run=True, kinds=None):
    home = Home(folder)
    with home.owned():
        bodies = Bodies(home, 0, KINDS | {"puppet": Puppet} | (kinds or {}))
        mover = Mover(bodies, home.work, home.still_owned)
        bodies.load()
        if virtual_clock:
            StoreInMemory(mover.queue)
        await mover.queue.open(run=run)
        await bodies.connect()
        for name in puppets:
            await bodies.add(Entry(id=name.lower(), kind="puppet", name=name, profile="default"))
        try:
            yield mover
        finally:
            await mover.close()
            await bodies.close()


async def ended(records):
    async with asyncio.timeout(600):
        for record in records:
            await record.ended.wait()
    return [(record.state, record.outcome.reason) for record in records]


async def until(condition, timeout_s=20):
    async with asyncio.timeout(timeout_s):
        while not (result := condition()):
            await asyncio.sleep(0.005)
    return result


@asynccontextmanager
async def emulated(url, robot_id, token, **options):
    robot = Emulator(url, robot_id, token, **{"pace": 50, "reconnect_s": 0.02} | options)
    running = asyncio.create_task(robot.run())
    try:
        await asyncio.wait_for(robot.connected.wait(), 20)
        yield robot
    finally:
        running.cancel()
        await asyncio.gather(running, return_exceptions=True)


async def added(mover, robot_id="rex"):
    body = await mover.bodies.add(Entry(id=robot_id, kind="ainekio", name=robot_id, profile="default"))
    return body, mover.bodies.issue_token(body)


@asynccontextmanager
async def bare(mover, token, path="/robot", **hello):
    async with connect(mover.bodies.gateway.urls[0].replace("/robot", path), proxy=None) as socket:
        if path == "/robot":
            await socket.send(json.dumps({"t": "hello", "ver": 1, "fw": "1", "id": "rex", "auth": token} | hello))
        yield socket


@contextmanager
def full_disk():
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def seen(robot, what):
    return [record for record in robot.records if record["what"] == what]


def received(robot, kind):
    return [record["message"] for record in seen(robot, "received") if record["message"]["t"] == kind]
