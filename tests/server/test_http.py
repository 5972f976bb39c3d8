import io
import json
from base64 import b64decode, b64encode
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import openai
import pytest
import soundfile
from openai.types import Model
from openai.types.chat import ChatCompletion, ChatCompletionChunk
from support.realtime import sdk
from support.recordings import recording

from indwell.audio import Sound, decode

pytestmark = pytest.mark.models

HELLO = [{"role": "user", "content": "Hello!"}]
TURNS, CHAT = "/api/turns", "/v1/chat/completions"


def test_chat_completion_on_the_real_model(server):
    with sdk(server) as client:
        raw = client.chat.completions.with_raw_response.create(model="wren", messages=HELLO)
    assert ChatCompletion.model_validate_json(raw.text).choices[0].message.content


@pytest.mark.parametrize("finish_reason", ["stop", "length"])
def test_streamed_chat_completion(scripted, llm, finish_reason):
    llm.finish_reason = finish_reason
    with sdk(scripted) as client:
        stream = client.chat.completions.create(model="wren", messages=HELLO, stream=True)
        choices = [ChatCompletionChunk.model_validate(chunk.to_dict()).choices[0] for chunk in stream]
    assert "".join(choice.delta.content or "" for choice in choices) == llm.reply
    assert [choice.finish_reason for choice in choices] == [None] * (len(choices) - 1) + [finish_reason]


def test_a_clients_own_history_is_used_under_the_persona(scripted, llm):
    said = [*HELLO, {"role": "assistant", "content": "Hi."}, {"role": "user", "content": "Tea?"}]
    system = {"role": "developer", "content": [{"type": "text", "text": "Be brief."}]}
    scripted.http.post(CHAT, json={"messages": [system, *said]}).raise_for_status()
    first, *rest = llm.requests[-1]["messages"]
    assert first["content"].index("Wren") < first["content"].index("Be brief.")
    assert rest[-3:] == said


def test_models_and_schema(scripted):
    with sdk(scripted) as client:
        assert [Model.model_validate(model.to_dict()).id for model in client.models.list()] == ["wren"]
    assert {TURNS, CHAT, "/healthz"} <= scripted.http.get("/openapi.json").json()["paths"].keys()


def test_a_text_turn_tells_what_was_said_from_what_was_shown(scripted, llm):
    llm.reply = "[happy] Here it is.\n```\nx = 1\n```"
    answer = scripted.http.post(TURNS, json={"text": "Code?", "speak": True}).json()
    assert (answer["heard"], answer["said"], answer["emotion"]) == ("Code?", "Here it is.", "happy")
    assert (answer["actions"], answer["proposal"]) == ([], None)
    assert "x = 1" in answer["shown"]
    assert 0 < answer["visemes"][-1]["at_ms"] / 1000 <= decode(b64decode(answer["audio"])).seconds + 0.01


@pytest.mark.parametrize(
    ("kind", "rate", "channels"), [("WAV", 11_025, 6), ("FLAC", 96_000, 2), ("OGG", 37_800, 3), ("MP3", 44_100, 2)]
)
def test_a_turn_from_an_audio_file(scripted, llm, kind, rate, channels):
    samples, file = recording("What is the capital of France?", rate=rate).samples, io.BytesIO()
    soundfile.write(file, np.tile(samples[:, None], channels), rate, format=kind)
    answer = scripted.http.post(TURNS, json={"audio": b64encode(file.getvalue()).decode()}).json()
    assert "france" in answer["heard"].lower()
    assert (answer["language"], answer["said"]) == ("en", llm.reply)


def test_turns_that_arrive_together_are_all_answered(scripted, llm):
    with ThreadPoolExecutor() as pool:
        answers = list(pool.map(lambda text: scripted.http.post(TURNS, json={"text": text}).json(), "abcd"))
    assert [(answer["heard"], answer["said"]) for answer in answers] == [(text, llm.reply) for text in "abcd"]


def audio(content):
    return {"audio": b64encode(content).decode()}


