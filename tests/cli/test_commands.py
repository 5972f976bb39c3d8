import json
import os
import socket
import subprocess

import pytest
from support.recordings import recording
from support.scripted_llm import ScriptedLLM
from support.servers import COMMAND, environment, run_indwell

from indwell.audio import decode


@pytest.fixture
def home(tmp_path):
    (tmp_path / "config.toml").write_text('port = 0\ntier = "tiny"')
    return tmp_path


@pytest.fixture
def llm():
    with ScriptedLLM() as llm:
        yield llm


@pytest.fixture
def no_models(tmp_path):
    return {"INDWELL_CACHE": str(tmp_path / "cache"), "HF_HUB_OFFLINE": "1"}


def output(result):
    assert result.returncode == 0, result.stderr
    assert "Traceback" not in result.stderr
    return result.stdout


def complaint(result):
    assert result.returncode == 1
    (line,) = result.stderr.splitlines()
    return line


def assert_light(result):
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"fastapi", "numpy", "onnxruntime"}


@pytest.mark.parametrize(("argument", "words"), [("--help", "doctor"), ("status", "not running"), ("--version", ".")])
def test_light_commands_load_nothing_heavy(home, argument, words):
    result = run_indwell(home, argument, PYTHONPROFILEIMPORTTIME="1")
    assert words in output(result)
    assert_light(result)


def test_the_token_is_made_once_and_kept_private(home):
    first, second = (output(run_indwell(home, "token", INDWELL_TOKEN="")) for _ in range(2))
    assert first == second and len(first) > 32
    assert (home / "token.json").stat().st_mode & 0o077 == 0
    (home / "token.json").write_text("[]")
    assert "Delete it" in complaint(run_indwell(home, "token", INDWELL_TOKEN=""))
    assert "ASCII" in complaint(run_indwell(home, "token", INDWELL_TOKEN="schlüssel"))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["serve", "--tier", "huge"], "no tier 'huge'"),
        (["serve", "--port", "99999"], "65535"),
        (["serve", "--host", "ü..b"], "Check --host"),
        (["ask"], "nothing to ask"),
        (["ask", "--audio", "missing.wav"], "Cannot read missing.wav"),
        (["ask", "Hello", "--out", "missing/reply.wav"], "Cannot write"),
    ],
)
def test_a_mistake_gets_one_sentence(home, no_models, arguments, words):
    assert words in complaint(run_indwell(home, *arguments, **no_models))


def test_a_home_that_cannot_be_used(home):
    assert "INDWELL_HOME" in complaint(run_indwell(home / "config.toml", "status"))
    (home / "token.json").mkdir()
    assert "token.json" in complaint(run_indwell(home, "token", INDWELL_TOKEN=""))


def test_a_busy_port(home, no_models):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = run_indwell(home, "serve", "--port", taken.getsockname()[1], **no_models)
    assert "already in use" in complaint(result)


def test_ask_reads_a_pipe_and_keeps_control_characters_from_the_terminal(home, llm, no_models):
    llm.reply = "Very \x1b]0;title\x07well."
    command = [*COMMAND, "ask", "--llm-url", llm.url]
    env = environment(home, PYTHONIOENCODING="utf-8", **no_models)
    shown = subprocess.run(command, env=env, input=b"Caf\xe9?\n", capture_output=True, check=True).stdout
    assert b"well." in shown and b"\x1b" not in shown
    assert llm.requests[0]["messages"][-1]["content"] == "Caf\ufffd?"


def test_chat_remembers_forgets_and_survives_a_failed_turn(home, llm, no_models):
    llm.replies.extend(["First.", "", "Third.", "Fourth."])
    result = run_indwell(home, "chat", "--llm-url", llm.url, stdin="a\n\nb\nc\n/new\nd\n/quit\ne\n", **no_models)
    assert output(result).splitlines() == ["Wren: First.", "Wren: Third.", "Wren: Fourth."]
    assert "empty reply" in result.stderr
    assert ["First." in str(request["messages"]) for request in llm.requests] == [False, True, True, False]


def findings(result):
    report = json.loads(result.stdout)
    assert result.returncode == (not report["ok"])
    return {check["subject"]: f"{check['level']}: {check['detail']}" for check in report["checks"]}


def test_doctor_names_every_fault_and_downloads_nothing(home, llm, no_models):
    llm.status = 500
    with socket.create_server(("127.0.0.1", 0)) as taken:
        (home / "config.toml").write_text(f'port = {taken.getsockname()[1]}\n[llm]\nurl = "{llm.url}"')
        found = findings(run_indwell(home, "doctor", "--json", **no_models))
    assert found["port"].startswith("fault") and "--port" in found["port"]
    assert found["language"].startswith("fault") and "HTTP 500" in found["language"]
    assert "not downloaded" in found["voice"]
    assert not (home / "cache").exists()


def test_doctor_notices_an_idle_gpu(home, no_models):
    (home / "nvidia-smi").touch(0o755)
    result = run_indwell(home, "doctor", PATH=f"{home}{os.pathsep}{os.environ['PATH']}", **no_models)
    assert "NVIDIA GPU" in result.stdout and "pip install" in result.stdout


def test_a_mistyped_key_stops_the_start(home, no_models):
    (home / "config.toml").write_text("port = 0\nteir = 'tiny'")
    assert "did you mean 'tier'?" in complaint(run_indwell(home, "serve", **no_models))


@pytest.mark.models
def test_doctor_says_where_each_model_runs(server, home):
    for each in (home, server.home):
        found = findings(run_indwell(each, "doctor", "--json"))
        assert all(" on " in found[role] and "fault" not in found[role] for role in ("hearing", "language", "voice"))


@pytest.mark.models
def test_ask_hears_and_speaks_with_no_server_and_no_network(shared_server, home):
    (home / "in.wav").write_bytes(recording("What is the capital of France?").wav())
    result = run_indwell(
        home, "ask", "--audio", home / "in.wav", "--out", home / "out.wav", "--json", HF_HUB_OFFLINE="1"
    )
    assert "france" in json.loads(output(result))["heard"].lower()
    assert decode((home / "out.wav").read_bytes()).seconds > 0.3


@pytest.mark.models
def test_commands_use_the_running_server(server):
    asked = output(run_indwell(server.home, "ask", "Hello!", "--tier", "tiny"))
    chatted = output(run_indwell(server.home, "chat", stdin="Good morning."))
    history = [message["text"] for message in server.http.get("/api/conversation").json()["messages"]]
    assert history == ["Hello!", asked.strip(), "Good morning.", chatted.removeprefix("Wren: ").strip()]
    status = run_indwell(server.home, "status", PYTHONPROFILEIMPORTTIME="1")
    assert f"Wren is ready at {server.url}" in output(status)
    assert_light(status)
    assert json.loads(output(run_indwell(server.home, "status", "--json")))["url"] == server.url
    assert f"{server.url}/signin?ticket=" in output(run_indwell(server.home, BROWSER="true"))


@pytest.mark.models
@pytest.mark.parametrize(
    ("arguments", "variables", "words"),
    [
        (["serve", "--port", "0"], {}, "Another Indwell"),
        (["ask", "Hello", "--pack", "moss"], {}, "leave out --pack"),
        (["ask", "Hello"], {"INDWELL_TOKEN": "wrong"}, "another token"),
        (["ask", "--audio", __file__], {}, "not WAV"),
    ],
)
def test_mistakes_leave_the_running_server_alone(server, arguments, variables, words):
    assert words in complaint(run_indwell(server.home, *arguments, **variables))
    assert (server.home / "server.json").exists()
    assert server.http.get("/healthz").is_success
