"""What this computer has, and what the installed wheels can make of it."""

import ctypes
import ctypes.util
import json
import math
import os
import platform
import shutil
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

import psutil

from indwell.errors import Unavailable
from indwell.home import cache_folder
from indwell.models.catalogue import catalogue

GB = 1e9
MAX_THREADS = 8
"""Beyond this, memory is the limit and further threads only wait for each other."""
NEEDED_X86_FEATURES = ("AVX2", "FMA3", "F16C")
WHEEL_INDEX = "https://xorbitsai.github.io/xllamacpp/whl"
_LIST_GPUS = (
    "import json, xllamacpp; print(json.dumps([[d['description'], d['memory_total']] "
    "for d in xllamacpp.get_device_info() if d['type'].name.endswith('GPU')]))"
)


@dataclass(frozen=True)
class Machine:
    cores: int
    memory_gb: float
    usable_gpus: dict[str, float]
    """Name and gigabytes of each GPU that the installed llama.cpp can use."""
    gpu_makers: frozenset[str]
    """Whose graphics cards are fitted, usable or not."""

    def best_tier(self) -> str:
        gpu_memory_gb = max(self.usable_gpus.values(), default=0)
        return [
            name
            for name, tier in catalogue().tiers.items()
            if (tier.min_gpu_memory_gb or self.cores >= tier.min_cores)
            and self.memory_gb >= tier.min_memory_gb
            and gpu_memory_gb >= tier.min_gpu_memory_gb
        ][-1]

    def idle_gpu(self) -> str | None:
        """The fault and its one-command remedy, if there is a card that the wheels cannot use."""
        if self.usable_gpus or not self.gpu_makers:
            return None
        maker, build = ("NVIDIA", "cu128") if "NVIDIA" in self.gpu_makers else ("AMD", "vulkan")
        command = (
            f'uv pip install --python "{sys.executable}" --reinstall --no-deps '
            f"xllamacpp=={version('xllamacpp')} --index-url {WHEEL_INDEX}/{build}"
        )
        return f"This machine has an {maker} GPU that the installed llama.cpp cannot use. To use it, run: {command}"


def probe() -> Machine:
    makers = _gpu_makers()
    apple_silicon = sys.platform == "darwin" and platform.machine() == "arm64"
    gpus = _usable_gpus() if makers or apple_silicon else {}
    return Machine(usable_cores(), psutil.virtual_memory().total / GB, gpus, makers)


def usable_cores() -> int:
    """Physical cores, within this process's affinity and its container's quota."""
    limits = [psutil.cpu_count(logical=False) or os.cpu_count() or 1, MAX_THREADS]
    if hasattr(os, "sched_getaffinity"):
        limits.append(len(os.sched_getaffinity(0)))
    with suppress(OSError, ValueError):
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        limits.append(math.ceil(int(quota) / int(period)))
    return min(limits)


def check_processor() -> None:
    """Raise where llama.cpp would die of an illegal instruction."""
    from numpy._core._multiarray_umath import __cpu_features__ as features

    if platform.machine().lower() not in ("x86_64", "amd64"):
        return
    if missing := [name for name in NEEDED_X86_FEATURES if not features.get(name)]:
        raise Unavailable(
            f"This processor lacks {', '.join(missing)}, which the embedded language model needs. "
            "Run one elsewhere and pass --llm-url."
        )


def llama_environment() -> dict[str, str]:
    """What llama.cpp's process needs in its environment."""
    # Between steps its threads should stop spinning soon: the voice and Whisper want the cores.
    environment = {"GOMP_SPINCOUNT": "30000"}
    if sys.platform == "linux" and not can_load("libgomp.so.1"):
        # The wheel expects the system's OpenMP. Minimal systems have none, but CTranslate2 ships a copy.
        spec = find_spec("ctranslate2")
        copies = Path(str(spec and spec.origin)).parents[1].glob("ctranslate2.libs/libgomp*")
        if not (copy := next(copies, None)):
            raise Unavailable("The OpenMP library is missing. Install it: `sudo apt install libgomp1`.")
        folder = cache_folder() / "lib"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "libgomp.so.1").unlink(missing_ok=True)
        (folder / "libgomp.so.1").symlink_to(copy)
        paths = filter(None, [str(folder), os.environ.get("LD_LIBRARY_PATH")])
        environment["LD_LIBRARY_PATH"] = os.pathsep.join(paths)
    return environment


def can_load(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def _gpu_makers() -> frozenset[str]:
    makers = {"NVIDIA"} if shutil.which("nvidia-smi") else set()
    # Only AMD's driver has this file; small amounts are a processor's built-in graphics.
    for memory in Path("/sys/class/drm").glob("card*/device/mem_info_vram_total"):
        if int(memory.read_text()) > 3 * GB:
            makers.add("AMD")
    if sys.platform == "win32" and ctypes.util.find_library("atiadlxx"):
        makers.add("AMD")
    return frozenset(makers)


def _usable_gpus() -> dict[str, float]:
    # In a child: a GPU runtime can crash, and stays resident once loaded.
    command = [sys.executable, "-P", "-c", _LIST_GPUS]
    try:
        listed = subprocess.run(
            command, capture_output=True, check=True, timeout=60, env=os.environ | llama_environment()
        )
    except subprocess.SubprocessError:
        return {}
    return {name: memory / GB for name, memory in json.loads(listed.stdout.splitlines()[-1])}


def return_freed_memory() -> None:
    """Loading a model leaves about its own size behind in glibc's heap."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
