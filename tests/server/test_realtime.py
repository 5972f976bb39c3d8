import json
from base64 import b64encode

import pytest
from support.realtime import realtime, text_of
from support.recordings import recording

from indwell.audio import to_pcm

pytestmark = pytest.mark.models

QUESTION = "What is the capital of France?"
LONG_REPLY = "The first thing is tea. The second thing is toast. The third thing is a long walk by the river."
TRANSCRIBED = "conversation.item.input_audio_transcription.completed"
PUSH_TO_TALK = {"input": {"turn_detection": None}}


def history(server):
    return [message["text"] for message in server.http.get("/api/conversation").json()["messages"]]


def test_a_voice_turn_on_the_real_models(server):
    with realtime(server) as client:
        client.say(recording(0.3, QUESTION, 2))
        response = client.until("response.done").response
    assert response.status == "completed"
    assert "france" in client.of(TRANSCRIBED)[0].transcript.lower()
    assert text_of(response)
    assert client.sound(response).seconds > 0.3
    assert [event.type for event in client.events if not event.type.endswith(".delta")][1:-1] == [
        *(f"input_audio_buffer.{step}" for step in ("speech_started", "speech_stopped", "committed")),
        *("conversation.item.added", TRANSCRIBED, "conversation.item.done"),
        *(f"response.{step}" for step in ("created", "output_item.added", "content_part.added", "output_audio.done")),
        *(f"response.{step}" for step in ("output_audio_transcript.done", "content_part.done", "output_item.done")),
        "response.done",
    ]


@pytest.mark.parametrize(("modality", "delta"), [("text", "output_text"), ("audio", "output_audio_transcript")])
def test_a_text_turn(scripted, llm, modality, delta):
    with realtime(scripted) as client:
        client.update(output_modalities=[modality], instructions="We are in a kitchen.")
        client.write("It is raining.", "system")
        client.write("Tea?")
        response = client.respond()
    assert "".join(event.delta for event in client.of(f"response.{delta}.delta")) == text_of(response) == llm.reply
    assert bool(client.sound(response).seconds) == (modality == "audio")
    assert "We are in a kitchen.\n\nIt is raining." in llm.requests[-1]["messages"][0]["content"]
    assert history(scripted) == ["Tea?", llm.reply]


def test_push_to_talk_answers_only_when_asked_and_forgets_what_was_cleared(scripted, llm):
    with realtime(scripted) as client:
        client.update(audio=PUSH_TO_TALK)
        client.say(recording("Bananas are yellow."))
        client.sdk.input_audio_buffer.clear()
        client.say(recording(QUESTION, 2))
        client.sdk.input_audio_buffer.commit()
        heard = client.until(TRANSCRIBED).transcript
        client.update()
        assert not client.of("response.created")
        assert text_of(client.respond()) == llm.reply
    assert "france" in heard.lower()
    assert "banana" not in heard.lower()


def test_a_null_rate_is_16_khz_both_ways(scripted, llm):
    llm.reply = "The weather is lovely this morning."
    pcm = {"format": {"type": "audio/pcm", "rate": None}}
    with realtime(scripted) as client:
        client.update(audio={"input": pcm, "output": pcm | {"voice": "Aiden"}})
        assert client.update(instructions="A partial update.").audio.input.format.rate is None
        client.say(recording(0.3, QUESTION, 2, rate=16_000))
        slow = client.sound(client.until("response.done").response, 16_000)
        client.update(audio={"output": {"format": {"type": "audio/pcm", "rate": 24_000}}})
        usual = client.sound(client.respond())
    assert "france" in client.of(TRANSCRIBED)[0].transcript.lower()
    assert slow.seconds == pytest.approx(usual.seconds, rel=0.25)


def test_audio_can_come_as_an_item(scripted):
    audio = b64encode(to_pcm(recording(QUESTION).samples)).decode()
    item = {"type": "message", "role": "user", "content": [{"type": "input_audio", "audio": audio}]}
    with realtime(scripted) as client:
        client.sdk.conversation.item.create(item=item)
        assert "france" in client.until(TRANSCRIBED).transcript.lower()


def test_cancel_ends_the_one_active_response(scripted, llm):
    llm.reply, llm.stall_after_words = LONG_REPLY, 8
    with realtime(scripted) as client:
        client.write("Plans?")
        client.sdk.response.create()
        client.until("response.output_audio.delta")
        client.sdk.response.create()
        assert client.until("error").error.code == "conversation_already_has_active_response"
        client.sdk.response.cancel()
        cancelled = client.until("response.done").response
        llm.resume.set()
        assert client.respond(output_modalities=["text"]).status == "completed"
    assert (cancelled.status, cancelled.status_details.reason) == ("cancelled", "client_cancelled")


def test_truncate_keeps_the_words_that_were_played(scripted, llm):
    llm.reply = LONG_REPLY
    with realtime(scripted) as client:
        client.write("Plans?")
        item = client.respond().output[0]
        client.sdk.conversation.item.truncate(item_id=item.id, content_index=0, audio_end_ms=1500)
        assert client.until("conversation.item.truncated").item_id == item.id
    kept = history(scripted)[-1]
    assert kept.startswith("The first")
    assert "third" not in kept


