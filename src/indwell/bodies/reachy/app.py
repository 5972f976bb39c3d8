"""The stock conversation app as a body: its motion tools are the wire."""

import asyncio
import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Protocol

from indwell.bodies.actions import Action, Step
from indwell.bodies.body import Body, Command
from indwell.bodies.reachy import app_tools, repertoire
from indwell.bodies.reachy.app_tools import Schemas, use_for
from indwell.bodies.roster import Entry
from indwell.outcomes import Outcome
from indwell.packs.appearance import expression_like
from indwell.tasks import Signal

RESULT_S = 35
"""The app holds a result back until the response has ended, and drops it after 30 s."""
STILL_S = 5
EXPRESS_EVERY_S = 20
"""Its emotions are whole performances."""
_ACTIONS = repertoire.ACTIONS | {"photo": Action("photo", "none", spoken=False)}


class Client(Protocol):
    def use(self, tool: str, arguments: dict[str, Any], on_output: Callable[[str], None]) -> str:
        """Sends the call now, and returns its id."""

    @property
    def withdrawn(self) -> bool:
        """Whether it has cancelled the response that the command came from."""

    @property
    def conversing(self) -> bool: ...


@dataclass
class _Link:
    client: Client
    schemas: Schemas
    expressed_at: float = float("-inf")
    expresses: bool = True
    """Until an emotion fails, as they all do while the app's library of them is not downloaded."""


@dataclass
class _Sent:
    link: _Link
    output: str | None = None
    stopped: bool = False
    still: bytes | None = field(default=None, repr=False)


class ReachyApp(Body):
    class Options(Body.Options):
        expressions: bool = True

    takes_callers = True

    def __init__(self, entry: Entry, changed: Callable[[], None]) -> None:
        super().__init__(entry, changed)
        self.actions = _offered({tool: {} for tool in [*app_tools.MOTION, "camera"]})
        self._link: _Link | None = None
        self._sent: _Sent | None = None
        self._news = Signal()
        self._fault = ""
        self._tracking = False
        """The app goes on with it through a reconnect."""

    def link(self, client: Client, schemas: Schemas) -> None:
        if self._link and self._link.client is client:
            self._link.schemas = schemas
        else:
            self._link, self._fault = _Link(client, schemas), ""
        self.actions, self.connected = _offered(schemas), True
        self._news.announce()
        self.changed()

    def unlink(self, client: Client) -> None:
        if self._link and self._link.client is client:
            self._link, self.connected = None, False
            self._news.announce()
            self.changed()

    def take_still(self, jpeg: bytes) -> None:
        if self._sent:
            self._sent.still = jpeg
            self._news.announce()

    async def perform(self, command: Command) -> Outcome:
        assert self._link
        step, link = command.step, self._link
        if not (use := use_for(step, link.schemas)):
            return Outcome("rejected", "not_offered")
        if link.client.withdrawn:
            return Outcome("cancelled", "stopped")
        sent = self._sent = _Sent(link)
        self._tracking = self._tracking or step.name == "follow_face"

        def take(output: str) -> None:
            sent.output = output
            self._news.announce()

        began_at = asyncio.get_running_loop().time()
        reference = link.client.use(use.tool, use.arguments, take)
        command.note("sent", reference)
        command.note("deferred", reference)
        try:
            await self._wait(sent, lambda: sent.output is not None, RESULT_S)
            if sent.output is not None and not (fault := _fault_in(sent.output)):
                command.note("acknowledged", reference)
                left_s = began_at + use.seconds - asyncio.get_running_loop().time()
                await self._wait(sent, lambda: bool(sent.still), STILL_S if step.name == "photo" else left_s)
            elif sent.output is not None:
                self._fault = fault
                return Outcome("failed", "fault")
            return self._ending(step, sent)
        finally:
            self._sent = None

    def stop(self) -> None:
        if not (link := self._link):
            return
        stops = [use for use in app_tools.STOPS if use.fits(link.schemas)][:1]
        for use in stops + [app_tools.STOP_TRACKING] * self._tracking:
            link.client.use(use.tool, use.arguments, lambda _: None)
        self._tracking = False
        if self._sent and stops:
            self._sent.stopped = True
            self._news.announce()

    def express(self, emotion: str) -> None:
        link, now = self._link, asyncio.get_running_loop().time()
        if not (link and link.expresses and link.client.conversing) or self.held or self.moving:
            return
        intent = expression_like(emotion, {name: name for name in app_tools.EXPRESSIONS})
        use = app_tools.emotion(app_tools.EXPRESSIONS[intent]) if intent else None
        wanted = self.Options(**self.entry.options).expressions and now - link.expressed_at >= EXPRESS_EVERY_S

        def take(output: str) -> None:
            if fault := _fault_in(output):
                link.expresses, self._fault = False, fault

        if use and wanted and use.fits(link.schemas):
            link.expressed_at = now
            link.client.use(use.tool, use.arguments, take)

    def report(self) -> dict[str, Any]:
        return {"fault": self._fault or None}

    async def _wait(self, sent: _Sent, condition: Callable[[], bool], seconds: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not (condition() or sent.stopped) and self._link is sent.link:
                    await self._news.wait()

    def _ending(self, step: Step, sent: _Sent) -> Outcome:
        if sent.still and step.name == "photo":
            self.still = sent.still
            return Outcome("completed")
        if sent.stopped:
            return Outcome("cancelled", "stopped")
        if self._link is not sent.link:
            # The app ends itself once the robot is asleep.
            return Outcome("completed") if step.name == "nap" else Outcome("unknown", "link_lost")
        return Outcome("unknown", "no_reply") if sent.output is None or step.name == "photo" else Outcome("completed")


def _offered(schemas: Schemas) -> dict[str, Action]:
    return {name: action for name, action in _ACTIONS.items() if use_for(Step(name), schemas)}


def _fault_in(output: str) -> str:
    with suppress(ValueError, AttributeError, RecursionError):
        return str(json.loads(output).get("error") or "")[:200]
    return ""
