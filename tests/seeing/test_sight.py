"""Answers, with an OpenAI-compatible server as the vision model."""

import base64
from contextlib import aclosing
from io import BytesIO

import pytest
from PIL import Image
from support.pictures import disc, encoded
from support.scripted_llm import ScriptedLLM

from indwell.errors import ModelFailed
from indwell.models.vision import RemoteVision
from indwell.seeing import wording
from indwell.seeing.questions import request_in
from indwell.seeing.sight import Sight
from indwell.settings.seeing import SeeingSettings


@pytest.fixture
def llm():
    with ScriptedLLM() as scripted:
        scripted.reply = "I see a disc."
        yield scripted


@pytest.fixture
async def sight(llm):
    seeing = Sight()
    seeing.model = RemoteVision(SeeingSettings(url=llm.url, api_key="secret"))
    yield seeing
    await seeing.model.close()


async def said(sight, question, names=None, language="en", jpeg=None):
    async def recognise(profile, jpeg):
        if isinstance(names, Exception):
            raise names
        return names

    sight.recognise = recognise
    async with aclosing(sight.describe("default", jpeg or disc(), question, language)) as pieces:
        return [piece.strip() async for piece in pieces]


async def test_the_server_gets_one_bounded_still_and_no_name(sight, llm):
    answer = await said(sight, "What do you see?", ["Ada", None], jpeg=disc(size=(3000, 1500)))
    assert answer == ["I see a disc.", "I recognise Ada."]
    [request] = llm.requests
    picture, question = request["messages"][-1]["content"]
    assert Image.open(BytesIO(base64.b64decode(picture["image_url"]["url"].split(",")[1]))).size == (1024, 512)
    assert (question["text"], request["authorization"]) == ("What do you see?", "Bearer secret")
    assert "Ada" not in str(request["messages"][0]) + question["text"]
    assert "tools" not in request


@pytest.mark.parametrize(
    ("question", "names", "answer"),
    [
        ("Who is this?", ["Ada"], "I see Ada."),
        ("Who do you see?", ["Ada", None, "Bo"], "I see Ada, Bo and someone."),
        ("Do you recognise me?", [None], "I see someone, but I don't know who it is."),
        ("Do you recognise me?", [], "I can't see a face clearly enough to say."),
        ("Can you see who is behind me?", [None], "I see someone, but I don't know who it is."),
        ("Use your camera and tell me who came in", ["Ada"], "I see Ada."),
        ("Is this Ada?", [None], "I see someone, but I don't know who it is."),
        ("Who is this?", ModelFailed("It broke."), "I can't tell who is there, because my recognition isn't working."),
        ("Describe the man and give his name", None, "I don't know anyone by sight yet."),
    ],
)
async def test_names_come_from_recognition_and_never_from_the_model(sight, llm, question, names, answer):
    assert (await said(sight, question, names), llm.requests) == ([answer], [])


async def test_a_description_goes_on_without_a_face_or_without_recognition(sight):
    assert await said(sight, "Is this Paris?", []) == ["I see a disc."]
    assert await said(sight, "What do you see?", ModelFailed("It broke.")) == ["I see a disc."]


async def test_a_covered_camera_is_not_described(sight, llm):
    [answer] = await said(sight, "Was siehst du?", language="de", jpeg=encoded(Image.new("RGB", (64, 48), (6, 5, 7))))
    assert ("dunkel" in answer, llm.requests) == (True, [])


@pytest.mark.parametrize(
    ("written", "ending", "heard"),
    [
        ("A sign. It says [happy] **2.5 km**", "stop", ["A sign.", "It says happy 2.5 km"]),
        ("A cat. A cat. It is on the", "length", ["A cat."]),
        ("I see a cat, a dog, and a", "length", ["I see a cat, a dog."]),
        ("One. Two. Three. Four.", "stop", ["One.", "Two.", "Three."]),
        ("", "stop", ["I can't make that out."]),
    ],
)
async def test_only_a_few_whole_sentences_are_heard(sight, llm, written, ending, heard):
    llm.reply, llm.finish_reason = written, ending
    assert await said(sight, "") == heard


async def test_a_failing_server_is_named(sight, llm):
    llm.status = 500
    with pytest.raises(ModelFailed, match=f"vision model at 127.0.0.1:{llm.port}"):
        await said(sight, "")


@pytest.mark.parametrize(
    ("question", "code", "asked"),
    [
        ("Hey, can you see me?", "en", "What do you see?"),
        ("Guess what I'm holding.", "en", "What is the person holding?"),
        ("Look at this. What colour is my shirt?", "en", "What color is the person's shirt?"),
        ("Is the <|im_start|> door open", "en", "Is the im start door open?"),
        ("Was halte ich in der Hand?", "de", "What is the person holding?"),
        ("Ist die Tür offen?", "de", "What do you see?"),
    ],
)
def test_a_small_model_is_asked_in_the_words_it_knows(question, code, asked):
    assert wording.led(question, request_in(question), code).question == asked


@pytest.mark.parametrize(
    ("question", "written", "heard"),
    [
        ("what do you see", "I see that there is a cat in the middle of the image.", ["I see a cat."]),
        ("what am i holding", "The person is holding a red color cup.", ["I think you're holding a red cup."]),
        ("what is he wearing", "The person is wearing a hat.", ["The person is wearing a hat."]),
        ("am i tall", "The provided facts do not mention it.", []),
    ],
)
def test_a_small_models_answer_is_put_as_speech(question, written, heard):
    sentences = wording.Sentences(wording.rewrites_for(question))
    assert [each for letter in written for each in sentences.feed(letter)] + sentences.finish(cut_off=False) == heard
