import platform

import pytest
from numpy._core._multiarray_umath import __cpu_features__ as features

from indwell.errors import Unavailable
from indwell.models.machine import Machine, check_processor


@pytest.mark.parametrize(
    ("cores", "memory_gb", "gpus", "tier"),
    [
        (1, 1, {}, "tiny"),
        (2, 64, {}, "tiny"),
        (8, 4, {}, "tiny"),
        (4, 8, {}, "small"),
        (8, 16, {"old card": 2}, "standard"),
        (2, 16, {"card": 8}, "large"),
    ],
)
def test_the_tier_for_a_machine(cores, memory_gb, gpus, tier):
    assert Machine(cores, memory_gb, gpus, frozenset()).best_tier() == tier


@pytest.mark.parametrize(("maker", "build"), [("NVIDIA", "cu128"), ("AMD", "vulkan")])
def test_only_an_idle_gpu_gets_a_command(maker, build):
    notice = Machine(4, 16, {}, frozenset({maker})).idle_gpu()
    assert maker in notice and "pip install" in notice and notice.endswith(build)
    assert Machine(4, 16, {"card": 8}, frozenset({maker})).idle_gpu() is None
    assert Machine(4, 16, {}, frozenset()).idle_gpu() is None


def test_only_an_x86_processor_needs_avx2(monkeypatch):
    monkeypatch.setitem(features, "AVX2", False)
    monkeypatch.setattr(platform, "machine", lambda: "arm64")
    check_processor()
    monkeypatch.setattr(platform, "machine", lambda: "AMD64")
    with pytest.raises(Unavailable, match=r"lacks AVX2.*--llm-url"):
        check_processor()
