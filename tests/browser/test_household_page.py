"""The household page as a user meets it."""

import pytest
from playwright.async_api import expect
from support.browser import open_tab
from support.portraits import encoded, portrait, scene

pytestmark = pytest.mark.models

FILMING = """async (bytes) => {
  const picture = await createImageBitmap(new Blob([new Uint8Array(bytes)]));
  const canvas = Object.assign(document.createElement("canvas"), { width: picture.width, height: picture.height });
  const draw = () => canvas.getContext("2d").drawImage(picture, 0, 0);
  draw();
  setInterval(draw, 100);
  navigator.mediaDevices.getUserMedia = async () => (window.stream = canvas.captureStream());
}"""


def photograph(name, picture):
    return {"name": name, "mimeType": "image/jpeg", "buffer": encoded(picture)}


async def test_someone_is_enrolled_renamed_and_forgotten(blank):
    async with open_tab() as tab:
        await tab.sign_in(blank)
        page, members = tab.page, tab.page.locator("#members")

        async def press(name, scope=page):
            await scope.get_by_role("button", name=name, exact=True).click()

        await page.get_by_role("link", name="Household").click()
        await expect(page.locator("#watching")).to_contain_text("Nobody is enrolled")
        await page.get_by_label("Name", exact=True).fill("Ada")
        async with page.expect_file_chooser() as asking:
            await press("Choose photographs")
        chosen = [
            photograph("<b>.jpg", portrait("round")),
            photograph("two.jpg", scene(("round", -0.5), ("long", 0.5))),
        ]
        await (await asking.value).set_files(chosen)
        await expect(page.locator("#results li")).to_contain_text(["<b>.jpg: learnt as Ada.", "There are 2 faces"])

        await page.evaluate(FILMING, list(encoded(scene(("round", 0)))))
        await press("Use this device’s camera")
        await press("Take a picture")
        await expect(members).to_contain_text("learnt from 2 pictures")
        await press("Turn the camera off")
        assert not await page.evaluate("stream.active")

        await press("Rename")
        await page.keyboard.type("Adele\n")
        await expect(members.locator("strong")).to_have_text("Adele")
        await page.get_by_label("Minutes out of sight").fill("2.5")
        await press("Save", page.locator("#manners"))
        await expect(page.locator("#alert")).to_contain_text("Saved.")
        assert blank.http.get("/api/household").json()["manners"]["absence_s"] == 150

        await press("Forget")
        await press("Forget", page.locator("dialog"))
        await expect(members).to_be_empty()
        assert blank.http.get("/api/household").json()["members"] == []

        blank.http.patch("/api/profile", json={"mode": "guest"}).raise_for_status()
        await page.reload()
        await expect(page.get_by_role("heading", name="Guest mode")).to_be_visible()
        await expect(page.locator("#workspace")).to_be_hidden()
        tab.errors[:] = [error for error in tab.errors if "status of 400" not in error and "status of 403" not in error]
