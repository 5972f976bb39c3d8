"""Searching and changing memories, tasks and the profile."""

from datetime import datetime
from typing import Annotated, Any, get_args

from fastapi import APIRouter, Query
from pydantic import BaseModel, ConfigDict, Field

from indwell.errors import BadInput
from indwell.memory import editing, forgetting
from indwell.memory.library import VAULT_NAME, Library
from indwell.memory.records import Kind, Record
from indwell.profiles import Person
from indwell.server.callers import Caller

MAX_RESULTS = 1000
Count = Annotated[int, Query(ge=1, le=MAX_RESULTS)]
Kinds = Annotated[list[Kind] | None, Query()]
router = APIRouter(prefix="/api")


class Remembered(BaseModel):
    id: str = Field(description="The id that it was imported with, or else its key.")
    key: str
    kind: Kind
    text: str
    speaker: str | None
    time: datetime | None
    conversation: str | None
    character: str | None
    body: str | None
    sources: list[str] = Field(description="The keys of what it was drawn from.")
    score: float | None = None

    @classmethod
    def of(cls, record: Record, score: float | None = None) -> "Remembered":
        optional = {name: getattr(record, name) or None for name in ("time", "conversation", "character", "body")}
        named = {"id": record.id or record.key, "key": record.key, "speaker": record.speaker or record.role or None}
        return cls(kind=record.kind, text=record.text, sources=list(record.sources), score=score, **named, **optional)  # type: ignore[arg-type]


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid")


class NewTask(_Request):
    text: str


class NewMemory(NewTask):
    pinned: bool = False


class Edit(_Request):
    text: str | None = None
    pinned: bool | None = None


class TaskEdit(_Request):
    done: bool


class Forgetting(_Request):
    text: str = Field(default="", max_length=editing.MAX_QUERY_CHARACTERS, description="An id, or words to look for.")
    everything: bool = False
    at_most: int = Field(default=forgetting.MAX_UNSEEN, ge=0, description="With more matches, nothing is forgotten.")


class Forgotten(BaseModel):
    forgotten: int
    matches: list[Remembered]


@router.get("/memory/search")
async def search(caller: Caller, q: str, k: Count = 10, kind: Kinds = None) -> list[Remembered]:
    return [Remembered.of(hit.record, hit.score) for hit in await caller.memory.run(editing.search, q, k, kind or ())]


@router.get("/memory")
async def listing(
    caller: Caller, k: Count = 50, skip: Annotated[int, Query(ge=0, lt=2**31)] = 0, kind: Kinds = None
) -> list[Remembered]:
    """The latest first."""
    return list(map(Remembered.of, await caller.memory.run(editing.listing, kind or get_args(Kind), k, skip)))


@router.post("/memory", status_code=201)
async def add(caller: Caller, request: NewMemory) -> Remembered:
    """It is on the disk when this answers."""
    return Remembered.of(await caller.memory.run(editing.add, request.text, pin=request.pinned))


@router.post("/memory/forget")
async def forget_matching(caller: Caller, request: Forgetting) -> Forgotten:
    if request.everything == bool(request.text.strip()):
        raise BadInput("Give either the text to forget, or everything.")
    if request.everything:
        return Forgotten(forgotten=await caller.memory.run(forgetting.forget_everything), matches=[])
    matches, done = await caller.memory.run(forgetting.forget_named, request.text, request.at_most)
    return Forgotten(
        forgotten=len(matches) * done, matches=[] if done else list(map(Remembered.of, matches[:MAX_RESULTS]))
    )


@router.get("/memory/{key:path}")
async def read(caller: Caller, key: str) -> Remembered:
    return Remembered.of(await caller.memory.run(Library.get, key))


@router.patch("/memory/{key:path}")
async def edit(caller: Caller, key: str, request: Edit) -> Remembered:
    return Remembered.of(await caller.memory.run(editing.edit, key, request.text, pin=request.pinned))


@router.delete("/memory/{key:path}", status_code=204)
async def forget(caller: Caller, key: str) -> None:
    await caller.memory.run(lambda library: forgetting.forget(library, [library.get(key)]))


@router.get("/tasks")
async def tasks(caller: Caller, done_too: bool = False) -> list[Remembered]:
    return list(map(Remembered.of, await caller.memory.run(editing.tasks, done_too=done_too)))


@router.post("/tasks", status_code=201)
async def add_task(caller: Caller, request: NewTask) -> Remembered:
    return Remembered.of(await caller.memory.run(editing.add_task, request.text))


@router.patch("/tasks/{task:path}")
async def complete_task(caller: Caller, task: str, request: TaskEdit) -> Remembered:
    """By its key, or by words that describe only one."""
    return Remembered.of(await caller.memory.run(editing.complete_task, task, done=request.done))


@router.get("/profile")
async def profile(caller: Caller) -> dict[str, Any]:
    caller.check_private()
    return {"id": caller.profile.id, "vault": str(caller.profile.folder / VAULT_NAME)} | caller.person.model_dump()


@router.patch("/profile")
async def update_profile(caller: Caller, request: Person) -> dict[str, Any]:
    """A guest cannot leave guest mode here: that takes the command line, or the profile's file."""
    caller.check_private()
    changes = request.model_dump(exclude_unset=True)
    if "trust" in changes:
        changes["trust"] = caller.person.trust.model_dump() | changes["trust"]
    person = caller.profile.update(**changes)
    await caller.refresh()
    return person.model_dump()
