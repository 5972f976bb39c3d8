"""Requests that are rare, late or odd. On a virtual clock."""

import asyncio
from base64 import b64encode

import numpy as np
import pytest
from support.realtime import calls_of, text_of
from support.sessions import session_in
from support.stock_app import TOOLS, image_item, output, picture, tool

from indwell.audio import to_pcm
from indwell.conversation.history import Entry
from indwell.errors import Unavailable
from indwell.seeing.sight import Sight

pytestmark = pytest.mark.looptime
AT_16K = {"input": {"format": {"rate": None}}, "output": {"format": {"rate": None}}}


class Glance(Sight):
    def can_look(self, profile, body):
        return True

    async def look(self, profile, body, question=""):
        return b"screen" if "screen" in question else b"room"

    async def describe(self, profile, jpeg, question, language):
        yield "A screen." if jpeg == b"screen" else "A room."


@pytest.fixture
async def peer(tmp_path, monkeypatch):
    monkeypatch.setattr("indwell.server.realtime.items.bounded", bytes)
    async with session_in(tmp_path, sight=Glance()) as peer:
        yield peer


async def add(peer, item):
    item = {"role": "user", "content": [{"type": "input_text", "text": item}]} if isinstance(item, str) else item
    await peer.send({"type": "conversation.item.create", "item": item})


async def answer(peer, *items, **options):
    for item in items:
        await add(peer, item)
    before = len(peer.of("response.done"))
    await peer.send({"type": "response.create", "response": options})
    await asyncio.sleep(2)
    return peer.of("response.done")[before].response


async def update(peer, **session):
    await peer.send({"type": "session.update", "session": session})


async def stream(peer, samples):
    for frame in samples.reshape(-1, 320):
        await asyncio.sleep(0.02)
        await peer.send({"type": "input_audio_buffer.append", "audio": b64encode(to_pcm(frame)).decode()})


async def test_a_response_without_the_motion_tools_calls_none(peer):
    assert not calls_of(await answer(peer, "Look left.", tools=[]))
    assert not peer.of("response.function_call_arguments.done")


async def test_instructions_are_followed_after_a_moves_result(peer):
    [call] = calls_of(await answer(peer, "Look left."))
    assert (await answer(peer, output(call), instructions="Say goodbye.")).output


async def test_a_command_is_obeyed_though_an_image_came_before_it(peer):
    assert [call.name for call in calls_of(await answer(peer, image_item(picture()), "Look left."))] == ["move_head"]
    assert "A room." in text_of(await answer(peer, image_item(picture()), "Is it tidy?"))


async def test_a_question_about_the_screen_chooses_the_screen(peer):
    await update(peer, tools=[])
    assert "A screen." in text_of(await answer(peer, "What is on my screen?"))


async def test_a_picture_is_not_described_over_someone_who_has_begun_to_speak(peer):
    await update(peer, audio=AT_16K)
    [call] = calls_of(await answer(peer, "What do you see?"))
    said = ("never", "mind", "that", "it", "is", "fine")
    words = np.concatenate([peer.conversation.ears.sound_of(word) for word in said])
    await stream(peer, words[:24_000])
    assert peer.of("input_audio_buffer.speech_started")
    await add(peer, output(call, image_attached=True))
    await add(peer, image_item(picture()))
    await peer.send({"type": "response.create"})
    await stream(peer, np.concatenate([words[24_000:], np.full(80_000, 1e-4, np.float32)]))
    follow_up, reply = (event.response for event in peer.of("response.done")[1:])
    assert follow_up.output == [] and "You said" in text_of(reply)


async def test_a_required_call_is_made_without_a_new_message(peer):
    await answer(peer, "Hello there.")
    assert [call.name for call in calls_of(await answer(peer, tool_choice="required"))] == ["get_weather"]


