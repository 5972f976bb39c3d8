"""The pages as a user meets them. `open_tab` fails any test that leaves a console error or a CSP violation."""

import re

import numpy as np
import pytest
from playwright.async_api import expect
from support.browser import open_tab
from support.recordings import recording
from support.servers import TOKEN

from indwell.audio import Sound

pytestmark = pytest.mark.models

HEARD = "#chat .message.user:not(.pending) .text"
REPLY = "#chat .message.assistant"
ITALY = re.compile("Italy", re.IGNORECASE)
# It outlasts any wait in a test, so silence can only mean that it was stopped.
LONG_STORY = " ".join(f"On day {day} the old keeper climbed the stairs and lit the great lamp." for day in range(1, 26))
WATCH_MOUTH = """() => {
  const mouth = document.querySelector('#face [data-part="mouth"]');
  window.shapes = new Map();
  const note = () => shapes.set(document.getElementById("face").dataset.viseme, mouth.innerHTML);
  new MutationObserver(note).observe(mouth, { attributes: true, subtree: true });
}"""


def question():
    return recording(1, "What is the capital of Italy?", 1)


def history(server):
    return server.http.get("/api/conversation").json()["messages"]


async def write(page, text):
    await page.fill("#message", text)
    await page.keyboard.press("Enter")


async def until_story_is_under_way(tab):
    """Some whole words have been played, so an interruption has something to keep."""
    await tab.until_heard()
    await tab.page.evaluate("window.heardAtS = loudspeaker.context.currentTime")
    await tab.until("loudspeaker.context.currentTime > heardAtS + 1 && loudspeaker.peak() > 0.05")


async def test_speech_is_shown_and_answered_aloud_with_a_moving_mouth(server):
    async with open_tab(question()) as tab:
        await tab.sign_in(server)
        await expect(tab.page.locator('#face [data-part="mouth"]')).to_be_attached()
        await tab.page.evaluate(WATCH_MOUTH)

        await expect(tab.page.locator(HEARD).first).to_contain_text(ITALY)
        await tab.until_heard()
        await tab.until("new Set(shapes.values()).size >= 3")
        await expect(tab.page.locator(f"{REPLY} .text").first).not_to_be_empty()
        await expect(tab.page.locator("#status")).to_contain_text("tiny tier")


async def test_the_keyboard_alone_takes_a_turn_and_unlocks_sound(scripted, llm):
    async with open_tab(autoplay=False) as tab:
        page = tab.page
        await tab.sign_in(scripted)
        assert await page.evaluate("loudspeaker.context.state") == "suspended"
        for _ in range(15):
            await page.keyboard.press("Tab")
            if await page.evaluate("document.activeElement.id") == "message":
                break
        await page.keyboard.type("Any tea?")
        await page.keyboard.press("Enter")

        await expect(page.locator(HEARD)).to_have_text("Any tea?")
        await expect(page.locator(f"{REPLY} .text")).to_have_text(llm.reply)
        await tab.until_heard()
        await expect(page.locator(".latency b")).to_have_text(re.compile(r"^\d+ ms$"))
        await expect(page.locator('.latency li[data-stage="voice"]')).to_be_visible()
        await expect(page.locator("#face")).to_have_attribute("data-state", "idle")


async def test_speech_over_a_reply_silences_it_and_keeps_what_was_played(scripted, llm):
    llm.reply = LONG_STORY
    async with open_tab(question()) as tab:
        page = tab.page
        await tab.sign_in(scripted)
        await until_story_is_under_way(tab)
        llm.stall_after_words = 0  # The next reply must not fill the silence.
        # Reopening the microphone plays the question again, this time over the reply.
        await page.click('#talk[data-phase="open"]')
        await page.click('#talk[data-phase="off"]')

        await expect(page.locator(f"{REPLY}.interrupted")).to_contain_text("Interrupted")
        await tab.until_silent()
        await expect(page.locator(HEARD).nth(1)).to_contain_text(ITALY)
        kept = history(scripted)[1]
        assert kept["interrupted"]
        assert LONG_STORY.startswith(kept["text"])
        assert len(kept["text"]) < len(LONG_STORY)
        await expect(page.locator(f"{REPLY}.interrupted .text")).to_have_text(kept["text"])


async def test_escape_stops_a_reply_and_a_new_conversation_leaves_nothing(scripted, llm):
    llm.reply = LONG_STORY
    async with open_tab() as tab:
        page = tab.page
        await tab.sign_in(scripted)
        await write(page, "Tell me a story.")
        await until_story_is_under_way(tab)
        await page.keyboard.press("Escape")
        await expect(page.locator(f"{REPLY}.interrupted")).to_be_visible()
        await tab.until_silent()

        await write(page, "Go on.")
        await tab.until("loudspeaker.peak() > 0.05")
        await page.click("#new-conversation")
        await tab.until_silent()
        await expect(page.locator("#chat .message")).to_have_count(0)
        assert history(scripted) == []


