"""The running companion: its models, and the profiles that share them."""

import asyncio
from collections.abc import Collection
from contextlib import AsyncExitStack, suppress
from dataclasses import asdict
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from indwell.app.casting import Casting
from indwell.app.eyes import Eyes
from indwell.app.resident import Resident
from indwell.app.tiers import TierFinder
from indwell.app.wardrobe import Wardrobe
from indwell.app.welcoming import Welcoming
from indwell.conversation.cast import Cast
from indwell.conversation.embodiment import Embodiment
from indwell.conversation.faculties import Faculties
from indwell.conversation.recollection import Recollection
from indwell.conversation.service import Conversation
from indwell.errors import IndwellError, ModelFailed, Unavailable
from indwell.hearing.ears import WhisperEars
from indwell.hearing.wake.service import Wake
from indwell.hearing.whisper import gpu_usable
from indwell.home import Home, cache_folder
from indwell.languages import load_language
from indwell.languages.memory_words import load_memory_words
from indwell.memory.service import Memory
from indwell.models.arbiter import Arbiter
from indwell.models.catalogue import catalogue
from indwell.models.embedded import EmbeddedModel
from indwell.models.encoders import Embedder, Reader
from indwell.models.machine import probe, return_freed_memory
from indwell.models.remote import RemoteModel
from indwell.models.sidecar import State
from indwell.models.store import Store
from indwell.packs import Character, Pack
from indwell.profiles import Person, Profiles
from indwell.settings import Settings
from indwell.speaking.voices import Voices
from indwell.tasks import Tasks, abandonable, together

Role = Literal["hearing", "language", "voice", "memory"]
EVERYTHING: tuple[Role, ...] = ("hearing", "language", "voice", "memory")


class ModelStatus(BaseModel):
    role: Role
    name: str
    device: str
    state: State
    pid: int | None = None
    restarts: int = 0
    fault: str | None = None


class Status(BaseModel):
    ready: bool
    loading: bool
    version: str
    tier: str
    pack: str
    profile: str
    character: str
    models: list[ModelStatus]
    notices: list[str]


