"""The bodies while Indwell runs: their queue, and the calls of those that can hear."""

from collections.abc import Awaitable, Callable
from functools import partial

from indwell.bodies.body import Body
from indwell.bodies.roster import Entry
from indwell.bodies.service import Bodies
from indwell.conversation.body_call import BodyCall
from indwell.conversation.service import Conversation
from indwell.errors import IndwellError, Unavailable
from indwell.home import Home
from indwell.tasks import Tasks
from indwell.work.movement import Mover


class Wardrobe:
    def __init__(self, home: Home, robot_port: int, conversation_of: Callable[[str], Awaitable[Conversation]]) -> None:
        self.bodies = Bodies(home, robot_port)
        self.mover = Mover(self.bodies, home.work, home.still_owned)
        self.fault: str | None = None
        self._home = home
        self._conversation_of = conversation_of
        self._calls: dict[str, BodyCall] = {}
        self._tasks = Tasks()
        self._serving = False
        self.bodies.watchers.append(self._follow)

    async def start(self, *, serving: bool) -> None:
        """Unless it is `serving`, no body is reached and no work is taken up. A fault here leaves the mind running."""
        self._serving = serving
        try:
            self.bodies.load()
            if serving:
                if self.bodies.all:
                    await self.open_work()
                await self.bodies.connect()
        except IndwellError as error:
            self.fault = f"No body can be used. {error}"

    async def aclose(self) -> None:
        await self.mover.close()
        await self.bodies.close()
        await self._tasks.close()
        for call in self._calls.values():
            await call.close()

    async def open_work(self) -> None:
        if self._home.work.exists() or (self._serving and self.bodies.all):
            await self.mover.queue.open(run=self._serving)

    async def add(self, entry: Entry) -> Body:
        if self.fault:
            raise Unavailable(f"{self.fault} Then start Indwell again.")
        if self._serving:
            await self.mover.queue.open(run=True)
        return await self.bodies.add(entry)

    def _follow(self, body: Body) -> None:
        wanted = body.connected and self.bodies.all.get(body.id) is body
        if (call := self._calls.get(body.id)) and not (wanted and call.profile == body.entry.profile):
            body.hearer = None
            self._tasks.start(self._calls.pop(body.id).close())
        if wanted and body.id not in self._calls:
            self._calls[body.id] = BodyCall(body, partial(self._conversation_of, body.entry.profile), self.bodies.audit)