async def test_out_of_band_work_is_not_answered_with_the_greeting(peer):
    peer.conversation.add(Entry("assistant", "Welcome.", greets=True))
    assert "You said" in text_of(await answer(peer, conversation="none", instructions="Count to three."))


async def test_a_spoken_reply_can_be_sent_back_as_an_item(peer):
    item = (await answer(peer, "Hello there.")).output[0]
    await add(peer, item.model_dump() | {"id": "again"})
    assert peer.conversation.history.entries[-1].id == "again"
    assert peer.conversation.history.entries[-1].text == "You said Hello there."


async def test_a_writer_that_crashes_fails_its_response(peer, caplog):
    peer.model.choose = None
    assert (await answer(peer, "What is the weather?")).status == "failed"
    assert "TypeError" in caplog.text
    del peer.model.choose
    assert (await answer(peer, "Hello there.")).status == "completed"


async def test_a_request_that_crashes_gets_an_error(peer, caplog):
    peer.conversation.add = None
    await add(peer, "Hello there.")
    assert [event.error.type for event in peer.of("error")] == ["server_error"] and "TypeError" in caplog.text


@pytest.mark.parametrize("odd", [float("nan"), "x" * 100_000], ids=type)
async def test_an_odd_schema_is_refused(peer, odd):
    await update(peer, tools=[tool("get_time", zone={"default": odd})])
    assert "parameters" in peer.events[-1].error.message


async def test_a_session_is_updated_though_its_robot_cannot_become_a_body(peer):
    def refuse():
        raise Unavailable("No body can be used.")

    await update(peer, tools=[])
    peer.wardrobe._raise_fault = refuse
    await update(peer, tools=TOOLS, audio=AT_16K)
    assert [event.type for event in peer.events[-3:]] == ["session.updated", "session.updated", "error"]


async def test_literal_speech_is_not_stored_by_its_deletion_nor_obeyed_as_an_echo(peer):
    saved = []
    await peer.conversation.announcer.say("Look left.")
    [entry] = peer.conversation.history.entries
    assert not calls_of(await answer(peer, "Look left."))
    peer.conversation.recollection.save = lambda entry, *_, **__: saved.append(entry)
    await peer.send({"type": "conversation.item.delete", "item_id": entry.id})
    assert peer.of("conversation.item.deleted") and not saved


async def test_a_deleted_reply_is_not_brought_back_by_its_truncation(peer):
    saved = []
    item = (await answer(peer, "Hello there.")).output[0]
    peer.conversation.recollection.save = lambda *_, dropped=False: saved.append(dropped)
    await peer.send({"type": "conversation.item.delete", "item_id": item.id})
    await peer.send({"type": "conversation.item.truncate", "item_id": item.id, "audio_end_ms": 400})
    assert saved == [True, True]


async def test_a_stop_ends_face_tracking_that_began_before_a_reconnect(peer):
    [call] = calls_of(await answer(peer, "Follow my face."))
    await add(peer, output(call))
    [body] = peer.conversation.bodies
    client, schemas = body._link.client, body._link.schemas
    body.unlink(client)
    body.link(client, schemas)
    peer.wardrobe.bodies.stop({})
    assert peer.of("response.function_call_arguments.done")[-1].arguments == '{"enabled": false}'


@pytest.mark.parametrize("cancelled", [False, True])
async def test_a_move_that_is_slow_to_start_still_belongs_to_its_response(peer, cancelled):
    mover, perform = peer.wardrobe.mover, peer.wardrobe.mover.perform

    async def slowly(record):
        await asyncio.sleep(0.6)
        return await perform(record)

    mover.perform = slowly
    await add(peer, "Look left.")
    await peer.send({"type": "response.create"})
    await asyncio.sleep(0.25)
    if cancelled:
        await peer.send({"type": "response.cancel"})
    await asyncio.sleep(2)
    calls = len(peer.of("response.function_call_arguments.done"))
    assert calls == len(calls_of(peer.of("response.done")[0].response)) == (not cancelled)
