"""Real Chromium on the real pages, with a WAV file as its microphone."""

import asyncio
import shutil
import subprocess
import sys
import time
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.async_api import Page, async_playwright, expect

PATIENCE_S = 60
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
# Listens to whatever a page connects to its loudspeaker. A window of over a second misses nothing on a busy machine.
LOUDSPEAKER_TAP = """
const connect = AudioNode.prototype.connect;
AudioNode.prototype.connect = function (target, ...rest) {
  if (target instanceof AudioDestinationNode) {
    const analyser = new AnalyserNode(this.context, { fftSize: 32768 });
    const samples = new Float32Array(analyser.fftSize);
    const peak = () => {
      analyser.getFloatTimeDomainData(samples);
      return samples.reduce((most, sample) => Math.max(most, Math.abs(sample)), 0);
    };
    connect.call(this, analyser);
    window.loudspeaker = { context: this.context, peak, loudest: 0 };
    setInterval(() => (loudspeaker.loudest = Math.max(loudspeaker.loudest, peak())), 200);
  }
  return connect.call(this, target, ...rest);
};
"""

expect.set_options(timeout=1000 * PATIENCE_S)


@cache
def chromium_path():
    """The machine's own Chromium, or None once Playwright's is installed."""
    path = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if not path:
        subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=True)
    return path


@dataclass
class Tab:
    page: Page
    errors: list[str]
    """Uncaught exceptions and console errors, which include CSP violations. Any left at the end fail the test."""

    async def sign_in(self, server):
        """Follow a one-time link to the talk page, running no script there: Chromium would count it as a gesture."""
        path = server.http.post("/api/signin-links").raise_for_status().json()["path"]
        greeted = asyncio.Event()
        self.page.once("websocket", lambda socket: socket.once("framereceived", lambda _: greeted.set()))
        await self.page.goto(server.url + path)
        await asyncio.wait_for(greeted.wait(), PATIENCE_S)

    async def until(self, expression):
        """Playwright's own `wait_for_function` needs `eval`, which the pages' CSP forbids."""
        deadline = time.monotonic() + PATIENCE_S
        while not await self.page.evaluate(expression):
            assert time.monotonic() < deadline, f"never true: {expression}"
            await asyncio.sleep(0.05)

    async def until_heard(self):
        """The page has made a sound since it was loaded."""
        await self.until("window.loudspeaker?.loudest > 0.05")

    async def until_silent(self):
        await self.until("loudspeaker.peak() === 0")


@asynccontextmanager
async def open_tab(microphone=None, *, autoplay=True, **page_options):
    """`microphone` is a Sound, played from its start each time a page opens the microphone. Without it, none may."""
    with TemporaryDirectory() as folder:
        policy = "no-user-gesture-required" if autoplay else "document-user-activation-required"
        flags = [*OFFLINE, f"--autoplay-policy={policy}", "--use-fake-device-for-media-stream"]
        if microphone:
            (wav := Path(folder, "microphone.wav")).write_bytes(microphone.wav())
            flags += ["--use-fake-ui-for-media-stream", f"--use-file-for-fake-audio-capture={wav}%noloop"]
        async with (
            async_playwright() as playwright,
            # The channel picks the full browser over Playwright's headless shell.
            await playwright.chromium.launch(
                executable_path=chromium_path(), channel="chromium", args=flags
            ) as browser,
        ):
            page, errors = await browser.new_page(**page_options), []
            page.set_default_timeout(1000 * PATIENCE_S)
            page.on("pageerror", lambda error: errors.append(str(error)))
            page.on("console", lambda message: message.type == "error" and errors.append(message.text))
            await page.add_init_script(LOUDSPEAKER_TAP)
            yield Tab(page, errors)
            assert not errors, errors
