"""Recognition while Indwell runs: who is enrolled, whom to follow and whom to greet."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from indwell.app.resident import Resident
from indwell.app.wardrobe import Wardrobe
from indwell.app.watching import Post, Watch
from indwell.bodies.actions import Step
from indwell.bodies.body import Body
from indwell.errors import BadInput, IndwellError
from indwell.home import Home
from indwell.household.attendance import Arrival
from indwell.household.lookout import Lookout
from indwell.household.matching import identify, kinds_in
from indwell.household.register import Register
from indwell.household.sightings import Sighting
from indwell.languages.household_words import load_household_words
from indwell.models.arbiter import Arbiter, Urgency
from indwell.models.store import Store
from indwell.profiles import Profile, Profiles
from indwell.profiles.household import Kind, Member
from indwell.seeing.cameras import Camera
from indwell.seeing.sight import Sight
from indwell.tasks import Tasks, together
from indwell.work.movement import Asker, resource_of, step_of

REVIEW_S = {True: 0.5, False: 2}
"""By whether any camera is watched."""
RETRY_S = 60
GREETING_WAIT_S = 1
MOTION_DELAY_S = 0.3
"""The words go first, since they would wait for a moving body to come to rest."""


class Welcoming:
    def __init__(
        self,
        home: Home,
        sight: Sight,
        store: Store,
        arbiter: Arbiter,
        wardrobe: Wardrobe,
        resident: Callable[[str], Awaitable[Resident]],
    ) -> None:
        self.lookout = Lookout(store, home.logs)
        self._cameras = sight.cameras
        self._profiles = Profiles(home)
        self._arbiter = arbiter
        self._wardrobe = wardrobe
        self._resident = resident
        self._registers: dict[Path, Register] = {}
        self._watches: dict[Post, asyncio.Task[None]] = {}
        self._asked_to_follow: set[tuple[Body, str]] = set()
        """With the profile that it had then."""
        self._faults: dict[Camera, str] = {}
        self._unreadable: list[str] = []
        self._tasks = Tasks()
        sight.recognise = self._names_in

    @property
    def notices(self) -> list[str]:
        return list(dict.fromkeys([*self._unreadable, *self._faults.values()]))

    async def run(self) -> None:
        """From when the other models are loaded until it is cancelled."""
        self._tasks.start(self._note_requests_to_follow())
        try:
            while True:
                if self._wardrobe.serving:
                    await self._review()
                await self.lookout.close_if_idle()
                await self._cameras.changed.wait(REVIEW_S[bool(self._watches)])
        finally:
            await self._tasks.close()
            await self.lookout.close()
            for register in self._registers.values():
                with suppress(IndwellError):
                    await register.close()

    def register_of(self, resident: Resident) -> Register:
        resident.check_private()
        return self._register(resident.profile)

    async def sightings(self, jpeg: bytes, kind: Kind, urgency: Urgency = Urgency.AHEAD) -> list[Sighting]:
        await self.lookout.prepare(kind)
        return await self._arbiter.run(urgency, partial(self.lookout.sightings, jpeg, kind), cores=1)

    async def recognise(
        self, register: Register, jpeg: bytes, *, in_turn: bool = False
    ) -> list[tuple[Sighting, Member | None]]:
        """From left to right. It looks only for the kinds that are enrolled. A turn waits for no download."""
        kinds = [kind for kind in kinds_in(register.household) if not in_turn or self.lookout.is_fetched(kind)]
        urgency = Urgency.REPLY if in_turn else Urgency.AHEAD
        found = [each for kind in kinds for each in await self.sightings(jpeg, kind, urgency)]
        found.sort(key=lambda sighting: sighting.place.right)
        return list(zip(found, identify(register.household, found), strict=True))

    async def _names_in(self, profile: str, jpeg: bytes) -> list[str | None] | None:
        if not (host := await self._host_of(profile)):
            return None
        found = await self.recognise(self.register_of(host), jpeg, in_turn=True)
        return [member.name if member else None for seen, member in found if member or seen.kind == "person"]

    def _register(self, profile: Profile) -> Register:
        if profile.folder not in self._registers:
            self._registers[profile.folder] = Register(profile.folder)
        return self._registers[profile.folder]

    async def _review(self) -> None:
        wanted, unreadable = set[Post](), []
        for camera in [camera for camera in self._cameras.all.values() if camera.watches_room]:
            try:
                host = await self._host_of(camera.profile)
                quiet_s = host.conversation.quiet_s if host and not host.conversation.moving else 0
                if host and (arrivals := await self.register_of(host).due(quiet_s)):
                    self._tasks.start(self._greet(host, arrivals))
                wanted.add(self._post(camera, host))
            except (IndwellError, OSError) as error:
                unreadable.append(f"Nobody is recognised. {error}")
                wanted.add(self._post(camera, None))
        self._unreadable, wanted = unreadable, {post for post in wanted if post.body or post.register}
        for post in self._watches.keys() - wanted:
            self._watches.pop(post).cancel()
            self._faults.pop(post.camera, None)
        for post in wanted - self._watches.keys():
            self._watches[post] = self._tasks.start(self._keep_watching(post))

    async def _host_of(self, profile: str) -> Resident | None:
        """Whose household it is to look for, if anyone's. A profile without one is not even opened."""
        if not kinds_in(self._register(self._profiles.get(profile)).household):
            return None
        resident = await self._resident(profile)
        try:
            resident.check_private()
        except BadInput:
            return None
        return resident

    def _post(self, camera: Camera, host: Resident | None) -> Post:
        register = self.register_of(host) if host else None
        members = register.household.members if register else ()
        body = self._wardrobe.bodies.all.get(camera.body or "")
        state = body.report() if body and body.connected and not body.held else {}
        invited = (body, camera.profile) in self._asked_to_follow or any(member.kind == "person" for member in members)
        follows = invited and state.get("following") and not state.get("asleep")
        enrolled = frozenset((member.id, member.model) for member in members)
        return Post(camera, body if follows else None, register, host.conversation if host else None, enrolled)

    async def _keep_watching(self, post: Post) -> None:
        while not post.camera.gone:
            try:
                await Watch(post, self.lookout, self._arbiter).run()
            except IndwellError as error:
                self._faults[post.camera] = f"No face is followed or recognised. {error}"
                await asyncio.sleep(RETRY_S)
                self._faults.pop(post.camera, None)

    async def _note_requests_to_follow(self) -> None:
        """A body is willing to follow from the start, but that alone is no reason to open its camera."""
        queue = self._wardrobe.mover.queue
        while True:
            await queue.changed.wait()
            for body in self._wardrobe.bodies.all.values():
                running = [record for record in queue.using(resource_of(body.id)) if "sent" in record.stages]
                if any(step_of(record.item).name == "follow_face" for record in running):
                    self._asked_to_follow.add((body, body.entry.profile))

    async def _greet(self, resident: Resident, arrivals: Sequence[Arrival]) -> None:
        """Whatever stands in its way, a greeting is not tried again."""
        arrived = {arrival.member for arrival in arrivals}
        members = [member for member in self._register(resident.profile).household.members if member.id in arrived]
        if members:
            body = next((arrival.body for arrival in arrivals if arrival.body), None)
            welcome = self._welcome(resident.profile.id, body, self._wardrobe.bodies.stops)
            await together(self._say_hello(resident, members, body), welcome)

    async def _say_hello(self, resident: Resident, members: Sequence[Member], body: str | None) -> None:
        people, pets = ([member.name for member in members if member.kind == kind] for kind in ("person", "pet"))
        conversation = resident.conversation
        text = load_household_words(conversation.language.code).greeting(people, pets)
        # What is kept reaches the language model, which on another machine is told nothing that was not said to it.
        kept = bool(people) and conversation.recollection.shows_model
        for speaker in dict.fromkeys([body, None]):
            try:
                await conversation.announcer.say(text, body=speaker, wait_s=GREETING_WAIT_S, kept=kept)
            except IndwellError as error:
                if error.code == "no_speaker":
                    continue
            return

    async def _welcome(self, profile: str, body_id: str | None, stops: int) -> None:
        await asyncio.sleep(MOTION_DELAY_S)
        body = self._wardrobe.bodies.all.get(body_id or "")
        if body and body.connected and "welcome" in body.actions and not (body.moving or body.report().get("asleep")):
            with suppress(IndwellError):
                asker = Asker(profile, "arrival", person=False)
                await self._wardrobe.mover.ask(body, [Step("welcome")], asker, stops=stops)
