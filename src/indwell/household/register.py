"""One profile's household while Indwell runs: who is enrolled, and who is here."""

import asyncio
import logging
import math
import time
from collections.abc import Callable, Collection
from pathlib import Path

from indwell.home import write_private
from indwell.household.attendance import Arrival, Attendance, Record
from indwell.profiles.household import Household, HouseholdFile, Member

RECORD_NAME = "attendance.json"
SAVE_EVERY_S = 300
log = logging.getLogger(__name__)


class Register:
    def __init__(self, folder: Path, clock: Callable[[], float] = time.time) -> None:
        self._file = HouseholdFile(folder)
        self._record = folder / RECORD_NAME
        self._clock = clock
        self._saving = asyncio.Lock()
        self._saved_at = -math.inf
        try:
            self._attendance = Attendance(Record.model_validate_json(self._record.read_bytes()))
        except (OSError, ValueError):  # At worst, someone is greeted once too often.
            self._attendance = Attendance()

    @property
    def household(self) -> Household:
        return self._file.read()

    def is_here(self, member: Member) -> bool:
        return self._attendance.is_here(member.id, self._clock())

    async def change(self, edit: Callable[[Household], Household]) -> Household:
        household = await asyncio.to_thread(self._file.change, edit)
        await self._save()
        return household

    def introduce(self, member: Member) -> None:
        self._attendance.introduce(member.id, self._clock())

    async def observe(self, seen: Collection[str], body: str | None) -> None:
        """One look through one camera."""
        manners, now = (household := self.household).manners, self._clock()
        greeted = {"person": manners.greet_people, "pet": manners.greet_pets}
        members = [member for member in household.members if member.id in seen]
        back = self._attendance.observe([member.id for member in members], body, manners, now)
        self._attendance.pass_over([member.id for member in members if not greeted[member.kind]])
        if back or abs(now - self._saved_at) > SAVE_EVERY_S:
            await self._save()

    async def due(self, quiet_s: float) -> list[Arrival]:
        """Those to greet now. It is saved first, so that a crash cannot lead to a second greeting."""
        if due := self._attendance.due(quiet_s, self.household.manners, self._clock()):
            await self._save()
        return due

    async def close(self) -> None:
        if self._saved_at > -math.inf:
            await self._save()

    async def _save(self) -> None:
        async with self._saving:
            self._attendance.keep_only([member.id for member in self.household.members])
            self._saved_at, record = self._clock(), self._attendance.record
            try:
                if record.members:
                    await asyncio.to_thread(write_private, self._record, record.model_dump_json())
                else:
                    self._record.unlink(missing_ok=True)
            except OSError as error:
                log.warning("Cannot write %s: %s", self._record, error.strerror)
