from socket import socket

import pytest
from support.scripted_llm import ScriptedLLM

from indwell.errors import ModelFailed
from indwell.models.language_model import Message
from indwell.models.remote import RemoteModel
from indwell.settings import LanguageModelSettings


@pytest.fixture
def llm():
    with ScriptedLLM() as llm:
        yield llm


async def ask(url, **settings):
    model = RemoteModel(LanguageModelSettings(url=url, **settings))
    try:
        return "".join([piece async for piece in model.reply([Message("user", "Tea?")], 50)])
    finally:
        await model.close()


@pytest.mark.parametrize("path", ["", "/", "/v1", "/v1/", "/v1/chat/completions"])
async def test_the_url_as_people_give_it(llm, path):
    assert await ask(f"http://127.0.0.1:{llm.port}{path}") == llm.reply
    assert (llm.requests[0]["model"], llm.requests[0]["authorization"]) == ("scripted", None)


async def test_the_named_model_and_key_are_sent(llm):
    await ask(llm.url, model="big", api_key="secret")
    assert (llm.requests[0]["model"], llm.requests[0]["authorization"]) == ("big", "Bearer secret")


@pytest.mark.parametrize(
    ("script", "timeout_s", "words"),
    [
        ({"status": 401}, 60, "HTTP 401"),
        ({"break_after_words": 2}, 60, "broke off"),
        ({"first_delay_s": 60}, 0.2, "did not answer in time"),
        ({"stall_after_words": 2}, 0.2, "did not answer in time"),
    ],
)
async def test_a_failure_is_explained(llm, script, timeout_s, words):
    vars(llm).update(script)
    with pytest.raises(ModelFailed, match=words):
        await ask(llm.url, model="big", timeout_s=timeout_s)


async def test_a_server_that_is_down_is_explained():
    with socket() as deaf, pytest.raises(ModelFailed, match="cannot be reached"):
        deaf.bind(("127.0.0.1", 0))
        await ask(f"http://127.0.0.1:{deaf.getsockname()[1]}")
