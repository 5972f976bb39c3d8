"""The bodies while Indwell runs: their queue, and the calls of those that can hear."""

import asyncio
import gc
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from itertools import count

from indwell.bodies.body import Body
from indwell.bodies.roster import Entry
from indwell.bodies.service import Bodies
from indwell.bodies.words import Reader
from indwell.conversation.body_call import BodyCall
from indwell.conversation.service import Conversation
from indwell.errors import IndwellError, Unavailable
from indwell.home import Home
from indwell.languages import load_language
from indwell.models.encoders import Vectors
from indwell.models.machine import return_freed_memory
from indwell.settings import Settings
from indwell.tasks import Tasks
from indwell.work.movement import Mover

MAX_EXPECTED_NAMES = 3


class Wardrobe:
    def __init__(
        self, home: Home, settings: Settings, conversation_of: Callable[[str], Awaitable[Conversation]]
    ) -> None:
        self.bodies = Bodies(home, settings.robot_port)
        self.mover = Mover(self.bodies, home.work, home.still_owned)
        self.fault: str | None = None
        self.embed: Callable[[Sequence[str]], Vectors] | None = None
        """Once the sentence encoder is loaded."""
        self._home = home
        self._language = load_language(settings.language)
        self._conversation_of = conversation_of
        self._calls: dict[str, BodyCall] = {}
        self._tasks = Tasks()
        self.serving = False
        """False for a single command, which reaches no body and watches no camera."""
        self.bodies.watchers.append(self._follow)

    async def start(self, *, serving: bool) -> None:
        """Unless it is `serving`, no body is reached and no work is taken up. A fault here leaves the mind running."""
        self.serving = serving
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
        if self._home.work.exists() or (self.serving and self.bodies.all):
            await self.mover.queue.open(run=self.serving)

    def usable(self, body_id: str, profile: str | None) -> Body:
        """If a fault at the start keeps it away, that is the answer."""
        if not (body := self.bodies.get(body_id, profile)).connected:
            self._raise_fault()
        return body

    async def add(self, entry: Entry) -> Body:
        self._raise_fault()
        if self.serving:
            await self.mover.queue.open(run=True)
        body = await self.bodies.add(entry)
        if self.serving:
            await self.learn_words()
            if len(self.bodies.all) == 1:
                gc.freeze()  # The workflow engine has just been loaded.
        return body

    async def visit(self, kind: str, name: str, profile: str) -> Body:
        """A body that a client brings with it, for as long as that stays connected."""
        self._raise_fault()
        await self.mover.queue.open(run=True)
        taken = set(map(str.lower, self.bodies.all))
        body_id = next(each for number in count(1) if (each := f"{kind}-{number}") not in taken)
        return self.bodies.visit(Entry(id=body_id, kind=kind, name=name, profile=profile))

    async def learn_words(self) -> None:
        """It takes a few seconds, which no turn should wait for."""
        if actions := {action for body in self.bodies.all.values() for action in body.actions.values()}:
            offered = sorted(actions, key=lambda action: action.name)
            reader = await asyncio.to_thread(Reader, offered, {}, "", self._language.code)
            if self.embed:
                await asyncio.to_thread(reader.prepare, self.embed)
            return_freed_memory()

    def expected_words(self) -> list[str]:
        """For Whisper, which otherwise hears a short "stop" as "star", and a robot's name as the character's."""
        bodies = [body for body in self.bodies.all.values() if body.connected]
        names = [body.entry.name for body in bodies if body.entry.name.isalpha()][:MAX_EXPECTED_NAMES]
        return names + [self._language.stop_word] * any(body.moving for body in bodies)

    def _raise_fault(self) -> None:
        if self.fault:
            raise Unavailable(f"{self.fault} Then start Indwell again.")

    def _follow(self, body: Body) -> None:
        wanted = body.connected and self.bodies.all.get(body.id) is body
        if (call := self._calls.get(body.id)) and not (wanted and call.profile == body.entry.profile):
            body.hearer = None
            self._tasks.start(self._calls.pop(body.id).close())
        if wanted and body.id not in self._calls:
            self._calls[body.id] = BodyCall(body, partial(self._conversation_of, body.entry.profile), self.bodies.audit)
