"""The bodies page, and the Stop button of every page, with emulated robots on loopback."""

import asyncio
import json
import re
from base64 import b64encode
from contextlib import asynccontextmanager

import pytest
from playwright.async_api import expect
from support.browser import open_tab
from support.recordings import recording
from support.scripted_llm import ScriptedLLM
from support.servers import eventually, run_indwell, serve
from websockets.asyncio.client import connect
from websockets.exceptions import InvalidStatus

from indwell.audio import to_pcm
from indwell.bodies.ainekio.emulator import Emulator

pytestmark = pytest.mark.models

ROBOT = ".body .robot"
STOP_RESULT = "#stop-all p"
PHONE = {"width": 390, "height": 700}
# It outlasts any wait in a test, so silence can only mean that it was stopped.
LONG_STORY = "The old keeper climbed the stairs and lit the great lamp. " * 30


@pytest.fixture(scope="module")
def scripted_pair(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    run_indwell(home, "profile", "add", "anna").check_returncode()
    with ScriptedLLM() as llm, serve(home, "--llm-url", llm.url, "--robot-port", "0") as server:
        yield llm, server


@pytest.fixture
def server(scripted):
    yield scripted
    for body in scripted.http.get("/api/bodies").json():
        scripted.http.delete(f"/api/bodies/{body['id']}").raise_for_status()


def add(server, body_id, *, virtual=True, **facts):
    """Work outlives its body, so each test takes an id of its own."""
    asked = {"kind": "ainekio", "id": body_id, "virtual": virtual, **facts}
    added = server.http.post("/api/bodies", json=asked).raise_for_status().json()
    eventually(lambda: not virtual or stored(server, body_id)["connected"])
    return added


def stored(server, body_id):
    return server.http.get(f"/api/bodies/{body_id}").json()


def work(server, body_id):
    return server.http.get("/api/work", params={"body": body_id}).json()


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def latest_action(page):
    return page.get_by_role("list", name="Actions").get_by_role("listitem").first


async def unfold(page, title):
    await page.locator("summary", has_text=title).click()


@asynccontextmanager
async def bodies_page(server, **options):
    async with open_tab(**options) as tab:
        # No test may open the robot port to the network.
        await tab.page.route(
            "**/api/robot-network", lambda route: route.fallback() if route.request.method == "GET" else route.abort()
        )
        await tab.sign_in(server)
        await tab.page.get_by_role("link", name="Bodies").click()
        await expect(tab.page.locator("#workspace")).to_be_visible()
        yield tab, tab.page


@asynccontextmanager
async def dialling(url, body_id, token):
    emulator = Emulator(url, body_id, token)
    running = asyncio.create_task(emulator.run())
    try:
        yield emulator
    finally:
        running.cancel()
        await asyncio.gather(running, return_exceptions=True)


async def test_a_virtual_robot_is_added_moved_heard_and_seen_through(server):
    async with bodies_page(server) as (tab, page):
        await button(page, "Add a virtual robot, 8 servos").click()
        await button(page, "Sit").click()
        await expect(page.locator(ROBOT)).to_have_attribute("data-pose", "sit")
        await expect(latest_action(page)).to_contain_text(re.compile(r"Completed.*Sit.*sent\s\d.*acknowledged\s\d"))

        await page.get_by_label("Expression").select_option("love")
        await button(page, "Make a face").click()
        await expect(page.locator(ROBOT)).to_have_attribute("data-face", "love")
        await button(page, "Take a photo").click()
        await tab.until("document.querySelector('.body img').naturalWidth > 0")

        await page.get_by_label("Words to say").fill("Hello.")
        await page.keyboard.press("Enter")
        await expect(page.get_by_text("Said, in")).to_be_visible()

        await unfold(page, "Plan")
        await page.get_by_label("Frames").fill(str([[200, [9000] * 8]]))
        await button(page, "Plan").click()
        await expect(latest_action(page)).to_contain_text(re.compile("Completed.*Plan"))

        walk = page.get_by_role("form", name="Walk")
        await walk.get_by_label("Direction").select_option("backward")
        await walk.get_by_label("Steps").fill("10")
        await button(walk, "Walk").click()
        await expect(page.locator(ROBOT)).to_have_attribute("data-motion", "travels")
        await button(latest_action(page), "Cancel").click()
        await expect(latest_action(page)).to_contain_text("Cancelled")
        assert work(server, "virtual-robot")[0]["args"] == {"direction": "backward", "steps": 10}

        await unfold(page, "Audit log")
        await expect(page.locator("#audit-lines")).to_contain_text("name: sit")


@pytest.mark.parametrize("ending", ["pointer", "key", "blur"])
async def test_a_continuous_action_lasts_while_its_button_is_held(server, ending):
    add(server, ending, servos=12)
    async with bodies_page(server) as (_, page):
        hold = button(page, "Hold to keep walking")
        await hold.hover()
        await hold.focus()
        await (page.mouse.down() if ending == "pointer" else page.keyboard.down("Space"))
        for _ in range(4):  # Longer than a lease.
            await page.wait_for_event("request", lambda request: request.url.endswith("/renew"))
        assert [record["state"] for record in work(server, ending)] == ["running"]
        endings = {"pointer": page.mouse.up, "key": lambda: page.keyboard.up("Space"), "blur": hold.blur}
        async with page.expect_request("**/release"):
            await endings[ending]()
        await expect(latest_action(page)).to_contain_text("Completed")


async def test_stop_works_on_every_page_and_over_a_dialog_on_a_phone(server):
    add(server, "runner")

    async def stops_a_walk(press):
        walk = {"name": "walk", "args": {"steps": 10}}
        server.http.post("/api/bodies/runner/actions", json=walk).raise_for_status()
        eventually(lambda: stored(server, "runner")["state"]["doing"])
        await expect(button(page, "Stop")).to_be_in_viewport(ratio=1)
        async with page.expect_response("**/api/stop"):
            await press()
        await expect(page.locator(STOP_RESULT)).to_contain_text("sent to runner")
        eventually(lambda: work(server, "runner")[0]["state"] == "cancelled")

    async with bodies_page(server, viewport=PHONE) as (_, page):
        await unfold(page, "Settings")
        await button(page, "Remove this body").click()
        await stops_a_walk(button(page, "Stop").click)
        await button(page.locator("dialog"), "Cancel").click()
        await expect(page.locator("dialog")).to_have_count(0)
        await stops_a_walk(lambda: button(page, "Stop").press("Enter"))
        for name in ("Memory", "Talk"):
            await page.get_by_role("link", name=name, exact=True).click()
            await expect(page.locator("#pages [aria-current=page]")).to_have_text(name)
            await button(page, "Stop").hover()
            await stops_a_walk(page.mouse.down)
            await page.mouse.up()


async def test_a_stop_that_fails_and_a_page_that_is_out_of_date_say_so(server):
    async with bodies_page(server) as (tab, page):
        await page.route("**/api/**", lambda route: route.abort())
        await button(page, "Stop").click()
        await expect(page.locator(STOP_RESULT)).to_contain_text("The stop failed")
        await expect(page.locator("#stale")).to_be_visible()
        await page.unroute("**/api/**")
        await expect(page.locator("#stale")).to_be_hidden()
        tab.errors[:] = [error for error in tab.errors if "ERR_FAILED" not in error]


async def test_a_stop_from_elsewhere_silences_the_talk_page(server, llm):
    llm.reply = LONG_STORY
    async with open_tab() as tab:
        await tab.sign_in(server)
        await tab.page.fill("#message", "Tell me a story.")
        await tab.page.keyboard.press("Enter")
        await tab.until_heard()
        server.http.post("/api/stop").raise_for_status()
        await tab.until_silent()
        await expect(tab.page.locator("#face")).to_have_attribute("data-state", "idle")


async def test_the_talk_page_shows_and_plays_a_report_that_no_turn_asked_for(server):
    add(server, "reporter")
    async with open_tab() as tab:
        await tab.sign_in(server)
        await tab.page.fill("#message", "Walk forward five steps.")
        await tab.page.keyboard.press("Enter")
        await expect(tab.page.locator("#chat .message.assistant .text")).to_have_count(2)
        await tab.until("loudspeaker.peak() > 0.05")
        await expect(tab.page.locator("#face")).to_have_attribute("data-state", "idle")
        await expect(tab.page.locator("#chat .message.assistant .text").last).to_have_text("Done.")


@pytest.mark.parametrize(
    ("servos", "field", "value", "expected"),
    [(8, "Angle", "100", {"t": "servo", "deg": 100}), (12, "Pulse", "1600", {"op": "move", "pulse_us": 1600})],
)
async def test_calibration_is_entered_used_and_left(server, servos, field, value, expected):
    add(server, "bench", servos=servos)
    async with bodies_page(server) as (_, page):
        await unfold(page, "Calibration")
        await expect(button(page, "Move the servo")).to_be_hidden()
        await button(page, "Enter calibration").click()
        await expect(page.get_by_label(field)).not_to_have_value("")
        await page.get_by_role("combobox", name="Servo").select_option(index=3)
        await page.get_by_label(field).fill(value)
        async with page.expect_request("**/calibration") as sent:
            await button(page, "Move the servo").click()
        assert (await sent.value).post_data_json.items() >= (expected | {"id": 3}).items()
        for command in await page.locator(".bench button").all():
            await command.click()
            await expect(page.get_by_text(f"{await command.text_content()}: the robot took it.")).to_be_visible()
        await button(page, "Leave calibration").click()
        await expect(button(page, "Move the servo")).to_be_hidden()
        assert not stored(server, "bench")["state"]["calibrating"]


async def test_polling_leaves_typing_alone_and_markup_in_a_name_stays_text(server):
    markup = "<img src=x onerror=alert(1)><i>Rex</i>"
    for number in range(50):
        add(server, f"one-of-{number}", virtual=number == 49)
    async with bodies_page(server) as (_, page):
        await page.get_by_role("link", name="one-of-49").click()
        await expect(page.locator(".body h2")).to_have_text("one-of-49")
        await unfold(page, "Settings")
        await page.get_by_label("Move on the spot without asking").check()
        await page.get_by_label("Name", exact=True).fill(markup)
        server.http.post("/api/bodies/one-of-49/actions", json={"name": "sit"}).raise_for_status()
        await expect(page.locator(ROBOT)).to_have_attribute("data-pose", "sit")
        await page.keyboard.press("Enter")
        await expect(page.locator(".body h2")).to_have_text(markup)
        assert stored(server, "one-of-49")["policy"]["waive_stationary"]

        await button(page, "Remove this body").click()
        await expect(page.locator("dialog blockquote")).to_have_text(markup)
        await expect(page.locator("i, [onerror]")).to_have_count(0)
        await button(page.locator("dialog"), "Remove").click()
        await expect(page.locator("#roster li")).to_have_count(49)


async def test_a_physical_robot_is_walked_through_and_its_token_replaced(server):
    choices = []

    async def choose_network(route):
        if route.request.method == "GET":
            return await route.fallback()
        choices.append(route.request.post_data_json)
        return await route.fulfill(json={})

    async with bodies_page(server, permissions=["clipboard-read", "clipboard-write"]) as (_, page):
        await page.route("**/api/robot-network", choose_network)
        dialog = page.locator("dialog")
        await button(page, "Add a physical robot").click()
        await dialog.get_by_label("Name", exact=True).fill("Señor Biscuit")
        await page.keyboard.press("Enter")
        for switch in ("Listen for robots", "Advertise"):
            await expect(dialog.get_by_label(switch)).not_to_be_checked()
            await dialog.get_by_label(switch).check()
        await button(dialog, "Next").click()
        await expect(dialog.get_by_text("192.168.4.1")).to_be_visible()
        assert choices == [{"lan": True, "advertise": True}]
        await button(dialog, "Next").click()
        body_id, token, url = await dialog.locator(".copyable code").all_text_contents()
        await button(dialog, "Copy the token").click()
        await expect(button(dialog, "Copy the token")).to_have_text("Copied")
        assert (body_id, token) == ("senor-biscuit", await page.evaluate("navigator.clipboard.readText()"))
        await button(dialog, "Next").click()
        await expect(dialog.get_by_text("Waiting for Señor Biscuit")).to_be_visible()

        async with dialling(url, body_id, token):
            await expect(dialog.get_by_text("Señor Biscuit is connected")).to_be_visible()
            await button(dialog, "Done").click()
            await expect(page.get_by_text(token)).to_have_count(0)
            await unfold(page, "Settings")
            await button(page, "Issue a new token").click()
            await button(dialog, "Issue a new token").click()
            await expect(button(page, "Copy the token")).to_be_visible()
            await expect(button(page, "Sit")).to_be_disabled()
        await button(page, "Revoke the token").click()
        await button(dialog, "Revoke").click()
        await expect(page.get_by_text("It has no token")).to_be_visible()


@pytest.mark.parametrize(("answer", "state"), [("It happened", "completed"), ("It did not", "failed")])
async def test_an_unknown_outcome_is_put_to_the_person(server, answer, state):
    added = add(server, state, virtual=False)
    async with bodies_page(server) as (_, page):
        async with dialling(added["url"], state, added["token"]):
            await button(page, "Walk").click()
            await expect(latest_action(page)).to_contain_text("acknowledged")
        await expect(page.locator("#roster")).to_contain_text("1 unknown")
        await button(page, answer).click()
        await expect(page.get_by_text("Did this happen?")).to_be_hidden()
        assert [record["state"] for record in work(server, state)] == [state]


async def test_a_step_that_waited_too_long_can_be_done_now(server):
    add(server, "late")
    # A real one takes a minute's gap in a sequence.
    expired = {"id": "old.2", "body": "late", "name": "turn", "args": {"direction": "right", "steps": 1}}
    expired |= {"source": "voice", "state": "expired", "reason": "long_gap", "stages": {"queued": 1, "expired": 62}}
    async with bodies_page(server) as (_, page):
        await page.route("**/api/work?*", lambda route: route.fulfill(json=[expired]))
        await button(page, "Do it now").click()
        await expect(button(page, "Do it now")).to_be_hidden()
        assert [(record["name"], record["args"]) for record in work(server, "late")] == [("turn", expired["args"])]


async def test_a_profiles_own_token_drives_its_body_and_sees_no_setup(server):
    add(server, "annas", profile="anna")
    token = run_indwell(server.home, "token", "--profile", "anna").stdout.strip()
    async with open_tab() as tab:
        page = tab.page
        await page.request.post(f"{server.url}/signin", data={"token": token})
        await page.goto(f"{server.url}/bodies")
        await button(page, "Sit").click()
        await expect(page.locator(ROBOT)).to_have_attribute("data-pose", "sit")
        await expect(page.locator("summary:visible")).to_have_text(["Plan", re.compile("Robot events"), "Audit log"])


async def stream(app, sound, until):
    """As a microphone does: the sound, and then its last tenth of a second for as long as it takes."""
    pieces = [sound[start : start + 2400] for start in range(0, len(sound), 2400)]
    shown = asyncio.ensure_future(until)
    while not shown.done():
        audio = b64encode(to_pcm(pieces.pop(0) if len(pieces) > 1 else pieces[0])).decode()
        await app.send(json.dumps({"type": "input_audio_buffer.append", "audio": audio}))
        await asyncio.wait([shown], timeout=0.05)
    await shown


async def test_connect_reachy_shows_what_to_paste_and_how_far_its_sound_gets(server):
    words = recording(0.3, "Good morning to you.", 1).samples
    async with bodies_page(server, viewport=PHONE) as (_, page):
        await button(page, "Connect Reachy").click()
        dialog = page.get_by_role("dialog")
        await dialog.get_by_label("On this computer").check()  # No test may open a port to the network.
        await button(dialog, "Connect").click()
        settings = dict(line.split("=", 1) for line in (await dialog.locator(".setup code").inner_text()).splitlines())
        url = settings["HF_REALTIME_WS_URL"]
        assert url.startswith(f"{server.realtime_url}?token=")
        with pytest.raises(InvalidStatus):
            await connect(url[:-1], proxy=None)
        await expect(dialog).to_contain_text("Something at 127.0.0.1 tried with a wrong token")
        async with connect(url, proxy=None, max_queue=None) as app:
            await expect(dialog).to_contain_text("Connected from 127.0.0.1")
            await stream(app, 0 * words, expect(dialog).to_contain_text("reseat the microphone's flat cable"))
            await stream(app, words, expect(dialog).to_contain_text("Words understood"))
            assert await dialog.locator("meter").evaluate("meter => meter.value") > 0
            tools = [{"type": "function", "name": "move_head", "parameters": {}}]
            await app.send(json.dumps({"type": "session.update", "session": {"type": "realtime", "tools": tools}}))
            await button(dialog, "Done").click()
            await expect(button(page, "Look")).to_be_enabled()
            await unfold(page, "Settings")
            for part in (page.locator(ROBOT), page.get_by_text("Calibration", exact=True), page.get_by_label("Link")):
                await expect(part).to_be_hidden()
            await button(page, "Issue a new token").click()
            await button(dialog, "Issue a new token").click()
            await expect(dialog.locator(".setup code")).not_to_contain_text(url)
            await asyncio.wait_for(app.wait_closed(), 60)
            assert app.close_code == 1008
