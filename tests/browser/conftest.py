import pytest
from support.scripted_llm import ScriptedLLM
from support.servers import serve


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
