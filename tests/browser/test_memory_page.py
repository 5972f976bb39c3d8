"""The memory page as a user meets it. Chromium logs every refused request, so a test takes those it expects."""

import asyncio
import json
import zipfile

import pytest
from playwright.async_api import expect
from support.browser import open_tab

pytestmark = pytest.mark.models

TEXTS = "#list .memory-text"
DOG, BEES = "My dog is called Biscuit.", "I keep bees on the roof."
DROP = """([name, text]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([text], name));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


def remember(server, text):
    return server.http.post("/api/memory", json={"text": text}).raise_for_status().json()["key"]


def stored(server):
    return {each["text"]: each["kind"] for each in server.http.get("/api/memory").json()}


def import_lines(server, lines):
    content = "\n".join(map(json.dumps, lines))
    server.http.post("/api/memory/import", params={"name": "old.jsonl"}, content=content).raise_for_status()


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


async def open_memory(tab, server):
    await tab.sign_in(server)
    await tab.page.get_by_role("link", name="Memory", exact=True).click()
    await expect(tab.page.locator("#list-status")).not_to_be_empty()
    return tab.page


async def choose(page, name):
    await page.get_by_role("radio", name=name, exact=True).check()


async def test_a_fact_is_added_edited_pinned_and_forgotten(blank):
    async with open_tab() as tab:
        page = await open_memory(tab, blank)
        await expect(page.locator("#list-status")).to_contain_text("Nothing is remembered yet")
        await page.get_by_label("Add a fact").fill("My dog is called Rex.")
        await page.keyboard.press("Enter")

        await button(page, "Edit").click()
        await page.keyboard.type(" A slip.")
        await page.keyboard.press("Escape")
        await expect(page.locator(TEXTS)).to_have_text("My dog is called Rex.")
        await page.keyboard.press("Enter")
        await page.get_by_label("Text of the memory").fill(DOG)
        await page.keyboard.press("Enter")
        await expect(page.locator(TEXTS)).to_have_text(DOG)

        for press, then, kind in [("Pin", "Unpin", "pinned"), ("Unpin", "Pin", "fact")]:
            await button(page, press).click()
            await expect(button(page, then)).to_be_focused()
            assert stored(blank) == {DOG: kind}

        await button(page, "Forget").click()
        await expect(page.locator("dialog")).to_contain_text("cannot be undone")
        await page.keyboard.press("Enter")  # The safe answer has the focus.
        await expect(page.locator("dialog, [aria-busy]")).to_have_count(0)
        assert stored(blank) == {DOG: "fact"}
        await button(page, "Forget").click()
        await button(page.locator("dialog"), "Forget").click()
        await expect(page.locator(TEXTS)).to_have_count(0)
        assert stored(blank) == {}


async def test_a_search_shows_the_best_match_first_and_drops_a_late_answer(blank):
    remember(blank, DOG)
    remember(blank, BEES)
    async with open_tab() as tab:
        page = await open_memory(tab, blank)
        held = asyncio.Queue()
        await page.route("**/search?q=bees*", held.put_nowait)
        await page.fill("#search", "bees")
        late = await held.get()
        await page.fill("#search", "dog")
        await expect(page.locator(TEXTS).first).to_have_text(DOG)

        async with page.expect_request_finished():
            await late.continue_()
        await page.evaluate("fetch('/healthz').then((answer) => answer.text())")  # Lets the page read it.
        assert await page.locator(TEXTS).first.inner_text() == DOG
        await choose(page, "Notes")
        await expect(page.locator("#list-status")).to_contain_text("Nothing here matches “dog”")


async def test_tabs_narrow_the_list_and_it_comes_in_pages(blank):
    import_lines(blank, [{"text": f"Lighthouse log, day {day}."} for day in range(30)])
    async with open_tab() as tab:
        page = await open_memory(tab, blank)
        await expect(page.locator(TEXTS)).to_have_count(25)
        await button(page, "Show more").click()
        await expect(page.locator(TEXTS)).to_have_count(30)
        await expect(button(page, "Show more")).to_be_hidden()

        await choose(page, "Pinned")
        await page.get_by_label("Add a fact").fill(BEES)
        await page.keyboard.press("Enter")
        await expect(page.locator(TEXTS)).to_have_text([BEES])


async def test_tasks_are_added_ticked_and_unticked(blank):
    async with open_tab() as tab:
        page = await open_memory(tab, blank)
        await choose(page, "Tasks")
        await page.get_by_label("Add a task").fill("Buy honey")
        await page.keyboard.press("Enter")
        box = page.get_by_role("checkbox", name="Buy honey")
        await box.focus()
        for kind in ("done", "task"):
            await page.keyboard.press("Space")
            await expect(page.locator(".memory")).to_have_attribute("data-kind", kind)
            await expect(box).to_be_checked(checked=kind == "done")
            assert stored(blank) == {"Buy honey": kind}


async def test_an_address_shows_one_memory_with_its_sources(blank):
    import_lines(blank, [{"text": BEES, "speaker": "Ada", "time": "2024-05-06T10:00:00"}])
    [note] = blank.http.get("/api/memory").json()
    copy = blank.http.patch(f"/api/memory/{note['key']}", json={"pinned": True}).json()
    async with open_tab(locale="en-GB") as tab:
        page = await open_memory(tab, blank)
        await page.goto(f"{blank.url}/memory#{copy['key']}")
        await expect(page.locator(TEXTS)).to_have_text([BEES])
        await page.get_by_text("1 source").click()
        await expect(page.locator(".sources .byline > *")).to_contain_text(["Ada", "6 May 2024"])

        blank.http.post("/api/memory/forget", json={"everything": True}).raise_for_status()
        await page.get_by_text("1 source").click()
        await expect(page.locator(".sources ul")).to_have_count(0)
        await page.get_by_text("1 source").click()
        await expect(page.locator(".sources li")).to_contain_text("not in memory any more")
        await page.reload()
        await expect(page.locator("#list-status")).to_contain_text("not in memory")
        await page.goto(f"{blank.url}/memory#profile-0")
        await expect(page.locator("#list-status")).to_contain_text("comes from your profile")
        assert all("404" in tab.errors.pop() for _ in range(2))


async def test_files_are_imported_or_refused_in_the_servers_words_and_come_back_out(blank):
    broken = b'{"text": "Fine."}\n{"text": '
    refusal = blank.http.post("/api/memory/import", params={"name": "broken.jsonl"}, content=broken).json()["error"]
    async with open_tab() as tab:
        page = await open_memory(tab, blank)
        async with page.expect_file_chooser() as chooser:
            await button(page, "Import a file").click()
        await (await chooser.value).set_files({"name": "broken.jsonl", "mimeType": "text/plain", "buffer": broken})
        await expect(page.locator("#imports .failed p")).to_have_text(refusal["message"])

        await page.evaluate(DROP, ["bees & me.txt", BEES])
        await expect(page.locator("#imports li").last).to_contain_text("Added 1 memory.")
        await expect(page.locator(TEXTS)).to_have_text([BEES])

        async def download(name):
            async with page.expect_download() as started:
                await page.get_by_role("link", name=name).click()
            return await (await started.value).path()

        assert BEES in (await download("export")).read_text()
        assert zipfile.is_zipfile(await download("backup"))


async def test_forgetting_everything_takes_a_typed_word(blank):
    remember(blank, DOG)
    async with open_tab() as tab:
        page = await open_memory(tab, blank)
        await button(page, "Forget everything").click()
        await expect(button(page.locator("dialog"), "Forget everything")).to_be_disabled()
        await page.keyboard.type("everything")
        await page.keyboard.press("Enter")
        await expect(page.locator(TEXTS)).to_have_count(0)
        assert stored(blank) == {}


async def test_the_profile_is_saved_and_guest_mode_closes_the_page(blank):
    remember(blank, DOG)
    async with open_tab() as tab:
        page = await open_memory(tab, blank)
        await page.get_by_label("Your name").fill("Ada")
        await page.get_by_label("Routines").fill("I swim on Tuesdays.\n \nI read at night.")
        await page.get_by_role("switch", name="another machine").check()
        await button(page, "Save profile").click()
        await expect(page.locator("#alert")).to_contain_text("Profile saved")
        profile = blank.http.get("/api/profile").json()
        assert (profile["name"], profile["routines"]) == ("Ada", ["I swim on Tuesdays.", "I read at night."])
        assert profile["trust"] == {"forget_in_conversation": True, "memories_to_other_machines": True}
        await expect(page.locator("#vault")).to_have_text(profile["vault"])

        await choose(page, "Guest")
        await button(page, "Save profile").click()
        await button(page, "Switch to guest mode").click()
        await expect(page.locator("#closed code")).to_have_text("indwell profile set --mode companion")
        assert DOG not in await page.content()
        await page.reload()
        await expect(page.locator("#closed")).to_be_visible()
        await expect(page.locator("#alert")).to_be_hidden()
        assert all("403" in tab.errors.pop() for _ in range(2))
        await page.get_by_role("link", name="Talk").click()
        await expect(page.locator("#badges")).to_have_text("Guest mode")


async def test_markup_stays_text_and_fits_a_phone(blank):
    markup = f'<img src="/static/favicon.svg" onerror="alert(1)"><b>{"wide" * 30}</b>'
    import_lines(blank, [{"text": markup, "speaker": "<i>Ada</i>"}])
    async with open_tab(viewport={"width": 360, "height": 640}, color_scheme="dark") as tab:
        page = await open_memory(tab, blank)
        await expect(page.locator(TEXTS)).to_have_text(markup)
        await button(page, "Pin").click()
        await page.get_by_text("1 source").click()
        await expect(page.locator(".sources a")).to_have_text(markup)
        await button(page, "Forget").first.click()
        await expect(page.locator("dialog blockquote")).to_have_text(markup)
        await expect(page.locator(":is(#list, dialog) :is(img, b, i)")).to_have_count(0)
        assert await page.evaluate("document.documentElement.scrollWidth <= 360")
