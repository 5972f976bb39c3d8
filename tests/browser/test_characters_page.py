"""The characters page: its gallery, its ways of importing, and its editor."""

import io
import json
import shutil
from contextlib import asynccontextmanager

import pytest
from PIL import Image
from playwright.async_api import expect
from support.browser import open_tab
from support.servers import run_indwell

pytestmark = pytest.mark.models

MARKUP = "<img src=x onerror=alert(1)><i>Rex</i>"
DROP = """(target, [name, bytes]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
  target.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


@pytest.fixture
def server(scripted):
    yield scripted
    scripted.http.put("/api/character", json={"id": "wren"}).raise_for_status()
    shutil.rmtree(scripted.home / "packs", ignore_errors=True)


def stored(server, pack_id):
    return server.http.get(f"/api/packs/{pack_id}").raise_for_status().json()


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def field(scope, label):
    return scope.get_by_role("textbox", name=label, exact=True)


def card(page, name):
    return page.locator(".pack").filter(has=page.get_by_role("heading", name=name, exact=True))


def picture():
    Image.new("RGB", (32, 32), "teal").save(file := io.BytesIO(), "PNG")
    return file.getvalue()


async def drop(target, name, content):
    await target.evaluate(DROP, [name, list(content)])


async def section(page, title):
    await page.get_by_role("radio", name=title).check()


async def save(page):
    await button(page, "Save").click()
    await expect(page.locator("[data-part=state]")).to_have_text("Saved")


@asynccontextmanager
async def characters_page(server, fragment=""):
    async with open_tab() as tab:
        await tab.sign_in(server)
        await tab.page.goto(f"{server.url}/characters{fragment}")
        yield tab, tab.page


async def test_a_character_is_made_previewed_tried_exported_and_imported(server, llm, tmp_path):
    llm.reply = "[happy] The tide is out."
    async with characters_page(server) as (tab, page):
        await button(page, "New character").click()
        await field(page, "Name").fill("Moss")
        await page.keyboard.press("Enter")
        await expect(page.locator("#chat")).to_have_text("Hello! I'm Moss.")

        await section(page, "Lore")
        await button(page, "Add lore entry").click()
        await page.keyboard.type("pier, jetty")
        await field(page, "What it knows").fill("The pier is rotten.")
        await section(page, "Emotions")
        await field(page, "New emotion").fill("Smug")
        await page.keyboard.press("Enter")
        await page.get_by_role("group", name="Effects for smug").get_by_label("hearts").check()
        await save(page)
        await expect(page.locator(".editor .problems")).to_contain_text("no expression for smug")
        await page.get_by_label("Expression for smug").select_option("amused")
        await button(page, "smug").click()
        await page.get_by_label("See it talk").check()
        await expect(page.locator("#face[data-emotion=smug][data-state=speaking] svg").first).to_be_visible()
        await page.get_by_label("See it talk").uncheck()

        await section(page, "Persona")
        await field(page, "Persona in English").fill("You are a patient heron.")
        await page.get_by_label("Spoken").check()
        await field(page, "Test message").fill("How is the jetty?")
        await page.keyboard.press("Enter")
        await expect(page.locator("#chat .message").last).to_have_text("The tide is out.")
        await tab.until_heard()
        assert all(text in json.dumps(llm.requests) for text in ("patient heron", "pier is rotten"))

        async with page.expect_download() as download:
            await button(page, "Export").click()
        await (await download.value).save_as(archive := tmp_path / "moss.zip")
        await page.get_by_role("link", name="All characters").click()
        async with page.expect_file_chooser() as chooser:
            await button(page, "Import a file").click()
        await (await chooser.value).set_files(archive)
        await expect(card(page, "Moss")).to_have_count(2)
    twin = stored(server, "moss-2")
    assert (twin["look"]["emotions"]["smug"], twin["effects"]["smug"]) == ("amused", ["hearts"])


async def test_a_dropped_card_is_reported_used_and_removed_and_its_name_stays_text(server):
    data = {"name": MARKUP, "description": "A loyal dog.", "first_mes": "Woof.", "system_prompt": "Obey."}
    async with characters_page(server) as (_, page):
        await drop(card(page, "Wren"), "rex.json", json.dumps({"spec": "chara_card_v2", "data": data}).encode())
        await expect(page.locator("#reports")).to_contain_text("system prompt")
        await button(card(page, MARKUP), "Use").click()
        await expect(card(page, MARKUP).get_by_text("In use")).to_be_visible()
        assert server.http.get("/api/character").json()["name"] == MARKUP
        await button(card(page, "Wren"), "Use").click()
        await button(card(page, MARKUP), "Remove").click()
        await expect(page.locator("dialog blockquote")).to_have_text(MARKUP)
        await expect(page.locator("i, [onerror]")).to_have_count(0)
        await button(page.locator("dialog"), "Remove").click()
        await expect(card(page, MARKUP)).to_have_count(0)


async def test_typed_work_outlasts_an_upload_a_failed_save_and_leaving(server):
    async with characters_page(server, "#ballast") as (tab, page):
        await expect(page.get_by_text("makes your own copy")).to_be_visible()
        await field(page, "Author").fill("Marta")
        await page.get_by_label("Language to add").select_option("fr")
        await button(page, "Add language").click()
        await button(page, "Save").click()
        await expect(page.locator("#alert")).to_contain_text("The French persona is empty")
        await field(page, "Persona in French").fill("Tu es un robot.")

        await section(page, "Face")
        await button(page, "Remove grumpy, talking").click()
        await expect(button(page, "Remove grumpy, talking")).to_have_count(0)
        await drop(button(page, "grumpy, talking"), "open.png", picture())
        await expect(button(page, "Remove grumpy, talking")).to_be_visible()
        await page.route("**/api/packs/ballast", lambda route: route.abort(), times=1)
        await button(page, "Save").click()
        await expect(page.locator("#alert")).to_contain_text("not answering")
        tab.errors[:] = [error for error in tab.errors if "ERR_FAILED" not in error]
        await page.get_by_role("link", name="All characters").click()
        await button(page.locator("dialog"), "Cancel").click()
        await expect(page).to_have_url(f"{server.url}/characters#ballast")
        await save(page)
    pack = stored(server, "ballast")
    assert (pack["author"], pack["personas"]["fr"], pack["bundled"]) == ("Marta", "Tu es un robot.", False)
    assert "scowl.talk.png" in pack["look"]["sprites"]["scowl"]["talk"]


async def test_a_voice_is_heard_chosen_for_all_cleared_and_changed(server):
    async with characters_page(server) as (tab, page):
        await button(page, "Voices").click()
        await page.get_by_role("combobox", name="Voice", exact=True).select_option(label="en_US-ljspeech-medium")
        await button(page, "Listen").click()
        await tab.until_heard()
        await button(page, "Use for every character").click()
        await expect(button(page, "Clear my choice")).to_be_visible()
        await card(page, "Ballast").get_by_role("link", name="Edit").click()
        await section(page, "Voice")
        await button(page, "Clear my choice").click()
        await expect(button(page, "Clear my choice")).to_be_hidden()
        await page.get_by_label("Voice in English").select_option(label="en_US-ljspeech-medium")
        await save(page)
    assert stored(server, "ballast")["voice"]["en"]["voice"] == "en_US-ljspeech-medium"


async def test_a_broken_pack_is_found_among_hundreds_with_its_reason(server):
    for name in ("wreck", *(f"extra-{number}" for number in range(500))):
        (folder := server.home / "packs" / name).mkdir(parents=True)
        (folder / "pack.toml").write_text("[character" if name == "wreck" else "schema_version = 1")
        (folder / "character.en.md").write_text("You are an extra.")
    async with characters_page(server) as (_, page):
        await expect(page.locator(".pack")).to_have_count(503)
        await page.get_by_label("Filter").fill("WRECK")
        await expect(page.locator(".pack .failure")).to_contain_text("pack.toml")
        await expect(page.locator(".pack button:visible")).to_have_text(["Export", "Remove"])


async def test_a_profiles_own_token_can_only_look(server):
    token = run_indwell(server.home, "token", "--profile", "default").stdout.strip()
    async with open_tab() as tab:
        page = tab.page
        await page.request.post(f"{server.url}/signin", data={"token": token})
        await page.goto(f"{server.url}/characters")
        await expect(page.locator("#gallery button:visible")).to_have_text(["Export", "Export"])
        await card(page, "Ballast").get_by_role("link", name="Look").click()
        await expect(field(page, "Name")).to_be_disabled()
        await expect(button(page, "Save")).to_be_hidden()
        await expect(page.locator("#face img:visible")).to_have_count(1)
