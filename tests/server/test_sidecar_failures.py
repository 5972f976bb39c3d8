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
    eventually(lambda: server.http.get("/healthz").is_success)
    child = psutil.Process(server.model(role)["pid"])
    client.write("Tell me a long story about a lighthouse keeper and his cat.")
    client.sdk.response.create()
    client.until("response.output_audio.delta")
    child.kill()
    while (event := client.next()).type != "response.done":
        pass
    eventually(lambda: server.model(role)["pid"] != child.pid)
    return event.response


def check_recovery(server, client, role, log):
    client.write("Say hello.")
    following = client.respond()
    assert following.status == "completed"
    assert client.sound(following).seconds > 0
    assert server.model(role)["restarts"]
    assert "restarting" in (server.home / "logs" / log).read_text()


def test_a_killed_language_model_costs_one_reply(server):
    with realtime(server) as client:
        # A short reply can be over before the signal lands.
        replies = (kill_in_mid_reply(server, client, "language") for _ in range(4))
        failed = next(reply for reply in replies if reply.status != "completed")
        assert failed.status == "failed"
        assert [event.error.code for event in client.of("error")] == ["model_failed"]
        assert "went wrong" in text_of(failed)
        assert client.sound(failed).seconds > 1
        check_recovery(server, client, "language", "language-model.log")


def test_a_killed_voice_costs_no_reply(server):
    with realtime(server) as client:
        reply = kill_in_mid_reply(server, client, "voice")
        assert (reply.status, client.of("error")) == ("completed", [])
        assert client.sound(reply).seconds > 1
        check_recovery(server, client, "voice", "piper-voice-engine.log")
