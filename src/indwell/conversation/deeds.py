"""From a conversation's words to a body's motion. Reading is free; only an accepted turn acts."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import regex

from indwell.bodies.actions import Action, Step
from indwell.bodies.body import Body
from indwell.bodies.words import Again, Answer, Inquiry, Named, Phrasebook, Reader, Reading, Request, Unable, stop_in
from indwell.conversation.accounts import account, setback
from indwell.conversation.doors import Door
from indwell.conversation.embodiment import Embodiment
from indwell.conversation.history import Entry
from indwell.errors import BadInput, IndwellError
from indwell.languages import words_of
from indwell.memory.records import now
from indwell.models.language_model import Message
from indwell.tasks import Tasks
from indwell.work.items import Record
from indwell.work.movement import LEASE_S, WAIT_S, Asker, step_of

OFFER_S = 15
STALE_S = 15
"""A message that is answered later than this after it was said no longer moves anything by itself."""
HEARD_TWICE_S = 3
SURELY_HEARD = 0.4
FIRST_NEWS_S = {True: 0.2, False: WAIT_S + 0.3}
"""How long an answer waits for the body's first word, by whether the door could be told of a refusal later."""
LONGEST_WALK_S = 60
SENTENCE_END = regex.compile(r"[.!?\n]")


@dataclass(frozen=True)
class Stop:
    language: str


@dataclass(frozen=True)
class Interpreted:
    """A model's reading."""

    request: Request
    by_tested_model: bool


Meaning = Reading | Stop | Interpreted


@dataclass
class Deed:
    """What a turn led to."""

    said: str
    started: list[Record] = field(default_factory=list)
    proposed: Request | None = None


@dataclass(frozen=True)
class _Moment:
    """A request, and the turn in which it was last spoken of."""

    request: Request
    turn: Entry
    door: Door
    at: float
    stops: int

    def echoes(self, other: "_Moment") -> bool:
        """Whether it is the same words, heard by a second microphone in the room."""
        heard_twice = self.door is not other.door and self.turn.spoken and other.turn.spoken
        return bool(heard_twice) and self.request.steps == other.request.steps and self.at - other.at < HEARD_TWICE_S


