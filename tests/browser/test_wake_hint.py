"""What the talk page says while a wake word is on."""

import pytest
from playwright.async_api import expect
from support.browser import open_tab
from support.recordings import recording

pytestmark = pytest.mark.models


async def test_the_page_says_what_wakes_it_even_on_a_phone(server):
    async with open_tab(recording(1), viewport={"width": 390, "height": 750}) as tab:
        await tab.sign_in(server)
        await tab.page.evaluate("document.querySelector('#talk[data-phase=off]')?.click()")
        await expect(hint := tab.page.locator("#hint")).to_contain_text("Just speak")
        try:
            phrase = server.http.put("/api/wake", json={"word": "name"}).raise_for_status().json()["phrase"]
            await expect(hint).to_have_text(f'Say "{phrase}"')
            await expect(hint).to_be_visible()
        finally:
            server.http.delete("/api/wake").raise_for_status()
        await expect(hint).to_contain_text("Listening")
