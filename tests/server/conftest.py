import subprocess
from contextlib import ExitStack
from functools import partial
from unittest.mock import patch

import pytest
from support.scripted_llm import ScriptedLLM
from support.servers import serve


@pytest.fixture(scope="session")
def scripted_setup(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    (home / "config.toml").write_text('allowed_hosts = ["den.example"]')
    with ExitStack() as stack:
        llm, errors = stack.enter_context(ScriptedLLM()), stack.enter_context((home / "errors").open("w"))
        with patch("subprocess.Popen", partial(subprocess.Popen, stderr=errors)):
            server = stack.enter_context(serve(home, "--llm-url", llm.url))
        yield server, llm, stack.enter_context((home / "errors").open())


@pytest.fixture
def llm(scripted_setup):
    llm = scripted_setup[1]
    yield llm
    llm.resume.set()
    llm.reset()


@pytest.fixture
def scripted(scripted_setup, llm):
    """Real hearing and voice around a scripted language model. No test may make it print a traceback."""
    server, _, errors = scripted_setup
    server.http.delete("/api/conversation").raise_for_status()
    yield server
    server.http.get("/api/status").raise_for_status()
    assert "Traceback" not in errors.read()