async def test_push_to_talk_sends_the_turn_on_release(scripted, llm):
    async with open_tab(question()) as tab:
        page = tab.page
        # Chosen beforehand, so that the open microphone cannot take the question first.
        await page.add_init_script("localStorage.setItem('indwell.microphone-mode', 'push')")
        await tab.sign_in(scripted)
        await page.click("#microphone-off")
        await page.get_by_label("Push to talk").click()

        await page.keyboard.down("Space")
        await expect(page.locator("#talk")).to_have_attribute("data-phase", "held")
        await expect(page.locator("#chat .message.user.pending")).to_contain_text(ITALY)
        assert history(scripted) == []
        await page.keyboard.up("Space")

        await expect(page.locator(HEARD)).to_contain_text(ITALY)
        await expect(page.locator(f"{REPLY} .text")).to_have_text(llm.reply)
        await tab.until_heard()


async def test_signing_in_takes_the_right_token(scripted):
    async with open_tab() as tab:
        page = tab.page
        await page.goto(scripted.url)
        await page.fill("#token", "a guess")
        await page.keyboard.press("Enter")
        await expect(page.locator("#problem")).to_contain_text("not the token")
        assert "401" in tab.errors.pop()  # Chromium logs every refused request.

        await page.fill("#token", TOKEN)
        await page.keyboard.press("Enter")
        await expect(page.locator("#connection")).to_have_text("Connected")


async def test_markup_stays_text_and_fits_a_phone(scripted, llm):
    markup = f'<img src="/static/favicon.svg" onerror="alert(1)"><b>{"wide" * 30}</b>'
    llm.reply = f"Here it is.\n\n```\n{markup}\n```"
    async with open_tab(viewport={"width": 360, "height": 640}, color_scheme="dark") as tab:
        page = tab.page
        await tab.sign_in(scripted)
        await write(page, markup)
        await expect(page.locator(f"{REPLY}:not(.pending)")).to_be_visible()
        for _ in ("as streamed", "from the history"):
            await expect(page.locator(HEARD)).to_have_text(markup)
            await expect(page.locator(f"{REPLY} pre")).to_have_text(markup)
            await expect(page.locator("#chat .text :is(img, b)")).to_have_count(0)
            assert await page.evaluate("['html', '#chat'].every((s) => document.querySelector(s).scrollWidth <= 360)")
            await page.reload()


async def test_a_refused_message_is_handed_back_and_not_answered(scripted, llm):
    too_long = "word " * 2000 + "end"
    async with open_tab() as tab:
        page = tab.page
        await tab.sign_in(scripted)
        await write(page, too_long)
        await expect(page.locator("#alert")).to_be_visible()
        await expect(page.locator("#message")).to_have_value(too_long)

        await write(page, "Any tea?")
        await expect(page.locator("#chat .text")).to_have_text(["Any tea?", llm.reply])
        assert len(llm.requests) == 1


async def test_an_all_zero_microphone_is_reported(scripted):
    async with open_tab(Sound(np.zeros(24_000, np.float32), 24_000)) as tab:
        await tab.sign_in(scripted)
        await expect(tab.page.locator("#alert.urgent")).to_contain_text("only zeros")


async def take_turn(page, text):
    """Returns once the reply is whole and has been played, so that the next turn does not cut it short."""
    await page.evaluate("document.getElementById('announcer').textContent = ''")
    await write(page, text)
    await expect(page.locator("#announcer")).not_to_be_empty()
    await expect(page.locator("#face")).to_have_attribute("data-state", "idle")


async def test_a_reply_links_to_the_memories_it_used(blank):
    fact = blank.http.post("/api/memory", json={"text": "My dog is called Biscuit."}).json()
    async with open_tab() as tab:
        page = tab.page
        await tab.sign_in(blank)
        await take_turn(page, "What is my dog called?")
        await expect(page.locator(".used a")).to_have_attribute("href", f"/memory#{fact['key']}")

        await page.reload()
        await page.get_by_text("Used 1 memory").click()
        await page.click(".used a")
        await expect(page.locator(".memory-text")).to_have_text(fact["text"])


async def test_forgotten_text_leaves_the_chat_and_the_rest_stays(blank, llm):
    async with open_tab() as tab:
        page = tab.page
        await tab.sign_in(blank)
        await take_turn(page, "Any tea?")
        await take_turn(page, "My dog is called Biscuit.")
        await take_turn(page, "What is my dog called?")
        await expect(page.locator(".used").last).to_contain_text("Biscuit")

        await take_turn(page, "Forget that my dog is called Biscuit.")
        await expect(page.locator("#chat")).not_to_contain_text("Biscuit")
        await expect(page.locator("#chat .text")).to_have_text([each["text"] for each in history(blank)])
        await expect(page.locator(f"{REPLY} .text").first).to_have_text(llm.reply)
        await expect(page.locator(REPLY).first.locator(".latency")).to_be_attached()


