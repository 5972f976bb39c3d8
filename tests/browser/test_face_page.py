"""The face-only page, as OBS meets it: no sign-in and no gesture."""

import json
from contextlib import contextmanager

import pytest
from playwright.async_api import expect
from support.browser import open_tab
from support.servers import TOKEN, run_indwell
from websockets.sync.client import connect

pytestmark = pytest.mark.models

LONG_STORY = " ".join(f"On day {day} the old keeper lit the great lamp." for day in range(1, 26))
WATCH_MOUTH = """() => {
  const face = document.getElementById("face");
  window.shapes = new Set();
  new MutationObserver(() => shapes.add(face.dataset.viseme)).observe(face, { attributes: true });
}"""


@pytest.fixture
def address(scripted):
    return run_indwell(scripted.home, "overlay", "--url").stdout.strip()


async def watch(tab, address):
    await tab.page.goto(address)
    await expect(tab.page.locator("#face")).not_to_have_attribute("aria-label", "The character")
    await tab.page.evaluate(WATCH_MOUTH)


@contextmanager
def asking_elsewhere(server):
    with connect(f"{server.realtime_url}?token={TOKEN}", max_queue=None, proxy=None) as door:
        item = {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "Tell me a story."}]}
        door.send(json.dumps({"type": "conversation.item.create", "item": item}))
        door.send(json.dumps({"type": "response.create"}))
        yield


async def test_it_mouths_another_doors_reply_in_silence_until_stop(scripted, llm, address):
    llm.reply = f"Listen, 1 <b 2 & so on. {LONG_STORY}"
    async with open_tab(autoplay=False) as tab:
        await watch(tab, f"{address}&captions")
        with asking_elsewhere(scripted):
            await expect(tab.page.locator("#captions")).to_contain_text("old keeper")
            await tab.until("shapes.size >= 4")
            assert "25" not in await tab.page.text_content("#captions")
            assert await tab.page.locator("#captions p *").count() == 0
            scripted.http.post("/api/stop").raise_for_status()
            await expect(tab.page.locator("#face")).to_have_attribute("data-state", "idle")
            await expect(tab.page.locator("#captions")).to_be_hidden()
        assert await tab.page.evaluate("window.loudspeaker") is None
        assert await tab.page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgba(0, 0, 0, 0)"


@pytest.mark.parametrize("autoplay", [True, False])
async def test_with_sound_it_is_heard_where_it_may_be_and_moves_either_way(scripted, llm, address, autoplay):
    llm.reply = LONG_STORY
    async with open_tab(autoplay=autoplay) as tab:
        await watch(tab, f"{address}&sound")
        with asking_elsewhere(scripted):
            await tab.until("shapes.size >= 4")
            if autoplay:
                await tab.until_heard()
            await expect(tab.page.locator("#captions")).to_be_hidden()


async def test_it_follows_the_character_and_goes_blank_when_revoked(scripted, address):
    first = scripted.http.get("/api/character").json()["id"]
    other = next(pack for pack in scripted.http.get("/api/packs").json() if pack["id"] != first)
    async with open_tab() as tab:
        await watch(tab, address)
        try:
            scripted.http.put("/api/character", json={"id": other["id"]}).raise_for_status()
            await expect(tab.page.locator("#face")).to_have_attribute("aria-label", other["name"])
        finally:
            scripted.http.put("/api/character", json={"id": first}).raise_for_status()
        assert not tab.errors
        run_indwell(scripted.home, "overlay", "--new-url")
        await expect(tab.page.locator("#face")).to_be_hidden()
        assert tab.page.url == address
        await tab.page.close()
        tab.errors[:] = [error for error in tab.errors if "401" not in error]
