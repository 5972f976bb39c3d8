"""A request that was decided on, from its start to the report of its end."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

from indwell.bodies.body import Body
from indwell.bodies.words import Phrasebook, Request
from indwell.conversation.accounts import setback
from indwell.conversation.doors import Door
from indwell.conversation.history import Entry
from indwell.errors import IndwellError
from indwell.tasks import Tasks
from indwell.work.items import MAX_GAP_S, Record
from indwell.work.movement import LEASE_S, WAIT_S, Asker, Mover, step_of

HEARD_TWICE_S = 3
FIRST_NEWS_S = {True: 0.2, False: WAIT_S + 0.3}
"""How long an answer waits for the body's first word, by whether the door could be told of a refusal later."""
LAST_EARLY_STAGES = frozenset(["acknowledged", "deferred"])
"""A body that defers its answer gives it only after the reply."""
LONGEST_WALK_S = 60


@dataclass(frozen=True)
class Moment:
    """A request, and the turn in which it was last spoken of."""

    request: Request
    turn: Entry
    door: Door
    at: float
    stops: int
    """Their count when that turn was first heard."""

    def echoes(self, other: "Moment") -> bool:
        """Whether it is the same words, heard by a second microphone in the room."""
        heard_twice = self.door is not other.door and self.turn.spoken and other.turn.spoken
        return bool(heard_twice) and self.request.steps == other.request.steps and self.at - other.at < HEARD_TWICE_S


class Errands:
    def __init__(
        self, mover: Mover, profile: str, report: Callable[[str, Door | None], None], offer: Callable[[Moment], None]
    ) -> None:
        """`report` is given no door for what is only to be noted. `offer` takes what now waits for a yes."""
        self.latest: Moment | None = None
        self._mover = mover
        self._profile = profile
        self._report = report
        self._offer = offer
        self._clock = asyncio.get_running_loop().time
        self._tasks = Tasks()

    async def close(self) -> None:
        await self._tasks.close()

    async def start(self, body: Body, moment: Moment) -> tuple[list[Record], str]:
        """What has been started so far, and any setback that is known already."""
        door, deaf_first = moment.door, moment.door.said_all and body.id == moment.door.body
        if self.latest and moment.echoes(self.latest):
            return [], ""
        if deaf_first and body.moving:
            return [], _refusal(body, moment.request, "busy")
        self.latest = moment
        if deaf_first:
            self._tasks.start(self._start_when_listening(body, moment))
            return [], ""
        # A client that carries its body's moves must get this one inside the response, however busy the machine is.
        in_response = body.takes_callers and body.id == door.body and not (body.moving or body.obstacle())
        records, refusal = await self._submit(body, moment)
        if refusal:
            return [], refusal
        if in_response:
            await self._until_stage(records[0], frozenset(["sent"]), WAIT_S)
        await self._until_stage(records[0], LAST_EARLY_STAGES, FIRST_NEWS_S[bool(door.tell)])
        if not (early := setback(records, body.actions, Phrasebook(moment.request.language))):
            self._tasks.start(self._follow(body, moment, records))
        return records, early

    async def _until_stage(self, record: Record, stages: frozenset[str], seconds: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not record.outcome and stages.isdisjoint(record.stages):
                    await self._mover.queue.changed.wait()

    async def _start_when_listening(self, body: Body, moment: Moment) -> None:
        assert moment.door.said_all
        await moment.door.said_all()
        records, refusal = await self._submit(body, moment)
        if refusal:
            self._report(refusal, moment.door)
        else:
            await self._follow(body, moment, records)

    async def _submit(self, body: Body, moment: Moment) -> tuple[list[Record], str]:
        """Or why not. A message that is answered twice has one key, and so acts once."""
        request, asker = moment.request, Asker(self._profile, moment.door.name)
        # An acknowledgement can be kept waiting by another door's movement, for as long as that lasts.
        if self._clock() - moment.at > MAX_GAP_S:
            return [], _refusal(body, request, "long_gap")
        if body not in self._mover.bodies.of(self._profile):
            return [], _refusal(body, request, "not_connected")
        try:
            return await self._mover.ask(body, request.steps, asker, f"turn_{moment.turn.key}", moment.stops), ""
        except IndwellError as error:
            return [], _refusal(body, request, "not_saved" if error.code == "disk_full" else error.code)

    async def _follow(self, body: Body, moment: Moment, records: list[Record]) -> None:
        words, door, actions = Phrasebook(moment.request.language), moment.door, dict(body.actions)
        for record in records:
            await self._keep_going(record, door)
        if self.latest is moment:
            self.latest = replace(moment, at=self._clock())
        failed, text = [record for record in records if record.state != "completed"], setback(records, actions, words)
        if not failed:
            # A wave is its own report, and speaking makes a robot deaf to what is said next.
            brief = len(records) == 1 and getattr(actions.get(step_of(records[0].item).name), "risk", "") != "travels"
            self._report(words.phrases.done, None if brief or not door.tell else door)
        elif failed[0].state == "cancelled" and self._mover.bodies.stopped_since(moment.stops, body):
            self._report(text, None)  # Whoever said stop wants quiet.
        elif failed[0].outcome and failed[0].outcome.reason == "long_gap" and door.tell:
            rest = replace(moment.request, steps=tuple(step_of(record.item) for record in failed), clear=False)
            self._offer(replace(moment, request=rest, at=self._clock()))
            self._report(f"{text} {words.phrases.ask.format(move=words.doing(rest.steps, actions))}", door)
        else:
            self._report(text, door)

    async def _keep_going(self, record: Record, door: Door) -> None:
        until = self._clock() + LONGEST_WALK_S
        while not record.outcome:
            if door.tell and self._clock() < until:
                self._mover.renew(record.item.id)
            await self._mover.queue.changed.wait(LEASE_S / 3)


def _refusal(body: Body, request: Request, reason: str) -> str:
    words = Phrasebook(request.language)
    return words.phrases.not_done.format(move=words.doing(request.steps, body.actions), reason=words.reason(reason))
