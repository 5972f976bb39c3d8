from base64 import b64encode

import numpy as np
import pytest

from indwell.relay.pcm import RATE
from indwell.relay.replies import MAX_QUEUED_S, Replies


def created(name):
    return {"type": "response.created", "response": {"id": name}}


def audio(name, value, count=1600):
    delta = b64encode(np.full(count, value, "<i2").tobytes()).decode()
    return {"type": "response.output_audio.delta", "response_id": name, "item_id": f"item_{name}", "delta": delta}


def done(name, status="completed"):
    return {"type": "response.done", "response": {"id": name, "status": status}}


def after(*events):
    replies = Replies()
    assert [request for event in events for request in replies.handle(event)] == []
    return replies


def test_replies_play_in_order_and_then_silence():
    replies = after(created("a"), audio("a", 1, 3), done("a"), created("b"), audio("b", 2, 2))
    assert replies.take(2).tolist() == [1, 1]
    assert replies.take(5).tolist() == [1, 2, 2, 0, 0]
    replies.handle(audio("b", 3, 1))
    assert replies.take(2).tolist() == [3, 0]


@pytest.mark.parametrize(
    "cut",
    [
        {"type": "input_audio_buffer.speech_started"},
        {"type": "indwell.stopped"},
        {"type": "indwell.character"},
        done("a", "cancelled"),
    ],
)
def test_a_cut_is_immediate_and_reported_once_and_nothing_of_the_reply_follows(cut):
    replies = after(created("a"), audio("a", 1))
    replies.take(800)
    replies.handle({"type": "indwell.playback.pause"})
    (truncate,) = replies.handle(cut)
    assert (truncate["type"], truncate["item_id"], truncate["audio_end_ms"]) == (
        "conversation.item.truncate",
        "item_a",
        50,
    )
    for event in (audio("a", 1), done("a", "cancelled"), created("b"), audio("b", 2, 1)):
        assert replies.handle(event) == []
    assert replies.take(3).tolist() == [2, 0, 0]


def test_a_reply_that_has_all_arrived_is_truncated_only_if_some_is_unplayed():
    for played, truncated in ((1599, 1), (1600, 0)):
        replies = after(created("a"), audio("a", 1), done("a"))
        replies.take(played)
        assert len(replies.handle({"type": "indwell.stopped"})) == truncated


def test_a_pause_loses_nothing():
    replies = after(created("a"), audio("a", 1, 2), {"type": "indwell.playback.pause"})
    assert not replies.take(10).any()
    replies.handle({"type": "indwell.playback.resume"})
    assert replies.take(3).tolist() == [1, 1, 0]


def test_nothing_of_a_lost_connection_is_played():
    replies = after(created("a"), audio("a", 1))
    replies.forget()
    replies.handle(audio("a", 1))
    assert not replies.take(10).any()


def test_a_flood_is_cut_off():
    replies = after(created("a"), audio("a", 1, MAX_QUEUED_S * RATE))
    assert replies.handle(audio("a", 1))[0]["audio_end_ms"] == 0
    assert not replies.take(10).any()