class Deeds:
    def __init__(
        self,
        embodiment: Embodiment,
        profile: str,
        character: Callable[[], str],
        language: str,
        note: Callable[[str], object],
    ) -> None:
        """`note` adds a report to the conversation."""
        self.untold = ""
        """A setback that the door which asked had no way to hear of."""
        self._shared = embodiment
        self._mover = embodiment.mover
        self._profile = profile
        self._character = character
        self._language = language
        self._note = note
        self._clock = asyncio.get_running_loop().time
        self._tasks = Tasks()
        self._offer: _Moment | None = None
        self._latest: _Moment | None = None
        self._stopped: tuple[str, Stop] | None = None
        """The message that last stopped the bodies, until it has been answered."""

    @property
    def bodies(self) -> list[Body]:
        return self._mover.bodies.of(self._profile)

    async def close(self) -> None:
        await self._tasks.close()

    def hear(self, text: str, message_id: str, door: str, *, whole: bool, over_reply: bool) -> None:
        """Every transcript passes here first, before anything has judged it."""
        bodies = self.bodies
        moving, again = any(body.moving for body in bodies), self._stopped and self._stopped[0] == message_id
        listens = bodies and (moving or (whole and not again))
        if listens and (language := stop_in(text, moving=moving, over_reply=over_reply, names=self._names)):
            self._mover.bodies.stop(Asker(self._profile, door).facts, bodies)
            self._stopped = message_id, Stop(language)

    def read(self, text: str) -> Meaning | None:
        if not (bodies := self.bodies):
            return None
        if language := stop_in(text, moving=any(body.moving for body in bodies), names=self._names):
            return Stop(language)
        reading = self._reader.read(text)
        reading = None if isinstance(reading, Answer | Named) and not self._offer else reading
        # By now nothing moves, and "no, no" would no longer read as the stop that it was.
        return reading or (self._stopped and self._stopped[1])

    async def interpret(self, text: str, context: Callable[[], Sequence[Message]]) -> Meaning | None:
        if not any(body.connected for body in self.bodies) or not (reader := self._reader).might_ask(text):
            return None
        request, tested = await self._shared.interpret(reader, text, context())
        return request and Interpreted(request, tested)

    def express(self, emotion: str) -> None:
        for body in self.bodies:
            body.express(emotion)

    async def act(self, meaning: Meaning, history: Sequence[Entry], door: Door) -> Deed | None:
        """`history` ends with the message. None if that turns out to be ordinary talk."""
        *before, turn = history
        if turn.role != "user":
            return None
        previous = next((entry for entry in reversed(before) if entry.role == "user"), None)
        stopped, offer, self._stopped, self._offer = self._stopped, self._offer, None, None
        if stopped and stopped[0] == turn.id:
            return Deed(Phrasebook(stopped[1].language).phrases.stopped)
        if turn.spoken and self._shared.own_voice.explains(turn.text, turn.spoken.began_at):
            return None
        match meaning:
            case Answer() | Named() if offer and offer.turn is previous:
                return await self._answer(offer, meaning, turn, door)
            case Again() if self._latest and self._latest.turn is previous:
                sure = self._clock() - self._latest.at < LONGEST_WALK_S and _is_sure(turn, before)
                return await self._request(replace(self._latest.request, clear=sure), turn, door)
            case Request():
                return await self._request(replace(meaning, clear=meaning.clear and _is_sure(turn, before)), turn, door)
            case Interpreted(request, tested):
                return await self._request(request, turn, door, waivable=_is_sure(turn, before), tested=tested)
            case Inquiry(about="last"):
                return Deed(account(await self._last_request(), self._actions, Phrasebook(meaning.language)))
            case Inquiry() | Unable():
                return Deed(self._abilities(meaning))
        return None

    @property
    def _actions(self) -> dict[str, Action]:
        bodies = self.bodies
        present = [body for body in bodies if body.connected] or bodies
        return {name: action for body in present for name, action in body.actions.items()}

    @property
    def _names(self) -> tuple[str, ...]:
        return self._character(), *(body.entry.name for body in self.bodies)

    @property
    def _reader(self) -> Reader:
        names = {body.id: body.entry.name for body in self.bodies}
        return Reader(list(self._actions.values()), names, self._character(), self._language)

    def _abilities(self, meaning: Inquiry | Unable) -> str:
        words, bodies = Phrasebook(meaning.language), self.bodies
        if isinstance(meaning, Unable) and meaning.reason == "servo":
            return words.phrases.servo
        if not any(body.connected for body in bodies):
            return words.phrases.not_connected.format(body=bodies[0].entry.name)
        phrase = words.phrases.cannot if isinstance(meaning, Unable) else words.phrases.abilities
        return phrase.format(abilities=words.abilities(list(self._actions.values())))

    async def _last_request(self) -> list[Record]:
        ours = [record for record in await self._mover.queue.latest(100) if record.item.owner == self._profile]
        last = max(ours, key=lambda record: record.item.created_at, default=None)
        steps = [record for record in ours if last and record.item.correlation_id == last.item.correlation_id]
        return sorted(steps, key=lambda record: record.item.id)

    async def _answer(self, offer: _Moment, answer: Answer | Named, turn: Entry, door: Door) -> Deed | None:
        request, phrases = offer.request, Phrasebook(offer.request.language).phrases
        if isinstance(answer, Answer) and not answer.yes:
            return Deed(phrases.declined)
        said_at = turn.spoken.began_at if turn.spoken else self._clock()
        if said_at - offer.at > OFFER_S or offer.stops != self._mover.bodies.stops or _is_stale(turn):
            return Deed(phrases.lapsed)
        if isinstance(answer, Named):
            return await self._request(replace(request, body=answer.body), turn, door)
        return await self._request(replace(request, clear=request.clear or bool(request.body)), turn, door)

    async def _request(
        self, request: Request, turn: Entry, door: Door, *, waivable: bool = False, tested: bool = False
    ) -> Deed:
        words, bodies = Phrasebook(request.language), self.bodies
        phrases, move = words.phrases, words.doing(request.steps, self._actions)
        meant = [body for body in bodies if body.id == (request.body or door.body)] or bodies
        present = [body for body in meant if body.connected]
        if not (able := [body for body in present if all(_can(body, step) for step in request.steps)]):
            refusal = phrases.cannot_named if present else phrases.not_connected
            return Deed(refusal.format(body=(present or meant)[0].entry.name, move=move))
        if len(able) > 1:
            self._offer = self._moment(request, turn, door)
            return Deed(phrases.which.format(bodies=words.listing([body.entry.name for body in able[:5]], "or")))
        [body], named = able, len(bodies) > 1 and able[0].id != door.body
        request, policy = replace(request, body=body.id), body.entry.policy
        stays = all(body.actions[step.name].risk != "travels" for step in request.steps)
        waived = waivable and ((stays and policy.waive_stationary) or (tested and policy.trust_tested_model))
        if not (request.clear or waived):
            self._offer = self._moment(replace(request, clear=False), turn, door)
            question = phrases.ask_named if named else phrases.ask
            return Deed(question.format(move=move, body=body.entry.name), proposed=request)
        will = (phrases.will_named if named else phrases.will).format(move=move, body=body.entry.name)
        return await self._start(body, self._moment(request, turn, door), Deed(will))

    async def _start(self, body: Body, moment: _Moment, deed: Deed) -> Deed:
        door, words, last = moment.door, Phrasebook(moment.request.language), self._latest
        if last and moment.echoes(last):
            return deed
        if door.said_all and body.id == door.body and body.moving:
            move = words.doing(moment.request.steps, body.actions)
            return Deed(words.phrases.not_done.format(move=move, reason=words.reason("busy")))
        self._latest = moment
        if door.said_all and body.id == door.body:
            self._tasks.start(self._start_when_listening(body, moment))
            return deed
        if refusal := await self._submit(body, moment, deed.started):
            return Deed(refusal)
        first, deadline = deed.started[0], self._clock() + FIRST_NEWS_S[bool(door.tell)]
        while not (first.outcome or "acknowledged" in first.stages) and self._clock() < deadline:
            await self._mover.queue.changed.wait(deadline - self._clock())
        if early := setback(deed.started, body.actions, words):
            return replace(deed, said=early)
        self._tasks.start(self._follow(body, moment, deed.started))
        return deed

    async def _start_when_listening(self, body: Body, moment: _Moment) -> None:
        assert moment.door.said_all
        await moment.door.said_all()
        records: list[Record] = []
        if refusal := await self._submit(body, moment, records):
            self._report(refusal, moment.door)
        else:
            await self._follow(body, moment, records)

    async def _submit(self, body: Body, moment: _Moment, records: list[Record]) -> str:
        """Returns why not, if it was not accepted. A message that is answered twice has one key, and so acts once."""
        request, asker = moment.request, Asker(self._profile, moment.door.name)
        try:
            records += await self._mover.ask(body, request.steps, asker, f"turn_{moment.turn.key}", moment.stops)
        except IndwellError as error:
            words = Phrasebook(request.language)
            reason = words.reason("not_saved" if error.code == "disk_full" else error.code)
            return words.phrases.not_done.format(move=words.doing(request.steps, self._actions), reason=reason)
        return ""

    async def _follow(self, body: Body, moment: _Moment, records: list[Record]) -> None:
        words, door, actions = Phrasebook(moment.request.language), moment.door, dict(body.actions)
        for record in records:
            until = self._clock() + LONGEST_WALK_S
            while not record.outcome:
                if door.tell and self._clock() < until:
                    self._mover.renew(record.item.id)
                await self._mover.queue.changed.wait(LEASE_S / 3)
        if self._latest is moment:
            self._latest = replace(moment, at=self._clock())
        failed = [record for record in records if record.state != "completed"]
        if not failed:
            # A wave is its own report, and speaking makes a robot deaf to what is said next.
            brief = len(records) == 1 and getattr(actions.get(step_of(records[0].item).name), "risk", "") != "travels"
            self._report(words.phrases.done, None if brief or not door.tell else door)
        elif moment.stops != self._mover.bodies.stops and failed[0].state == "cancelled":
            self._report(setback(records, actions, words), None)  # Whoever said stop wants quiet.
        else:
            text = setback(records, actions, words)
            if failed[0].outcome and failed[0].outcome.reason == "long_gap" and door.tell:
                rest = replace(moment.request, steps=tuple(step_of(record.item) for record in failed), clear=False)
                self._offer = self._moment(rest, moment.turn, door)
                text += " " + words.phrases.ask.format(move=words.doing(rest.steps, actions))
            self._report(text, door)

    def _report(self, text: str, door: Door | None) -> None:
        if door and door.tell:
            door.tell(text)
        else:
            self.untold = text if door else self.untold
            self._note(text)

    def _moment(self, request: Request, turn: Entry, door: Door) -> _Moment:
        return _Moment(request, turn, door, self._clock(), self._mover.bodies.stops)


def _can(body: Body, step: Step) -> bool:
    try:
        return step.name in body.actions and body.actions[step.name].checked(step.args) is not None
    except BadInput:
        return False


def _is_stale(turn: Entry) -> bool:
    return (now() - turn.time).total_seconds() > STALE_S


def _is_sure(turn: Entry, before: Sequence[Entry]) -> bool:
    """Whether the message can be taken at its word."""
    if _is_stale(turn) or (turn.spoken and turn.spoken.confidence < SURELY_HEARD):
        return False
    if not (last := next((entry for entry in reversed(before) if entry.text), None)) or last.about_body:
        return True
    if last.role == "user":
        # "Whatever you do, don't... walk forward": speech that resumed before any reply is the same sentence.
        return not (turn.spoken and last.spoken) or (turn.time - last.time).total_seconds() > STALE_S
    return words_of(turn.text) not in [words_of(sentence) for sentence in SENTENCE_END.split(last.text)]