def test_an_out_of_band_response_leaves_the_history_alone(scripted, llm):
    items = [
        {"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]}
        for role, text in [("system", "Give a title."), ("user", "An aside.")]
    ]
    with realtime(scripted) as client:
        client.write("Tea?")
        response = client.respond(conversation="none", input=items, metadata={"for": "x"}, output_modalities=["text"])
        system, *rest = llm.requests[-1]["messages"]
        assert history(scripted) == ["Tea?"]
        assert client.respond(output_modalities=["text"]).metadata is None
    assert response.metadata == {"for": "x"}
    assert "Give a title." in system["content"]
    assert rest[-1] == {"role": "user", "content": "An aside."}


def test_items_are_retrieved_and_deleted(scripted):
    with realtime(scripted) as client:
        item = client.write("Forget this.")
        client.sdk.conversation.item.retrieve(item_id=item.id)
        assert client.until("conversation.item.retrieved").item == item
        client.sdk.conversation.item.delete(item_id=item.id)
        client.until("conversation.item.deleted")
    assert history(scripted) == []


def test_a_reply_out_of_tokens_is_incomplete(scripted, llm):
    llm.finish_reason = "length"
    with realtime(scripted) as client:
        response = client.respond(max_output_tokens=4, output_modalities=["text"])
    assert (response.status, response.status_details.reason) == ("incomplete", "max_output_tokens")
    assert llm.requests[-1]["max_tokens"] == 4


def test_a_client_that_vanishes_in_mid_reply_frees_the_model(scripted, llm):
    llm.reply, llm.stall_after_words = LONG_REPLY, 8
    with pytest.raises(InterruptedError), realtime(scripted) as client:
        client.sdk.response.create()
        client.until("response.output_audio.delta")
        client.socket.close_socket()
        raise InterruptedError
    llm.reply = "Still here."
    assert scripted.http.post("/api/turns", json={"text": "Hello?"}).json()["said"] == llm.reply


def event(kind, **fields):
    return json.dumps({"type": kind, **fields})


def message(**content):
    return event("conversation.item.create", item={"type": "message", "role": "user", "content": [content]})


BAD_FRAMES = [
    ("{not json", "invalid_json"),
    ("", "invalid_json"),
    (b"\xff\x00", "invalid_json"),
    ("[" * 100_000, "invalid_json"),
    (message(type="input_text", text="half \ud83d"), "invalid_json"),
    ("[]", "invalid_event"),
    ("{}", "unknown_event"),
    (event("dance"), "unknown_event"),
    (event({"a": []}), "unknown_event"),
    (event("input_audio_buffer.append", audio="A" * 2**24), "event_too_large"),
    *((event("input_audio_buffer.append", audio=audio), "invalid_event") for audio in ("?!", "é", "AA==", 5, None)),
    (event("input_audio_buffer.commit"), "input_audio_buffer_commit_empty"),
    (event("response.cancel"), "response_cancel_not_active"),
    (event("response.create", response={"max_output_tokens": 0}), "invalid_event"),
    (event("session.update", session="loud"), "invalid_event"),
    (event("session.update", session={"audio": None}), "invalid_request"),
    (event("session.update", session={"audio": {"input": {"format": {"type": "audio/pcmu"}}}}), "invalid_request"),
    (event("session.update", session={"audio": {"output": {"format": {"rate": 0}}}}), "invalid_request"),
    (event("session.update", session={"instructions": "x" * 9000}), "text_too_long"),
    (event("conversation.item.truncate", item_id="none", audio_end_ms=1), "conversation_item_not_found"),
    (event("conversation.item.delete", item_id="none"), "conversation_item_not_found"),
    (message(type="input_text", text=" "), "invalid_request"),
    (message(type="input_text", text="x" * 9000), "text_too_long"),
    (message(type="input_image", image_url="data:,"), "invalid_event"),
    (message(type="input_audio", audio="A" * 64_000), "no_speech"),
    (message(type="input_audio", audio="AAA="), "no_speech"),
]


def test_bad_frames_get_an_error_and_change_nothing(scripted, llm):
    with realtime(scripted) as client:
        before = client.update(output_modalities=["text"])
        for frame, code in BAD_FRAMES:
            client.socket.send(frame)
            assert client.next().error.code == code, frame[:100]
        client.socket.send(event("dance", event_id="mine"))
        assert client.next().error.event_id == "mine"
        assert client.update() == before
        client.write("Tea?")
        client.respond()
    assert history(scripted) == ["Tea?", llm.reply]


def test_an_all_zero_microphone_is_reported(scripted):
    with realtime(scripted) as client:
        for _ in range(12):
            client.sdk.input_audio_buffer.append(audio="A" * 64_000)
        assert client.until("error").error.code == "microphone_silent"