BAD_REQUESTS = {
    "corrupt audio": (TURNS, audio(b"RIFF" + bytes(range(200))), 400, "damaged"),
    "empty audio": (TURNS, audio(b""), 400, "empty"),
    "silent audio": (TURNS, audio(Sound(np.zeros(16_000, np.float32), 16_000).wav()), 400, "no speech"),
    "one sample": (TURNS, audio(Sound(np.ones(1, np.float32), 48_000).wav()), 400, "no speech"),
    "not base64": (TURNS, {"audio": "A"}, 422, "audio"),
    "nothing": (TURNS, {}, 400, "empty"),
    "long text": (TURNS, {"text": "x" * 9000}, 400, "longer than"),
    "mistyped field": (TURNS, {"txet": "hi"}, 422, "txet"),
    "half a character as a field": (TURNS, {"\ud83d": "hi"}, 422, "not valid"),
    "wrong type": (TURNS, {"text": 5}, 422, "text"),
    "not JSON": (TURNS, b"text=hi", 422, "JSON"),
    "not UTF-8": (TURNS, b'{"text": "\xe9"}', 400, "parsing"),
    "endless nesting": (TURNS, b"[" * 100_000, 400, "parsing"),
    "oversized": (TURNS, 97 * 2**20, 413, "larger than"),
    "no messages": (CHAT, {"messages": []}, 422, "messages"),
    "no question": (CHAT, {"messages": [{"role": "assistant", "content": "Hi."}]}, 400, "user's"),
    "an image": (CHAT, {"messages": [{"role": "user", "content": [{"type": "image_url"}]}]}, 400, "only text"),
    "unknown route": ("/api/dance", {}, 404, "Not Found"),
}


def post(server, path, body):
    content = json.dumps(body) if isinstance(body, dict) else bytes(body)
    return server.http.post(path, content=content, headers={"Content-Type": "application/json"})


@pytest.mark.parametrize(("path", "body", "status", "words"), BAD_REQUESTS.values(), ids=BAD_REQUESTS)
def test_a_bad_request_is_explained_and_leaves_no_trace(scripted, path, body, status, words):
    response = post(scripted, path, body)
    assert response.status_code == status
    assert words in response.json()["error"]["message"]
    assert scripted.http.get("/api/conversation").json()["messages"] == []


def test_a_body_of_undeclared_length_is_limited_too(scripted):
    assert scripted.http.post("/signin", content=iter([b" " * 3000] * 2)).status_code == 413


@pytest.mark.parametrize("path", [TURNS, CHAT])
def test_half_a_character_from_either_side_does_no_harm(scripted, llm, path):
    llm.reply, half = "Fine \ud83d then.", "Half \ud83d"
    messages = [{"role": role, "content": half} for role in ("system", "user", "assistant", "user")]
    assert "then." in post(scripted, path, {"text": half} if path == TURNS else {"messages": messages}).text
    assert scripted.http.get("/api/conversation").is_success


def test_a_failing_model_is_reported_until_it_is_back(scripted, llm):
    llm.status = 500
    response = scripted.http.post(TURNS, json={"text": "Hello?"})
    assert (response.status_code, response.json()["error"]["code"]) == (503, "model_failed")
    assert scripted.http.get("/healthz").status_code == 503
    assert "HTTP 500" in scripted.http.get("/api/status").json()["notices"][-1]
    llm.status = 200
    assert scripted.http.post(TURNS, json={"text": "Hello?"}).json()["said"] == llm.reply
    assert scripted.http.get("/api/status").json()["notices"] == []


def test_a_stream_that_breaks_off_ends_in_an_error(scripted, llm):
    llm.reply, llm.stall_after_words, llm.break_after_words = "One is fine. Two is fine. Three is not.", 5, 7
    with sdk(scripted) as client, pytest.raises(openai.APIError, match="broke off"):
        for _ in client.chat.completions.create(model="wren", messages=HELLO, stream=True):
            llm.resume.set()
