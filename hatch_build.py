"""Bundles the libraries that 3D faces need, where npm can fetch them. Without them all else still works."""

import json
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

MANIFEST = "package.json"
ENTRY = "src/indwell/server/static/face/vrm-libraries.js"
VENDOR = "src/indwell/server/static/vendor"
QUIET_AND_QUICK = ["--prefer-offline", "--fetch-retries=0", "--no-audit", "--no-fund", "--no-update-notifier"]
REACH_TIMEOUT_S = 10
WORK_TIMEOUT_S = 120


class BundleHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # Files that git ignores are otherwise left out.
        build_data["artifacts"].append(f"/{VENDOR}/")
        root = Path(self.root)
        if _is_current(root):
            return
        try:
            _bundle(root)
        except (OSError, subprocess.SubprocessError) as error:
            self.app.display_warning(f"The libraries for VRM faces were not bundled: {error}")


def _is_current(root: Path) -> bool:
    bundle = root / VENDOR / "vrm.js"
    return bundle.exists() and all(
        bundle.stat().st_mtime >= (root / name).stat().st_mtime for name in (MANIFEST, ENTRY)
    )


def _bundle(root: Path) -> None:
    """Works in a folder of its own, so that it needs no lint tools and leaves the checkout's node_modules alone."""
    if not (npm := shutil.which("npm")):
        raise FileNotFoundError("npm is not installed.")
    manifest = json.loads((root / MANIFEST).read_text(encoding="utf-8")) | {"devDependencies": {}}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        work = Path(folder)

        def run(*arguments: str, timeout_s: int = WORK_TIMEOUT_S) -> None:
            command = [npm, *arguments, *QUIET_AND_QUICK]
            subprocess.run(command, cwd=work, check=True, timeout=timeout_s, stdout=subprocess.DEVNULL)

        (work / MANIFEST).write_text(json.dumps(manifest), encoding="utf-8")
        (work / ENTRY).parent.mkdir(parents=True)
        shutil.copy(root / ENTRY, work / ENTRY)
        # One small question first, so that a network which never answers is given up on soon.
        run("view", "esbuild", "version", timeout_s=REACH_TIMEOUT_S)
        run("install", "--ignore-scripts")
        run("run", "build")
        shutil.copytree(work / VENDOR, root / VENDOR, dirs_exist_ok=True)
