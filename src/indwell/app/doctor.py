"""Each fault that would spoil a conversation, with its remedy."""

import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from typing import Literal

from pydantic import BaseModel

from indwell.app.companion import EVERYTHING, Companion, Status
from indwell.errors import IndwellError
from indwell.home import cache_folder
from indwell.models.catalogue import catalogue
from indwell.models.machine import GB, check_processor, llama_environment, probe
from indwell.models.store import Store
from indwell.seeing.images import is_dark
from indwell.seeing.webcam import Webcam
from indwell.settings.seeing import SeeingSettings
from indwell.tasks import abandonable

LOW_DISK_GB = 1


class Finding(BaseModel):
    subject: str
    level: Literal["ok", "note", "fault"]
    detail: str


class Examination:
    def __init__(self) -> None:
        self.findings: list[Finding] = []

    @property
    def healthy(self) -> bool:
        return all(finding.level != "fault" for finding in self.findings)

    def report(self, subject: str, level: Literal["ok", "note", "fault"], detail: str) -> None:
        self.findings.append(Finding(subject=subject, level=level, detail=detail))

    @contextmanager
    def checking(self, subject: str) -> Iterator[None]:
        """An error inside becomes a finding, and the examination goes on."""
        try:
            yield
        except IndwellError as error:
            self.report(subject, "fault", str(error))

    def check_machine(self, *, embedded_model: bool) -> None:
        machine = probe()
        gpus = ", ".join(machine.usable_gpus) or "no usable GPU"
        self.report("machine", "ok", f"{machine.cores} cores, {machine.memory_gb:.0f} GB of memory, {gpus}")
        if embedded_model:
            with self.checking("processor"):
                check_processor()
                llama_environment()
            if remedy := machine.idle_gpu():
                self.report("gpu", "note", remedy)
        cache = next(folder for folder in (cache_folder(), *cache_folder().absolute().parents) if folder.exists())
        if (free_gb := shutil.disk_usage(cache).free / GB) < LOW_DISK_GB:
            self.report("disk", "fault", f"Only {free_gb:.1f} GB is free in {cache}. Free space or set INDWELL_CACHE.")

    def check_status(self, status: Status) -> None:
        for model in status.models:
            if model.state != "ready":
                detail = model.fault or f"{model.name} is {model.state}. See the logs folder in the home."
                self.report(model.role, "note" if model.state == "starting" else "fault", detail)
            elif model.restarts:
                detail = f"{model.name} on {model.device}, after {model.restarts} restarts. See the home's logs folder."
                self.report(model.role, "note", detail)
            else:
                self.report(model.role, "ok", f"{model.name} on {model.device}")
        known = {finding.detail for finding in self.findings}
        for notice in status.notices:
            if notice not in known:
                self.report("notice", "note", notice)

    def check_seeing(self, settings: SeeingSettings) -> None:
        """Takes one picture with the webcam, so no server should be using it."""
        if settings.url:
            self.report("vision", "ok", f"Stills are sent to {settings.url.host}.")
        if settings.webcam:
            with self.checking("webcam"), closing(Webcam(settings.webcam)) as webcam:
                if is_dark(webcam.grab()):
                    self.report("webcam", "note", "Its picture is black. Open its cover, or turn on a light.")
                else:
                    self.report("webcam", "ok", "It gives a picture.")

    async def try_models(self, companion: Companion) -> None:
        """Load what is already downloaded, to see where it really runs. The doctor downloads nothing."""
        if fault := companion.casting.fault:
            self.report("pack", "fault", fault)
        await abandonable(partial(self.check_seeing, companion.settings.seeing))
        store = Store(cache_folder())
        missing = {role: name for role, name in companion.planned_models().items() if not store.has(name)}
        for role, name in missing.items():
            source = catalogue().model(name).repository
            self.report(role, "note", f"{name} is not downloaded yet. Run `indwell`, which fetches it from {source}.")
        try:
            with self.checking("models"):
                await companion.start([role for role in EVERYTHING if role not in missing])
                self.check_status(await companion.status())
        finally:
            await companion.aclose()
