"""The talk page's camera and shared screen, with Chromium's own test pattern."""

import asyncio
from io import BytesIO

import pytest
from PIL import Image
from playwright.async_api import expect
from support.browser import open_tab
from support.recordings import recording
from support.servers import eventually

pytestmark = pytest.mark.models


async def test_each_source_is_plainly_on_gives_stills_and_goes_off(server):
    def kinds():
        return sorted(each["kind"] for each in server.http.get("/api/cameras").json() if not each["body"])

    async with open_tab(recording(1)) as tab:
        await tab.sign_in(server)
        assert kinds() == []
        for name, caption in (("camera", "Camera on"), ("screen", "Sharing")):
            await tab.page.click(f"#{name}")
            await expect(tab.page.locator(f"#{name}-preview")).to_have_text(caption)
            await expect(tab.page.locator(f"#{name}")).to_have_attribute("aria-pressed", "true")
            await tab.until(f"document.querySelector('#{name}-preview video').readyState >= 2")
            still = await asyncio.to_thread(server.http.get, f"/api/cameras/default:{name}/still")
            assert 320 <= Image.open(BytesIO(still.raise_for_status().content)).width <= 1280
        assert kinds() == ["feed", "screen"]

        await tab.page.evaluate("window.track = document.querySelector('video').srcObject.getVideoTracks()[0]")
        await tab.page.click("#camera")
        await expect(tab.page.locator("#camera-preview")).to_be_hidden()
        assert await tab.page.evaluate("track.readyState") == "ended"
        await asyncio.to_thread(eventually, lambda: kinds() == ["screen"])
    eventually(lambda: kinds() == [])
