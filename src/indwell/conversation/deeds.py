"""From a conversation's words to a body's motion. Reading is free; only an accepted turn acts."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import regex

from indwell.bodies.actions import Action, Step
from indwell.bodies.body import Body
from indwell.bodies.words import Again, Answer, Inquiry, Named, Phrasebook, Reader, Reading, Request, Unable, stop_in
from indwell.conversation.accounts import account
from indwell.conversation.doors import Door
from indwell.conversation.embodiment import Embodiment
from indwell.conversation.errands import Errands, Moment
from indwell.conversation.history import Entry
from indwell.errors import BadInput
from indwell.languages import words_of
from indwell.memory.records import now
from indwell.models.language_model import Message
from indwell.work.items import MAX_GAP_S, Record
from indwell.work.movement import MAX_STEPS, Asker, resource_of

OFFER_S = 15
STALE_S = 15
"""A message that is answered later than this after it was said no longer moves anything by itself."""
SURELY_HEARD = 0.4
MESSAGES_KEPT = 64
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
        self._errands = Errands(self._mover, profile, self._report, self._await_yes)
        self._offer: Moment | None = None
        self._stops_before: dict[str, int] = {}
        """By message. A stop that comes between a command and its answer overrules it."""
        self._stopped: tuple[str, Stop] | None = None
        """The message that last stopped the bodies, until it has been answered."""

    @property
    def bodies(self) -> list[Body]:
        """Those that can do anything."""
        return [body for body in self._mover.bodies.of(self._profile) if body.actions]

    async def close(self) -> None:
        await self._errands.close()

    def hear(self, text: str, message_id: str, door: str, *, whole: bool, over_reply: bool) -> None:
        """Every transcript passes here first, before anything has judged it."""
        self._stops_before.setdefault(message_id, self._mover.bodies.stops)
        if len(self._stops_before) > MESSAGES_KEPT:
            del self._stops_before[next(iter(self._stops_before))]
        bodies = self.bodies
        moving, again = any(body.moving for body in bodies), self._stopped and self._stopped[0] == message_id
        listens = bodies and (moving or (whole and not again))
        if listens and (language := self._stop_in(text, over_reply=over_reply)):
            self._mover.bodies.stop(Asker(self._profile, door).facts, bodies)
            self._stopped = message_id, Stop(language)

    def read(self, text: str) -> Meaning | None:
        if not self.bodies:
            return None
        if language := self._stop_in(text):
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
            case Again() if (latest := self._errands.latest) and latest.turn is previous:
                sure = self._clock() - latest.at < MAX_GAP_S and _is_sure(turn, before)
                return await self._request(replace(latest.request, clear=sure), turn, door)
            case Request():
                return await self._request(replace(meaning, clear=meaning.clear and _is_sure(turn, before)), turn, door)
            case Interpreted(request, tested):
                waivable = _is_sure(turn, before) and not self._reader.vetoed(turn.text)
                return await self._request(request, turn, door, waivable=waivable, tested=tested)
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

    def _stop_in(self, text: str, *, over_reply: bool = False) -> str | None:
        bodies = self.bodies
        moving, names = any(body.moving for body in bodies), (self._character(), *(body.entry.name for body in bodies))
        return stop_in(text, moving=moving, over_reply=over_reply, names=names, likeliest=self._language)

    @property
    def _reader(self) -> Reader:
        return self._reader_of(self._actions)

    def _reader_of(self, actions: Mapping[str, Action]) -> Reader:
        names = {body.id: body.entry.name for body in self.bodies}
        return Reader(list(actions.values()), names, self._character(), self._language)

    def _abilities(self, meaning: Inquiry | Unable) -> str:
        words, bodies = Phrasebook(meaning.language), self.bodies
        if isinstance(meaning, Unable) and meaning.reason == "servo":
            return words.phrases.servo
        if not any(body.connected for body in bodies):
            return words.phrases.not_connected.format(body=bodies[0].entry.name)
        phrase = words.phrases.cannot if isinstance(meaning, Unable) else words.phrases.abilities
        return phrase.format(abilities=words.abilities(list(self._actions.values())))

    async def _last_request(self) -> list[Record]:
        resources = {resource_of(body.id) for body in self.bodies}
        ours = await self._mover.queue.latest(MAX_STEPS, lambda resource, _: resource in resources)
        last = max(ours, key=lambda record: record.item.created_at, default=None)
        steps = [record for record in ours if last and record.item.correlation_id == last.item.correlation_id]
        return sorted(steps, key=lambda record: record.item.id)

    async def _answer(self, offer: Moment, answer: Answer | Named, turn: Entry, door: Door) -> Deed | None:
        request, phrases = offer.request, Phrasebook(offer.request.language).phrases
        if isinstance(answer, Answer) and not answer.yes:
            return Deed(phrases.declined)
        said_at = turn.spoken.began_at if turn.spoken else self._clock()
        stopped = self._mover.bodies.stopped_since(offer.stops, *self.bodies)
        if said_at - offer.at > OFFER_S or stopped or _is_stale(turn):
            return Deed(phrases.lapsed)
        if isinstance(answer, Named):
            return await self._request(replace(request, body=answer.body), turn, door)
        return await self._request(replace(request, clear=request.clear or bool(request.body)), turn, door)

    async def _request(
        self, request: Request, turn: Entry, door: Door, *, waivable: bool = False, tested: bool = False
    ) -> Deed:
        words, bodies = Phrasebook(request.language), self.bodies
        meant = [body for body in bodies if body.id == (request.body or door.body)] or bodies
        present = [body for body in meant if body.connected]
        request = self._as_meant_for(present, request, turn.text)
        phrases, move = words.phrases, words.doing(request.steps, self._actions)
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
        started, setback = await self._errands.start(body, self._moment(request, turn, door))
        return Deed(setback or will, started)

    def _as_meant_for(self, bodies: Sequence[Body], request: Request, text: str) -> Request:
        """The words "turn left" are a walk to one body and a glance to another."""
        if len(bodies) != 1 or all(_can(bodies[0], step) for step in request.steps):
            return request
        reading = self._reader_of(bodies[0].actions).read(text)
        return replace(reading, clear=reading.clear and request.clear) if isinstance(reading, Request) else request

    def _await_yes(self, offer: Moment) -> None:
        self._offer = offer

    def _report(self, text: str, door: Door | None) -> None:
        if door and door.tell:
            door.tell(text)
        else:
            self.untold = text if door else self.untold
            self._note(text)

    def _moment(self, request: Request, turn: Entry, door: Door) -> Moment:
        return Moment(request, turn, door, self._clock(), self._stops_before.get(turn.id, self._mover.bodies.stops))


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
    last = next((entry for entry in reversed(before) if entry.text), None)
    if not last or (last.by_engine and not last.literal):
        return True
    if last.role == "user":
        # "Whatever you do, don't... walk forward": speech that resumed before any reply is the same sentence.
        return not (turn.spoken and last.spoken) or (turn.time - last.time).total_seconds() > STALE_S
    return words_of(turn.text) not in [words_of(sentence) for sentence in SENTENCE_END.split(last.text)]
