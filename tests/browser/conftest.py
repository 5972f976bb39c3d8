import pytest
from support.scripted_llm import ScriptedLLM
from support.servers import eventually, serve

NEW_PROFILE = {"name": "", "mode": "companion"}


@pytest.fixture(scope="module")
def scripted_pair(tmp_path_factory):
    with ScriptedLLM() as llm, serve(tmp_path_factory.mktemp("home"), "--llm-url", llm.url) as server:
        yield llm, server


@pytest.fixture
def llm(scripted_pair):
    llm, _ = scripted_pair
    llm.reset()
    return llm


@pytest.fixture
def scripted(scripted_pair, llm):
    """Real hearing and a real voice around `llm`, at the start of a new conversation."""
    _, server = scripted_pair
    server.http.delete("/api/conversation").raise_for_status()
    return server


@pytest.fixture
def blank(scripted):
    """As `scripted`, with nothing remembered and a profile as new, before and after the test."""

    def clear():
        # Through its file, since the API does not let a guest leave.
        (scripted.home / "profiles" / "default" / "profile.toml").write_text("version = 1\n")
        eventually(lambda: scripted.http.get("/api/profile").json().items() >= NEW_PROFILE.items())
        scripted.http.post("/api/memory/forget", json={"everything": True}).raise_for_status()

    clear()
    yield scripted
    clear()
