"""The work queue and the audit log."""

import asyncio
from itertools import islice
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request
from pydantic import BaseModel

from indwell.app.companion import Companion
from indwell.bodies.words import Phrasebook
from indwell.errors import BadInput
from indwell.outcomes import State
from indwell.server.callers import Visitor, asker_of
from indwell.work.items import Record, Wanted
from indwell.work.movement import resource_of

MAX_LISTED = 1000
Limit = Annotated[int, Query(ge=1, le=MAX_LISTED)]


class WorkView(BaseModel):
    id: str
    type: str
    source: str
    owner: str
    priority: int
    resource: str
    deadline: float | None
    correlation_id: str
    after: str | None
    attempts: int
    body: str
    name: str
    args: dict[str, Any]
    state: State
    reason: str
    why: str
    reference: str
    stages: dict[str, float]


class Finding(BaseModel, extra="forbid"):
    state: Literal["completed", "failed"]


def view_of(record: Record, companion: Companion) -> WorkView:
    known, reason = record.outcome or record, record.outcome.reason if record.outcome else ""
    return WorkView(
        **record.item.model_dump(),
        **record.item.content,
        state=record.state,
        reason=reason,
        why=reason and Phrasebook(companion.language.code).reason(reason),
        reference=known.reference,
        stages={"queued": record.item.created_at} | known.stages,
    )


def routes(companion: Companion) -> APIRouter:
    router = APIRouter(prefix="/api")
    wardrobe, mover = companion.wardrobe, companion.wardrobe.mover

    def seen_by(profile: str | None, body_id: str | None = None) -> Wanted:
        """What it asked for, and what its bodies were asked."""
        own = {resource_of(body.id) for body in wardrobe.bodies.of(profile)}
        return lambda resource, owner: (
            (profile in (None, owner) or resource in own) and (body_id is None or resource == resource_of(body_id))
        )

    async def found(item_id: str, profile: str | None) -> Record:
        await wardrobe.open_work()
        if (record := await mover.queue.get(item_id)) and seen_by(profile)(record.item.resource, record.item.owner):
            return record
        raise BadInput("There is no work with that id. `indwell work list` shows the latest.", code="not_found")

    @router.get("/actions/{item_id}")
    @router.get("/work/{item_id}")
    async def show(item_id: str, profile: Visitor) -> WorkView:
        return view_of(await found(item_id, profile), companion)

    @router.post("/actions/{item_id}/renew")
    async def renew(item_id: str, profile: Visitor) -> WorkView:
        """Keeps a continuous action going for three more seconds."""
        mover.renew((record := await found(item_id, profile)).item.id)
        return view_of(record, companion)

    @router.post("/actions/{item_id}/release")
    async def release(item_id: str, profile: Visitor) -> WorkView:
        """Brings a continuous action to an orderly end."""
        mover.release(record := await found(item_id, profile))
        return view_of(record, companion)

    @router.get("/work")
    async def latest(profile: Visitor, limit: Limit = 50, body: str | None = None) -> list[WorkView]:
        """Newest first. What is unknown is always included."""
        await wardrobe.open_work()
        seen = seen_by(profile, body)
        records = await mover.queue.latest(limit, seen)
        unknown = [each for each in mover.queue.unknown.values() if seen(each.item.resource, each.item.owner)]
        wanted = list({record.item.id: record for record in records + unknown}.values())
        wanted.sort(key=lambda each: (each.item.created_at, each.item.id), reverse=True)
        kept = wanted[:limit] + [each for each in wanted[limit:] if each.state == "unknown"]
        return [view_of(record, companion) for record in kept[:MAX_LISTED]]

    @router.post("/work/{item_id}/cancel")
    async def cancel(item_id: str, profile: Visitor) -> WorkView:
        """Cancelling a movement that is running stops its body."""
        await mover.queue.cancel(record := await found(item_id, profile))
        return view_of(record, companion)

    @router.post("/work/{item_id}/resolve")
    async def resolve(item_id: str, finding: Finding, profile: Visitor, request: Request) -> WorkView:
        """Say what really came of an action whose outcome is unknown. Nothing is sent again."""
        await mover.resolve(record := await found(item_id, profile), finding.state, asker_of(request))
        return view_of(record, companion)

    @router.get("/audit")
    async def audit(profile: Visitor, limit: Limit = 100, body: str | None = None) -> list[dict[str, Any]]:
        """Newest first."""
        own = {each.id for each in wardrobe.bodies.of(profile)}

        def wanted(line: dict[str, Any]) -> bool:
            about = {line["body"], *line.get("reached", ())}
            return (profile is None or line["body"] in own) and (body is None or body in about)

        return await asyncio.to_thread(
            lambda: list(islice(filter(wanted, wardrobe.bodies.audit.newest_first()), limit))
        )

    return router