async def test_the_engines_own_reply_stays_though_the_history_lacks_it(blank):
    async with open_tab(Sound(np.random.default_rng(0).normal(0, 0.002, 240_000).astype(np.float32), 24_000)) as tab:
        page = tab.page
        await page.add_init_script("localStorage.setItem('indwell.microphone-mode', 'push')")
        await tab.sign_in(blank)
        await page.focus('#talk[data-phase="armed"]')
        await page.keyboard.down("Space")
        await expect(page.locator("#talk")).to_have_attribute("data-phase", "held")
        await page.evaluate("window.heldAtS = loudspeaker.context.currentTime")
        await tab.until("loudspeaker.context.currentTime > heldAtS + 1")
        await page.keyboard.up("Space")
        apology = await page.locator(f"{REPLY}:not(.pending) .text").inner_text()
        await expect(page.locator("#face")).to_have_attribute("data-state", "idle")
        assert history(blank) == []

        await take_turn(page, "Any tea?")
        await expect(page.locator(f"{REPLY} .text")).to_have_count(2)
        await expect(page.locator(f"{REPLY} .text").first).to_have_text(apology)


async def test_a_story_and_a_mode_wear_a_badge(blank):
    blank.http.patch("/api/profile", json={"mode": "assistant"}).raise_for_status()
    async with open_tab() as tab:
        page = tab.page
        await tab.sign_in(blank)
        await page.click("#new-story")
        await expect(page.locator("#badges li")).to_have_text(["Story", "Assistant mode"])
        assert blank.http.get("/api/conversation").json()["story"]
        await page.click("#new-conversation")
        await expect(page.locator("#badges li")).to_have_text(["Assistant mode"])


@pytest.fixture
def switch(scripted):
    """Wren is back afterwards."""

    def to(pack_id):
        scripted.http.put("/api/character", json={"id": pack_id}).raise_for_status()

    yield to
    to("wren")


async def test_a_switch_changes_face_and_history_and_greets_over_nothing_old(scripted, llm, switch):
    llm.reply = LONG_STORY
    async with open_tab() as tab:
        page = tab.page
        await tab.sign_in(scripted)
        await write(page, "Tell me a story.")
        await until_story_is_under_way(tab)
        switch("ballast")

        await expect(page.locator("#name")).to_have_text("Ballast")
        await expect(page.locator('#face img[src*="neutral.talk"]')).to_be_attached()
        await expect(page.locator('#face [data-part="mouth"]')).to_have_count(0)
        await expect(page.locator("#chat .text")).to_have_text([re.compile(r"^Shut the door[^!]*want\?$")])
        await expect(page.locator(REPLY)).to_have_attribute("aria-label", "Ballast")
        await expect(page.locator("#face")).to_have_attribute("data-state", "idle")
        await tab.until_silent()
        (greeting,) = history(scripted)
        await expect(page.locator("#chat .text")).to_have_text([greeting["text"]])
        assert await page.locator("#alert").is_hidden()

        llm.reply = "[grumpy] Bah. Those gulls have been at my lamp again."
        await write(page, "How are you?")
        await expect(page.locator('#face [data-effect="anger"]')).to_be_attached()


async def test_a_live2d_pack_shows_its_note_and_its_edits_and_its_name_stays_text(scripted, switch):
    folder = scripted.home / "packs" / "flat"
    folder.mkdir(parents=True)
    (folder / "en.md").write_text("You are flat.")
    manifest = 'schema_version = 1\n[character]\nid = "flat"\nname = "{}"\n[files]\nen = "en.md"\n[avatar]\ntype = "{}"'
    (folder / "pack.toml").write_text(manifest.format("<img src=x><b>Flat</b>", "live2d"))
    switch("flat")
    async with open_tab() as tab:
        page = tab.page
        await tab.sign_in(scripted)
        await expect(page.locator("#name")).to_have_text("<img src=x><b>Flat</b>")
        await expect(page.locator("#face-note")).to_contain_text("Live2D")
        await expect(page.locator('#face [data-part="mouth"]')).to_be_attached()
        await expect(page.locator("main img")).to_have_count(0)

        (folder / "face.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 9"><circle/></svg>')
        (folder / "pack.toml").write_text(manifest.format("Round", "vector") + '\nfile = "face.svg"')
        await expect(page.locator("#name")).to_have_text("Round")
        await expect(page.locator("#face circle")).to_have_count(1)
        await expect(page.locator("#face-note")).to_be_empty()
