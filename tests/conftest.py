import pytest
from hypothesis import settings
from support.servers import serve

settings.register_profile("quick", derandomize=True, deadline=None, database=None, max_examples=150)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    """No test may touch the home of whoever runs it."""
    monkeypatch.setenv("INDWELL_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("INDWELL_TOKEN", raising=False)


@pytest.fixture(scope="session")
def shared_server(tmp_path_factory):
    with serve(tmp_path_factory.mktemp("home")) as running:
        yield running


@pytest.fixture
def server(shared_server):
    """The real tiny tier, at the start of a new conversation."""
    shared_server.http.delete("/api/conversation").raise_for_status()
    return shared_server
