import httpx
import psutil
import pytest
from support.realtime import realtime, text_of
from support.servers import TOKEN, eventually

pytestmark = pytest.mark.models


@pytest.mark.parametrize(("role", "path"), [("language", "/completion"), ("voice", "/speak")])
@pytest.mark.parametrize("headers", [{}, {"Authorization": f"Bearer {TOKEN}"}])
def test_a_sidecar_listens_on_loopback_and_wants_its_own_key(server, role, path, headers):
    connections = psutil.Process(server.model(role)["pid"]).net_connections()
    ((host, port),) = [each.laddr for each in connections if each.status == psutil.CONN_LISTEN]
    assert host == "127.0.0.1"
    assert httpx.post(f"http://{host}:{port}{path}", headers=headers, trust_env=False, timeout=60).status_code == 401


def kill_in_mid_reply(server, client, role):
    """A short reply can be over before the signal lands, so this tries again."""
    for _ in range(4):
        eventually(lambda: server.http.get("/healthz").is_success)
        child = psutil.Process(server.model(role)["pid"])
        client.write("Tell me a long story about a lighthouse keeper and his cat.")
        client.sdk.response.create()
        client.until("response.output_audio.delta")
        child.kill()
        while (event := client.next()).type != "response.done":
            pass
        if event.response.status != "completed":
            break
        eventually(lambda child=child: server.model(role)["pid"] != child.pid)
    return event.response


@pytest.mark.parametrize(("role", "log"), [("language", "language-model.log"), ("voice", "voice-engine.log")])
def test_a_killed_sidecar_costs_one_reply(server, role, log):
    with realtime(server) as client:
        failed = kill_in_mid_reply(server, client, role)
        assert failed.status == "failed"
        assert [event.error.code for event in client.of("error")] == ["model_failed"]
        if role == "language":
            assert "went wrong" in text_of(failed)
            assert client.sound(failed).seconds > 1
        client.write("Say hello.")
        following = client.respond()
    assert following.status == "completed"
    assert client.sound(following).seconds > 0
    assert server.model(role)["restarts"]
    assert "restarting" in (server.home / "logs" / log).read_text()
