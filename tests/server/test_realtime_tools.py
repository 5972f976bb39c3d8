"""Tools, images and the stock Reachy Mini app, at the socket."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.realtime import calls_of, realtime, text_of
from support.servers import eventually, run_indwell
from support.stock_app import TOOLS, image_item, output, picture, tool

pytestmark = pytest.mark.models
WEATHER = tool("get_weather", city={"type": "string"}) | {"description": "The weather in a city."}
WEATHER["parameters"]["required"] = ["city"]
TEXT = {"output_modalities": ["text"]}


def named(response):
    return [(call.name, json.loads(call.arguments)) for call in calls_of(response)]


def said(server):
    return [message["text"] for message in server.http.get("/api/conversation").json()["messages"]]


def last_work(server):
    return server.http.get("/api/work", params={"limit": 1}).json()[0]


def test_a_models_call_is_in_history_before_it_is_seen_and_its_result_is_answered(scripted, llm):
    llm.tool_call, llm.reply = ("get_weather", {"city": "Oslo"}), ""
    with realtime(scripted) as client:
        assert client.update(tools=[WEATHER]).tools[0].name == "get_weather"
        client.write("Do I need a coat in Oslo?")
        client.sdk.response.create()
        seen = client.until("response.function_call_arguments.done")
        client.sdk.conversation.item.retrieve(item_id=seen.item_id)
        client.update()
        assert client.of("conversation.item.retrieved")[0].item.call_id == seen.call_id
        first = (client.of("response.done") or [client.until("response.done")])[0].response
        assert named(first) == [("get_weather", {"city": "Oslo"})]
        assert text_of(first) == "One moment." and client.sound(first).seconds > 0.3

        llm.tool_call, llm.reply = None, "Yes, it is snowing."
        client.add(output(seen, sky="snow"))
        assert text_of(client.respond(**TEXT)) == "Yes, it is snowing."
        assert llm.requests[-1]["messages"][-1]["role"] == "user"
        assert '{"sky": "snow"}' in llm.requests[-1]["messages"][-1]["content"]
        assert client.refusal(type="conversation.item.create", item=output(seen)) == "invalid_tool_call_id"
    assert not [hit for hit in scripted.http.get("/api/memory").json() if "sky" in hit["text"]]


def test_the_tiny_model_calls_a_tool_only_when_it_is_named(server):
    with realtime(server) as client:
        client.update(tools=[WEATHER], **TEXT)
        assert not calls_of(client.ask("The weather is lovely.", max_output_tokens=3))
        [call] = calls_of(client.ask("What's the weather in Paris?"))
        assert (call.name, list(json.loads(call.arguments))) == ("get_weather", ["city"])
        client.add(output(call, sky="rain"))
        assert text_of(client.respond()) == "Sky: rain."


def test_out_of_band_calls_and_references_leave_the_history_alone(scripted, llm):
    llm.tool_call = ("get_weather", {"city": "Oslo"})
    with realtime(scripted) as client:
        item, before = client.write("It is cold in Oslo."), said(scripted)
        reference = [{"type": "item_reference", "id": item.id}]
        options = {"conversation": "none", "input": reference, "tools": [WEATHER], "tool_choice": "required"}
        response = client.respond(**options, **TEXT)
        [call] = calls_of(response)
        assert response.conversation_id is None and llm.requests[-1]["tool_choice"] == "required"
        assert llm.requests[-1]["messages"][-1]["content"] == "It is cold in Oslo."
        assert client.refusal(type="conversation.item.retrieve", item_id=call.id) == "conversation_item_not_found"
        assert said(scripted) == before


def test_a_cancelled_response_calls_nothing(scripted, llm):
    llm.tool_call, llm.reply, llm.stall_after_words = ("get_weather", {"city": "Oslo"}), "Let me check on that.", 3
    with realtime(scripted) as client:
        client.update(tools=[WEATHER], **TEXT)
        client.write("Do I need a coat?")
        client.sdk.response.create()
        client.until("response.output_text.delta")
        assert client.refusal(type="response.cancel", response_id="resp_earlier") == "response_cancel_not_active"
        client.sdk.response.cancel()
        assert client.until("response.done").response.status == "cancelled"
        llm.tool_call = llm.stall_after_words = None
        llm.resume.set()
        assert client.ask("Never mind.").status == "completed"
        assert not client.of("response.function_call_arguments.done")


def test_items_can_be_placed_and_system_items_deleted(scripted, llm):
    with realtime(scripted) as client:
        order, first = client.write("It is midnight.", "system"), client.write("One.")
        client.write("Three.")
        client.write("Two.", previous_item_id=first.id)
        client.sdk.conversation.item.delete(item_id=order.id)
        client.respond(**TEXT)
    messages = llm.requests[-1]["messages"]
    assert messages[-1]["content"] == "One. Two. Three." and "midnight" not in messages[0]["content"]


def test_the_apps_greeting_request_is_answered_and_is_no_memory(scripted):
    with realtime(scripted) as client:
        client.update(tools=TOOLS, **TEXT)
        assert "Wren" in text_of(client.ask("Start the conversation now with a short greeting."))
    assert not any("greeting" in text for text in said(scripted))


def test_the_apps_profile_is_the_scene_whatever_its_length_and_does_not_rename(scripted, llm):
    profile = "## IDENTITY\nYou are Reachy Mini: a robot.\nBe brief.\n" + "Mind the step.\n" * 600
    with realtime(scripted) as client:
        client.update(tools=TOOLS, instructions=profile, **TEXT)
        client.ask("Who are you?")
    system = llm.requests[-1]["messages"][0]["content"]
    assert "Be brief." in system and "Reachy" not in system and "Your name is still Wren." in system


def test_a_command_moves_the_apps_head_with_the_tiny_model(server):
    with realtime(server) as client:
        client.update(tools=TOOLS)
        response = client.ask("Could you look to the left, please?")
        assert named(response) == [("move_head", {"direction": "left"})]
        assert "left" in text_of(response) and client.sound(response).seconds > 0.5
        assert last_work(server)["state"] == "running"
        client.add(output(calls_of(response)[0], status="looking left"))
        eventually(lambda: last_work(server)["state"] == "completed")
        for text in ("Don't look left.", 'She said "look left".'):
            assert "move_head" not in dict(named(client.ask(text, max_output_tokens=2, **TEXT)))
    eventually(lambda: not server.http.get("/api/bodies").json())


def test_no_model_is_offered_the_apps_tools_or_can_call_them(scripted, llm):
    llm.tool_call = ("move_head", {"direction": "left"})
    with realtime(scripted) as client:
        client.update(tools=[*TOOLS, WEATHER], **TEXT)
        assert not calls_of(client.ask("My train was late."))
        assert [each["function"]["name"] for each in llm.requests[-1]["tools"]] == ["get_weather"]
        forced = {"tool_choice": {"type": "function", "name": "move_head"}}
        assert client.refusal(type="response.create", response=forced) == "tool_choice_not_supported"
        assert not calls_of(client.ask("Look left.", tool_choice="none"))
        client.write("Look left.")
        assert not calls_of(client.respond(conversation="none"))


def test_an_emotion_is_injected_and_its_failure_draws_no_words(scripted, llm):
    llm.reply = "[happy] That is wonderful news."
    with realtime(scripted) as client:
        client.update(tools=TOOLS, **TEXT)
        assert not calls_of(client.respond(conversation="none"))
        response = client.ask("I passed my exam.")
        assert named(response) == [("play_emotion", {"emotion": "happy"})]
        client.add(output(calls_of(response)[0], error="No emotions are downloaded."))
        assert client.respond().output == []
        assert scripted.http.get("/api/bodies").json()[0]["state"]["fault"] == "No emotions are downloaded."


def test_a_stop_reaches_the_app_and_ends_its_sequence(scripted):
    with realtime(scripted) as client:
        client.update(tools=TOOLS, **TEXT)
        client.write("Dance, then look up.")
        client.sdk.response.create()
        call = client.until("response.function_call_arguments.done")
        assert call.name == "dance"
        scripted.http.post("/api/stop").raise_for_status()
        assert client.until("response.function_call_arguments.done").name == "stop_dance"
        client.add(output(call, status="queued"))
        work = lambda: [each["state"] for each in scripted.http.get("/api/work", params={"limit": 2}).json()]  # noqa: E731
        eventually(lambda: work() == ["cancelled", "cancelled"])
        client.update()
        assert len(client.of("response.function_call_arguments.done")) == 2


def test_a_move_whose_result_never_came_is_unknown_and_not_sent_again(scripted):
    with realtime(scripted) as client:
        client.update(tools=TOOLS, **TEXT)
        client.write("Look up.")
        client.sdk.response.create()
        client.until("response.function_call_arguments.done")
        if client.open_response:
            client.until("response.done")
    work = eventually(lambda: (last := last_work(scripted))["state"] == "unknown" and last)
    with realtime(scripted) as client:
        client.update(tools=TOOLS)
        client.update()
        assert not client.of("response.created")
    scripted.http.post(f"/api/work/{work['id']}/resolve", json={"state": "failed"}).raise_for_status()


def test_the_apps_camera_is_asked_and_its_picture_described(server):
    with realtime(server) as client:
        client.update(tools=TOOLS, **TEXT)
        holding = client.ask("What do you see?")
        assert named(holding) == [("camera", {"question": "What do you see?"})] and text_of(holding)
        client.add(output(calls_of(holding)[0], error="No frame available"))
        assert "picture" in text_of(client.respond())
        client.add(output(calls_of(client.ask("What colour is this?"))[0], image_attached=True))
        client.add(image_item(picture("red")))
        assert "red" in text_of(client.respond()).lower()


def test_bad_images_and_stray_results_get_errors_and_the_socket_stays_open(scripted):
    huge = picture(size=(12_000, 12_000), kind="PNG")
    fetched = {"role": "user", "content": [{"type": "input_image", "image_url": "https://example.com/a.jpg"}]}
    stray = {"type": "function_call_output", "call_id": "call_1", "output": "{}"}
    with realtime(scripted) as client:
        before = said(scripted)
        for item in (image_item(b"no picture"), image_item(picture()[:300]), image_item(huge), fetched, stray):
            assert client.refusal(type="conversation.item.create", item=item)
        assert said(scripted) == before
        assert client.ask("Still there?", **TEXT).status == "completed"


def test_literal_speech_reaches_the_client_as_it_is(scripted, llm):
    silent = run_indwell(scripted.home, "say", "Nobody hears this.")
    assert silent.returncode and "No loudspeaker" in silent.stderr
    with realtime(scripted) as client, ThreadPoolExecutor() as pool:
        client.update(tools=TOOLS)
        saying = pool.submit(run_indwell, scripted.home, "say", "Look left.", "--json")
        response = client.until("response.done").response
        assert (text_of(response), calls_of(response), llm.requests) == ("Look left.", [], [])
        assert json.loads(saying.result().stdout)["state"] == "completed"
