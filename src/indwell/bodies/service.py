"""A home's bodies: adding and changing them, and stopping them."""

import asyncio
import logging
import secrets
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from pydantic import ValidationError

from indwell.bodies.ainekio.gateway import Gateway
from indwell.bodies.ainekio.robot import Ainekio
from indwell.bodies.audit import Audit
from indwell.bodies.body import Body
from indwell.bodies.holds import Holds
from indwell.bodies.reachy.app import ReachyApp
from indwell.bodies.reachy.robot import Reachy
from indwell.bodies.roster import MAX_BODIES, Entry, Network, Roster, digest_of
from indwell.bodies.satellite import Satellite
from indwell.documents import explain
from indwell.errors import BadInput, Unavailable
from indwell.home import Home
from indwell.tasks import Tasks

KINDS: dict[str, type[Body]] = {"ainekio": Ainekio, "reachy": Reachy, "reachy-app": ReachyApp, "satellite": Satellite}
log = logging.getLogger(__name__)


class Bodies:
    def __init__(self, home: Home, robot_port: int, kinds: Mapping[str, type[Body]] = KINDS) -> None:
        self.all: dict[str, Body] = {}
        self.roster = Roster(home.folder / "bodies.json")
        self.permits = Holds(home.folder / "permits", self._agree)
        self.audit = Audit(home.logs / "audit.jsonl")
        self.gateway = Gateway(robot_port, self.all, self.roster, self.audit)
        self.stops = 0
        """How many there have been, so that a request can tell that one came after it."""
        self.watchers: list[Callable[[Body], None]] = []
        """Told when a body comes, goes, connects, disconnects, is stopped or becomes free."""
        self._last_stop: dict[str, int] = {}
        self._kinds = kinds
        self._live = False
        self._tasks = Tasks()
        self._running: dict[str, asyncio.Task[None]] = {}
        self._visits: dict[str, asyncio.Task[None]] = {}
        self._editing = asyncio.Lock()

    def load(self) -> None:
        self.roster.load()
        for entry in self.roster.stored.bodies.values():
            self._admit(self._made(entry))

    async def connect(self) -> None:
        """Only the server does. Until then no body is reached."""
        self._live = True
        await self._follow_roster()

    async def close(self) -> None:
        await self._tasks.close()
        await self.gateway.close()
        self.audit.close()

    def get(self, body_id: str, profile: str | None = None) -> Body:
        """Given a `profile`, only one that is bound to it."""
        if (body := self.all.get(body_id)) and profile in (None, body.entry.profile):
            return body
        raise BadInput(f"There is no body '{body_id[:64]}'. `indwell body list` shows them.", code="not_found")

    def is_visitor(self, body: Body) -> bool:
        return body.id in self._visits

    def stored(self, body_id: str) -> Body:
        """One that can be changed."""
        if self.is_visitor(body := self.get(body_id)):
            raise BadInput(
                f"'{body.id}' signed in with no token of its own, so it is here only while it is connected and has "
                "nothing to change. To keep it, use Connect Reachy on the bodies page, or `indwell body add`.",
                code="conflict",
            )
        return body

    def of(self, profile: str | None) -> list[Body]:
        return [body for body in self.all.values() if profile in (None, body.entry.profile)]

    def stop(self, who: Mapping[str, str], only: Iterable[Body] | None = None) -> list[Body]:
        """Every wire comes first. Returns the bodies that were reached."""
        bodies = list(self.all.values() if only is None else only)
        reached = [body for body in sorted(bodies, key=lambda body: not body.moving) if _stopped(body)]
        self.stops += 1
        for body in bodies:
            self._last_stop[body.id] = self.stops
            self.permits.withdraw(body.id)
            self._tell(body.id)
        if only is None:
            self.permits.hold_visitors()
        if bodies:
            self.audit.write("stop", bodies[0].id if only else "", reached=[body.id for body in reached], **who)
        return reached

    def permit(self, body: Body) -> str:
        """A person asks for a move, which lifts the hold of any stop."""
        return self.permits.grant(body.id)

    def visit(self, entry: Entry) -> Body:
        """A body for as long as its client stays connected. It is not stored, and reconnecting lifts no stop."""
        self._check_room(entry.id)
        body = self._made(entry)
        self.permits.arrive(entry.id)
        self._visits[entry.id] = self._tasks.start(body.run())
        self._admit(body)
        return body

    def leave(self, body: Body) -> None:
        """Ends a `visit`."""
        if self.all.get(body.id) is body and self.is_visitor(body):
            self._visits.pop(body.id).cancel()
            self.permits.depart(body.id)
            self._dismiss(body)

    def stopped_since(self, stops: int, *bodies: Body) -> bool:
        """Whether any of them was stopped after the count stood at `stops`."""
        return any(self._last_stop.get(body.id, 0) > stops for body in bodies)

    async def add(self, entry: Entry) -> Body:
        async with self._editing:
            self._check_room(entry.id)
            entry = self._checked(entry)
            if self._live and issubclass(self._kinds[entry.kind], Ainekio):
                await self.gateway.listen(self.roster.stored.network)
            self.permits.grant(entry.id)
            self._save(entry)
            self._admit(self._made(entry))
            self.audit.write("added", entry.id, kind=entry.kind)
            await self._follow_roster()
            return self.all[entry.id]

    def change(self, body: Body, **changes: Any) -> None:
        self._save(entry := self._checked(self.stored(body.id).entry.model_copy(update=changes)))
        if entry.profile != body.entry.profile:
            body.still = None
            if body.moving:  # Whoever asked can no longer stop it by voice.
                self.stop({"source": "reassigned"}, [body])
        body.reconfigure(entry)
        self.audit.write("changed", body.id, settings=sorted(changes))
        self._tell(body.id)

    def issue_token(self, body: Body, **changes: Any) -> str:
        """Any earlier one ends, with its connection."""
        self.change(body, token_digest=digest_of(token := secrets.token_hex(16)), **changes)
        return token

    async def remove(self, body: Body, who: Mapping[str, str]) -> None:
        async with self._editing:
            self.stored(body.id)
            self.roster.update(bodies={key: each for key, each in self.roster.stored.bodies.items() if key != body.id})
            if body.moving:
                self.stop(who, [body])
            self.permits.withdraw(body.id)
            self._dismiss(body)
            self.audit.write("removed", body.id)
            with suppress(Unavailable):  # The port may be busy, which is no reason to keep a body.
                await self._follow_roster()

    async def set_network(self, network: Network) -> None:
        if network.advertise and not network.lan:
            raise BadInput("The gateway can be advertised only if it listens on the LAN. Choose both.")
        async with self._editing:
            before = self.roster.stored.network
            try:
                await self._join(network)
            except Unavailable:
                await self._join(before)
                raise
            self.audit.write("network", "", **network.model_dump())

    async def _join(self, network: Network) -> None:
        """Saved first, so that the port is never open more widely than the page says."""
        self.roster.update(network=network)
        await self._follow_roster()

    def _checked(self, entry: Entry) -> Entry:
        if not (kind := self._kinds.get(entry.kind)):
            raise BadInput(f"There is no kind of body '{entry.kind[:64]}'. Choose from: {', '.join(self._kinds)}.")
        if entry.virtual and not kind.can_emulate:
            raise BadInput(f"There is no emulator for a body of kind {entry.kind}.")
        try:
            return entry.model_copy(update={"options": kind.Options(**entry.options).model_dump(mode="json")})
        except ValidationError as error:
            raise BadInput(f"The body's settings are not valid. {explain(error.errors()[0])}") from error

    def _save(self, entry: Entry) -> None:
        self.roster.update(bodies=self.roster.stored.bodies | {entry.id: entry})

    def _check_room(self, body_id: str) -> None:
        # Ids name files, and some file systems ignore letter case.
        if body_id.lower() in map(str.lower, self.all):
            raise BadInput(f"A body named '{body_id}' exists. Choose another id.", code="body_exists")
        if len(self.all) >= MAX_BODIES:
            raise BadInput(f"A home holds at most {MAX_BODIES} bodies. Remove one.")

    def _made(self, entry: Entry) -> Body:
        entry = self._checked(entry)
        return self._kinds[entry.kind](entry, partial(self._tell, entry.id))

    def _admit(self, body: Body) -> None:
        self.all[body.id] = body
        self._agree(body.id)
        self._tell(body.id)

    def _dismiss(self, body: Body) -> None:
        del self.all[body.id]
        for watcher in self.watchers:
            watcher(body)

    async def _follow_roster(self) -> None:
        if not self._live:
            return
        for body_id in self._running.keys() - self.all.keys():
            (task := self._running.pop(body_id)).cancel()
            await asyncio.wait([task])
        for body_id in self.all.keys() - self._running.keys() - self._visits.keys():
            self._running[body_id] = self._tasks.start(self.all[body_id].run())
        await self.gateway.follow_roster()

    def _agree(self, body_id: str) -> None:
        if body := self.all.get(body_id):
            body.held = not self.permits.of(body_id)

    def _tell(self, body_id: str) -> None:
        if body := self.all.get(body_id):
            for watcher in self.watchers:
                watcher(body)


def _stopped(body: Body) -> bool:
    """Whether the stop went out. A fault in one body must not keep it from the rest."""
    if not body.connected:
        return False
    try:
        body.stop()
    except Exception:
        log.exception("A body could not be stopped")
        return False
    return True
