import asyncio
from types import SimpleNamespace

import pytest

from indwell.app import tiers
from indwell.errors import ModelFailed, Unavailable
from indwell.models.catalogue import catalogue
from indwell.models.machine import Machine

pytestmark = pytest.mark.looptime

LAPTOP = Machine(8, 16, {}, frozenset())
TIER_OF = {tier.language_model: name for name, tier in catalogue().tiers.items()}


@pytest.fixture
def world(monkeypatch, tmp_path):
    """Models without weights. `faults` says what is wrong with each tier."""
    faults, fetched, running = {}, [], set()

    def fetch(_, name):
        fetched.append(tier := TIER_OF[name])
        if faults.get(tier) == "missing":
            raise Unavailable("Could not download it.")
        return tier

    async def at_once(work):
        return work()

    class Model:
        def __init__(self, *_, **__):
            self.sidecar = self

        async def start(self, tier):
            self.tier, self.reused_tokens = tier, faults.get(tier) != "forgetful"
            running.add(tier)
            if faults.get(tier) == "broken":
                raise ModelFailed("It did not start.")

        async def close(self):
            running.remove(self.tier)

        async def prefill(self, messages):
            pass

        next_pieces = prefill

        async def reply(self, messages, max_tokens):
            await asyncio.sleep(2 if faults.get(self.tier) == "slow" else 0.2)
            yield "Soup."

    async def start(asked="auto", machine=LAPTOP):
        fetched.clear()
        return (await tiers.TierFinder(machine, tmp_path, None, tmp_path, 30).start(asked))[1]

    monkeypatch.setattr(tiers.Store, "fetch", fetch)
    monkeypatch.setattr(tiers, "abandonable", at_once)
    monkeypatch.setattr(tiers, "EmbeddedModel", Model)
    return SimpleNamespace(faults=faults, fetched=fetched, running=running, start=start)


@pytest.mark.parametrize(
    ("fault", "words"),
    [("missing", "download"), ("broken", "did not start"), ("slow", "2.0 s"), ("forgetful", "whole conversation")],
)
async def test_a_tier_falls_back_says_so_and_is_remembered(world, fault, words):
    world.faults["standard"] = fault
    choice = await world.start()
    assert (choice.tier, world.running) == ("small", {"small"})
    assert words in choice.notices[0] and "--tier standard" in choice.notices[0]
    assert await world.start() == choice
    assert world.fetched == ["small"]


async def test_a_changed_machine_or_a_damaged_record_means_a_new_search(world, tmp_path):
    assert (await world.start(machine=Machine(2, 4, {}, frozenset()))).tier == "tiny"
    assert (await world.start()).tier == "standard"
    (tmp_path / "tier.json").write_text("{")
    assert (await world.start()).tier == "standard"


async def test_a_tier_asked_for_by_name_may_be_slow_and_is_not_remembered(world):
    world.faults["large"] = "slow"
    assert [(await world.start(asked)).tier for asked in ("large", "auto")] == ["large", "standard"]


async def test_when_nothing_works_nothing_is_remembered(world):
    world.faults.update(standard="missing", small="missing", tiny="broken")
    with pytest.raises(ModelFailed):
        await world.start()
    assert not world.running
    world.faults.clear()
    assert (await world.start()).tier == "standard"


async def test_an_old_processor_is_refused_before_any_download(world, monkeypatch):
    monkeypatch.setattr("platform.machine", lambda: "x86_64")
    monkeypatch.setattr("indwell.models.machine.NEEDED_X86_FEATURES", ["UNHEARD_OF"])
    with pytest.raises(Unavailable, match="UNHEARD_OF"):
        await world.start()
    assert not world.fetched