class Companion:
    """Making one checks the settings and the pack. `start` loads the models, and `aclose` ends them."""

    def __init__(self, settings: Settings, home: Home) -> None:
        self.settings = settings
        self.home = home
        self.language = load_language(settings.language)
        self.casting = Casting(home, settings.pack, self.language, self._recast)
        self.library = self.casting.library
        self.profiles = Profiles(home)
        self.profiles.get(settings.profile).person()
        machine = probe()
        self._store = Store(cache_folder())
        self._arbiter = Arbiter(machine.cores)
        self._tiers = TierFinder(machine, cache_folder(), self._arbiter, home.logs, settings.llm.timeout_s)
        self._tier = self._tiers.first_choice(settings.tier).tier
        self._notices = list(filter(None, [None if settings.llm.url else machine.idle_gpu()]))
        self._names: dict[Role, str] = {}
        fixed = settings.hearing.language != "auto"
        heard_language = settings.hearing.language if fixed else settings.language
        self._ears = WhisperEars(self._arbiter, heard_language, settings.hearing.vocabulary, fixed=fixed)
        self.voices = Voices(home, settings, self._store, self._arbiter)
        self._model: EmbeddedModel | RemoteModel | None = None
        self._embedder: Embedder | None = None
        self._reader: Reader | None = None
        self._faculties: Faculties | None = None
        self._loaded = False
        self._residents: dict[str, Resident] = {}
        self._moving_in = asyncio.Lock()
        self._resources = AsyncExitStack()
        self.wardrobe = Wardrobe(home, settings, self.conversation_of)
        self.wake = Wake(home, settings.wake)
        self.eyes = Eyes(settings, home, self._store, self._arbiter, self.wardrobe)
        self.welcoming = Welcoming(home, self.eyes.sight, self._store, self._arbiter, self.wardrobe, self.resident)
        self.door_faults: dict[str, str] = {}
        """What is wrong with a door that heals by itself, by its name."""
        self._ears.expected = lambda: [*self.wardrobe.expected_words(), self.pack.name]

    @property
    def pack(self) -> Pack:
        return self.casting.pack

    @property
    def character(self) -> Character:
        return self.casting.cast.part(self.language.code, "").character

    @property
    def embodiment(self) -> Embodiment:
        if not (self._faculties and self._faculties.embodiment):
            raise Unavailable("The language model is not loaded yet. Try again in a moment.", code="not_ready")
        return self._faculties.embodiment

    @property
    def ears(self) -> WhisperEars:
        if not self._ears.device:
            raise Unavailable("Hearing is not loaded. Start Indwell with `indwell`.", code="not_ready")
        return self._ears

    async def resident(self, profile_id: str | None = None) -> Resident:
        """The owner's profile, unless another is named."""
        if not self._loaded:
            raise _still_loading()
        await self.casting.refresh()
        resident = await self._move_in(profile_id or self.settings.profile)
        await resident.refresh()
        return resident

    async def conversation_of(self, profile_id: str) -> Conversation:
        return (await self.resident(profile_id)).conversation

    def hush(self) -> None:
        for resident in self._residents.values():
            resident.hush()

    async def switch(self, name: str) -> None:
        """The voice is loaded first, so that it changes together with the rest."""
        pack = await asyncio.to_thread(self.library.get, name)
        if self.voices.status():
            await self.voices.prepare(pack.character(self.language.code).voice, self.language.code)
        await self.casting.switch(pack)

    async def rehearsal(self, pack: Pack, *, aloud: bool) -> Conversation:
        """A conversation with no memory and no body, which its caller closes."""
        if not (self._loaded and self._faculties):
            raise _still_loading()
        character, cast = pack.character(self.language.code), Cast(pack.character, pack.languages, self.language)
        if aloud:
            await self.voices.prepare(character.voice, self.language.code)
        return Conversation(
            cast, self._faculties, Recollection(None, Person(), character, self.language, model_is_local=True)
        )

    def planned_models(self) -> dict[Role, str]:
        """The models that `start` tries first."""
        tier = catalogue().tiers[self._tier]
        planned: dict[Role, str] = {
            "hearing": tier.hearing_on_gpu if tier.hearing_on_gpu and gpu_usable() else tier.hearing,
            "memory": load_memory_words(self.language.code).embedder,
        }
        if voice := self.voices.planned(self.character.voice, self.language.code):
            planned["voice"] = voice
        return planned if self.settings.llm.url else planned | {"language": tier.language_model}

    async def start(self, roles: Collection[Role] = EVERYTHING) -> None:
        """A command that only writes need not wait for hearing or a voice."""
        self._resources.push_async_callback(self._arbiter.drain)
        self._resources.push_async_callback(self.voices.aclose)
        starters = {"hearing": self._start_hearing, "language": self._start_language, "voice": self._start_voice}
        starters["memory"] = self._start_memory
        starting = [starters[role] for role in EVERYTHING if role in roles]
        starting += [self._start_reader] if "memory" in roles and "language" in roles else []
        if all(self._store.has(name) for role, name in self.planned_models().items() if role in roles):
            await together(*(start() for start in starting))
        else:
            # One progress bar at a time, and a speed check that has the processor to itself.
            for start in starting:
                await start()
        if self._model:
            self._faculties = Faculties(self._model, self._ears, self.voices.voice_for, self.settings.hearing.patience)
            self._faculties.wake, self._faculties.sight = self.wake, self.eyes.sight
            self._faculties.embodiment = Embodiment(
                self.wardrobe.mover,
                self._model,
                self._language_model_name,
                self._embedder,
                self._faculties.floor,
                self._faculties.own_voice,
                native_tools=isinstance(self._model, RemoteModel),
            )
        self._resources.push_async_callback(self._move_out)
        owner = await self._move_in(self.settings.profile)
        if isinstance(self._model, EmbeddedModel):
            self._model.sidecar.on_restart = owner.conversation.read_ahead
        self._resources.push_async_callback((tasks := Tasks()).close)
        tasks.start(self.casting.watch())
        if self._model and "hearing" in roles:  # A single command fits only what it comes to need.
            tasks.start(self.wardrobe.learn_words())
        return_freed_memory()
        self._loaded = True
        tasks.start(self.eyes.run(self._tier))
        tasks.start(self.welcoming.run())

    async def aclose(self) -> None:
        self._loaded = False
        try:
            await self.wardrobe.aclose()
        finally:
            await self._resources.aclose()

    async def status(self, profile_id: str | None = None) -> Status:
        profile_id, models = profile_id or self.settings.profile, []
        if self._ears.device:
            models.append(
                ModelStatus(role="hearing", name=self._names["hearing"], device=self._ears.device, state="ready")
            )
        if isinstance(remote := self._model, RemoteModel):
            if remote.fault:
                await _reach(remote)
            state: State = "unreachable" if remote.fault else "ready"
            name = remote.name or "?"
            models.append(
                ModelStatus(role="language", name=name, device=remote.address, state=state, fault=remote.fault)
            )
        elif isinstance(self._model, EmbeddedModel):
            facts = {key: getattr(self._model.sidecar, key) for key in ("device", "state", "pid", "restarts")}
            models.append(ModelStatus(role="language", name=self._names["language"], **facts))
        models += [ModelStatus(role="voice", **asdict(voice)) for voice in self.voices.status()[:1]]
        if self._embedder:
            models.append(ModelStatus(role="memory", name=self._embedder.name, device="CPU", state="ready"))
        personal = self._residents[profile_id].notices if profile_id in self._residents else []
        return Status(
            ready=self._loaded and all(model.state == "ready" for model in models),
            loading=not self._loaded,
            version=version("indwell"),
            tier=self._tier,
            pack=self.pack.id,
            profile=profile_id,
            character=self.character.name,
            models=models,
            notices=[
                *self._notices,
                *filter(None, [*(model.fault for model in models), self.wardrobe.fault, self.casting.fault]),
                *self.voices.notices,
                *self.wake.notices,
                *self.eyes.notices,
                *self.welcoming.notices,
                *self.door_faults.values(),
                *personal,
            ],
        )

    def _language_model_name(self) -> str:
        if isinstance(remote := self._model, RemoteModel):
            return f"{remote.name} at {remote.address}"
        return self._names["language"]

    async def _move_in(self, profile_id: str) -> Resident:
        async with self._moving_in:
            profile, known = self.profiles.get(profile_id), self._residents.get(profile_id)
            if known and known.profile == profile:
                return known
            if known:
                await self._residents.pop(profile_id).aclose()
            resident = Resident(
                profile,
                Memory(profile, self.language.code, self._arbiter, self._embedder, self._reader),
                self._recollection,
                partial(Conversation, self.casting.cast, self._faculties, profile=profile.id)
                if self._faculties
                else None,
            )
            async with AsyncExitStack() as unless_started:
                unless_started.push_async_callback(resident.aclose)
                await resident.start(warm=not self._loaded)
                unless_started.pop_all()
            return self._residents.setdefault(profile_id, resident)

    async def _move_out(self) -> None:
        while self._residents:
            await self._residents.popitem()[1].aclose()

    async def _start_memory(self) -> None:
        name = self.planned_models()["memory"]
        try:
            self._embedder = await asyncio.to_thread(Embedder, await self._fetch(name), self._arbiter.cores)
            self.wardrobe.embed = self._embedder.embed
        except IndwellError as error:
            self._notices.append(f"Memories are found by their words alone, because {name} is not in use: {error}")

    async def _start_reader(self) -> None:
        if name := load_memory_words(self.language.code).reader:
            try:
                self._reader = await asyncio.to_thread(Reader, await self._fetch(name), self._arbiter.cores)
            except IndwellError as error:
                self._notices.append(f"Questions must use a memory's own words, because {name} is not in use: {error}")

    async def _fetch(self, name: str) -> Path:
        return await abandonable(partial(self._store.fetch, name))

    async def _start_language(self) -> None:
        if self.settings.llm.url:
            self._model = RemoteModel(self.settings.llm)
            self._resources.push_async_callback(self._model.close)
            await _reach(self._model)
            return
        self._model, choice = await self._tiers.start(self.settings.tier)
        self._resources.push_async_callback(self._model.sidecar.close)
        self._tier, self._names["language"] = choice.tier, catalogue().tiers[choice.tier].language_model
        self._notices += choice.notices

    async def _start_hearing(self) -> None:
        best, plain = self.planned_models()["hearing"], catalogue().tiers[self._tier].hearing
        try:
            await self._ears.start(await self._fetch(name := best))
        except IndwellError as error:
            if best == plain:
                raise
            self._notices.append(f"{best} is not in use: {error}")
            await self._ears.start(await self._fetch(name := plain))
        self._names["hearing"] = name

    async def _start_voice(self) -> None:
        await self.voices.prepare(self.character.voice, self.language.code)

    async def _recast(self) -> None:
        async with self._moving_in:
            for resident in self._residents.values():
                await resident.recast(self.casting.cast)

    def _recollection(self, memory: Memory | None, person: Person) -> Recollection:
        local = not isinstance(self._model, RemoteModel) or self._model.is_local
        return Recollection(memory, person, self.character, self.language, model_is_local=local)


def _still_loading() -> Unavailable:
    return Unavailable("Indwell is still loading its models. Try again in a moment.", code="not_ready")


async def _reach(remote: RemoteModel) -> None:
    """A server that is down may yet be started, so it is a notice and no reason to stop."""
    with suppress(ModelFailed):
        await remote.check()
