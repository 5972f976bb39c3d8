import json
import signal
import subprocess
from contextlib import contextmanager, suppress

import httpx
import psutil
import pytest
from support.servers import COMMAND, environment, eventually, run_indwell

# The shared server has fetched the models, so the only children here are sidecars.
pytestmark = [pytest.mark.models, pytest.mark.usefixtures("shared_server")]


@contextmanager
def bare_indwell(home):
    (home / "config.toml").write_text('port = 0\ntier = "tiny"')
    (browser := home / "browser").write_text(
        f'#!/bin/sh\necho "$1" > "{home}/draft"; mv "{home}/draft" "{home}/opened"'
    )
    browser.chmod(0o755)
    env = environment(home, BROWSER=str(browser), HF_HUB_OFFLINE="1")

    def hear_ctrl_c():  # A test run in the background ignores it, and children inherit that.
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(COMMAND, env=env, preexec_fn=hear_ctrl_c) as process:
        try:
            yield process
        finally:
            process.kill()


def alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


@pytest.mark.parametrize("moment", ["loading", "ready"])
@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT], ids=lambda how: how.name)
def test_no_sidecar_outlives_the_server(tmp_path, capfd, how, moment):
    with bare_indwell(tmp_path) as process:
        family = psutil.Process(process.pid).children
        eventually(lambda: len(family()) >= 2)
        if moment == "ready":
            eventually((tmp_path / "opened").exists)
            with httpx.Client(trust_env=False, follow_redirects=True, timeout=60) as browser:
                assert browser.get((tmp_path / "opened").read_text().strip()).raise_for_status().url.path == "/"
        children = family()
        process.send_signal(how)
        assert process.wait(60) == (-how if how == signal.SIGKILL else 0)
    eventually(lambda: not any(map(alive, children)))
    assert "Traceback" not in capfd.readouterr().err
    assert not json.loads(run_indwell(tmp_path, "status", "--json").stdout)["running"]
