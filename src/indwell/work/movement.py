"""Actions as work: the only way by which anything is sent to a body, other than a stop."""

import asyncio
import secrets
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import regex

from indwell.bodies.actions import Action, Step
from indwell.bodies.body import Body, Command
from indwell.bodies.service import Bodies
from indwell.errors import BadInput
from indwell.outcomes import Ending, Outcome
from indwell.tasks import Tasks
from indwell.work.items import Item, Record
from indwell.work.queue import Queue

TYPE = "action"
MAX_STEPS = 9
WAIT_S = 2
LEASE_S = 3
"""A continuous action ends this long after its owner last asked for it."""
HARMLESS_ATTEMPTS = 3
WITHHELD = "withheld"
PRIORITIES = {True: 1, False: 5}
"""By whether a person asks."""
_RAW = regex.compile(r"(?i).*(servo|joint|pulse|pwm|calibrat).*|limits|mode|pose_save|cal_save|walk_target")


@dataclass(frozen=True)
class Asker:
    profile: str
    source: str
    person: bool = True
    """Otherwise it is automatic, and cannot move a body that is stopped or whose last outcome is unknown."""

    @property
    def facts(self) -> dict[str, str]:
        return {"profile": self.profile, "source": self.source}


@dataclass(frozen=True)
class _Asked:
    body: Body
    steps: Sequence[Step]
    asker: Asker
    key: str
    stops: int

    @property
    def ids(self) -> list[str]:
        return [f"{self.key}.{index + 1}" for index in range(len(self.steps))] if len(self.steps) > 1 else [self.key]


def resource_of(body_id: str) -> str:
    return f"body:{body_id}"


def step_of(item: Item) -> Step:
    return Step(item.content["name"], item.content["args"])


class Mover:
    def __init__(self, bodies: Bodies, store: Path, owns_home: Callable[[], bool]) -> None:
        self.bodies = bodies
        self.queue = Queue(store, {TYPE: self})
        self._owns_home = owns_home
        self._leases: dict[str, tuple[Command, asyncio.TimerHandle]] = {}
        self._tasks = Tasks()
        bodies.watchers.append(self._body_changed)

    async def close(self) -> None:
        """A body that is stopped first can say how its command ended; one that merely loses its link cannot."""
        if moving := [body for body in self.bodies.all.values() if body.moving and body.connected]:
            self.bodies.stop({"source": "shutdown"}, moving)
        await self.queue.close()
        await self._tasks.close()

    def unreconciled(self, body: Body) -> list[Record]:
        return [r for r in self.queue.unknown.values() if r.item.resource == resource_of(body.id) and r.item.permit]

    async def ask(
        self, body: Body, steps: Sequence[Step], asker: Asker, key: str | None = None, stops: int | None = None
    ) -> list[Record]:
        """Save the steps and start them, unless `key` was used before. `stops` is their count when this was asked."""
        key = key or f"act_{secrets.token_hex(10)}"
        asked = _Asked(body, steps, asker, key, self.bodies.stops if stops is None else stops)
        # The key may have been used for more steps, or for fewer.
        related = list(dict.fromkeys([*asked.ids, key, f"{key}.{len(steps) + 1}"]))
        return await self.queue.submit(related, partial(self._accept, asked))

    def renew(self, item_id: str) -> bool:
        """Its owner still wants this continuous action. False if it is not running, or is already ending."""
        if not (lease := self._leases.get(item_id)) or lease[0].released.is_set():
            return False
        lease[1].cancel()
        self._lease(item_id, lease[0])
        return True

    def release(self, record: Record) -> None:
        if lease := self._leases.get(record.item.id):
            lease[0].released.set()
        elif not record.outcome and "sent" not in record.stages:
            record.withdrawn = Outcome("cancelled", "owner_gone")
            self.queue.changed.announce()

    async def resolve(self, record: Record, state: Ending, asker: Asker) -> None:
        if record.state != "unknown":
            raise BadInput(f"Only an unknown outcome can be resolved, and this one is {record.state}.", code="conflict")
        await self.queue.settle(record, Outcome(state, "resolved"))
        self.bodies.audit.write("resolved", record.item.content["body"], id=record.item.id, **asker.facts)

    def refusal(self, item: Item) -> Outcome | None:
        body = self.bodies.all.get(item.content["body"])
        if item.permit and (not body or item.permit != self.bodies.permits.of(body.id)):
            return Outcome("cancelled", "stopped" if item.permit != WITHHELD else "held")
        if not body or not self._owns_home():
            return Outcome("rejected", "not_owned")
        if item.permit and item.priority != PRIORITIES[True] and self.unreconciled(body):
            return Outcome("rejected", "unreconciled")
        try:
            if body.connected:  # It may have come back as another model.
                self._action(body, item.content["name"]).checked(item.content["args"])
        except BadInput:
            return Outcome("rejected", "not_offered")
        return None

    def obstacle(self, item: Item) -> str:
        body = self.bodies.all[item.content["body"]]
        return "not_connected" if not body.connected else body.obstacle() if item.permit else ""

    async def perform(self, record: Record) -> Outcome:
        item, body = record.item, self.bodies.all[record.item.content["body"]]

        def note(stage: str, reference: str) -> None:
            record.stages[stage], record.reference = self.queue.clock(), reference
            self.queue.changed.announce()
            if stage == "sent":
                self.bodies.audit.write("sent", body.id, id=item.id, reference=reference)

        def reconcile(evidence: Outcome) -> None:
            self._tasks.start(self._reconcile(record, evidence))

        body.set_moving(body.moving or bool(item.permit))  # It may be left from an earlier run.
        command = Command(step_of(item), note, reconcile, by_person=item.priority == PRIORITIES[True])
        action = body.actions[command.step.name]
        if action.continuous:
            self._lease(item.id, command)
        try:
            outcome = await body.perform(command)
        finally:
            if lease := self._leases.pop(item.id, None):
                lease[1].cancel()
        if command.released.is_set() and outcome.state == "completed":
            return Outcome("completed", "owner_gone")
        return Outcome("failed", outcome.reason) if outcome.state == "unknown" and not action.moves else outcome

    def interrupt(self, item: Item) -> None:
        if item.permit and (body := self.bodies.all.get(item.content["body"])):
            self.bodies.stop({"profile": item.owner, "source": "cancel"}, [body])

    def ended(self, record: Record, *, saved: bool) -> None:
        assert record.outcome
        body_id = record.item.content["body"]
        if not saved:
            self.bodies.permits.withdraw(body_id)  # What is on disk may look unfinished to the next run.
        self.bodies.audit.write(record.state, body_id, id=record.item.id, reason=record.outcome.reason)
        if body := self.bodies.all.get(body_id):
            self._body_changed(body)

    def _accept(self, asked: _Asked, known: list[Record]) -> list[Item]:
        body, ids, asker = asked.body, asked.ids, asked.asker
        if not (missing := _missing_steps(asked, known)):
            return []
        actions = [self._action(body, step.name) for step in asked.steps]
        steps = [Step(step.name, action.checked(step.args)) for step, action in zip(asked.steps, actions, strict=True)]
        self.queue.check_room(resource_of(body.id))
        moves, now = any(action.moves for action in actions), self.queue.clock()
        permit = (WITHHELD if known else self._permit(asked)) if moves else None
        body.set_moving(body.moving or moves)
        items = [
            Item(
                id=ids[index],
                type=TYPE,
                source=asker.source,
                owner=asker.profile,
                priority=PRIORITIES[asker.person],
                resource=resource_of(body.id),
                created_at=now,
                deadline=None if index else now + WAIT_S,
                correlation_id=asked.key,
                after=ids[index - 1] if index else None,
                attempts=1 if actions[index].moves else HARMLESS_ATTEMPTS,
                content={"body": body.id, **asdict(steps[index])},
                permit=permit,
            )
            for index in range(missing)
        ]
        for item in items:
            self.bodies.audit.write("asked", **item.content, id=item.id, **asker.facts)
        return items

    def _permit(self, asked: _Asked) -> str:
        """A person's request lifts the hold of any stop that came before it."""
        permits, body = self.bodies.permits, asked.body
        if self.bodies.stopped_since(asked.stops, body):
            return WITHHELD
        return self.bodies.permit(body) if asked.asker.person else permits.of(body.id) or WITHHELD

    def _action(self, body: Body, name: str) -> Action:
        if action := body.actions.get(name):
            return action
        if _RAW.fullmatch(name):
            raise BadInput("Raw servo instructions are refused. Ask for one of the body's actions.", code="raw_servo")
        offered = ", ".join(body.actions) or "nothing"
        raise BadInput(f"{body.entry.name} cannot '{name[:64]}'. It can do: {offered}.", code="not_offered")

    def _lease(self, item_id: str, command: Command) -> None:
        self._leases[item_id] = command, asyncio.get_running_loop().call_later(LEASE_S, command.released.set)

    async def _reconcile(self, record: Record, evidence: Outcome) -> None:
        await record.ended.wait()
        if record.state == "unknown":
            await self.queue.settle(record, evidence)

    def _body_changed(self, body: Body) -> None:
        body.set_moving(any(record.item.permit for record in self.queue.using(resource_of(body.id))))
        self.queue.changed.announce()


def _missing_steps(asked: _Asked, known: Sequence[Record]) -> int:
    """How many are not saved yet. They are saved last first, so a crash can leave only the end of a sequence."""
    missing = len(asked.steps) - len(known)
    if [record.item.id for record in known] != asked.ids[missing:] or not all(
        record.item.correlation_id == asked.key and _is_same(asked.body, record.item, step)
        for record, step in zip(known, asked.steps[missing:], strict=True)
    ):
        raise BadInput(f"The id '{asked.key}' was used for another action. Choose a new id.", code="conflict")
    return missing


def _is_same(body: Body, item: Item, step: Step) -> bool:
    """Leaving a default out is not other content."""
    stored, action = item.content, body.actions.get(step.name)
    if (stored.get("body"), stored.get("name")) != (body.id, step.name):
        return False
    try:
        return bool(stored["args"] == (action.checked(step.args) if action else step.args))
    except BadInput:
        return bool(stored["args"] == step.args)
