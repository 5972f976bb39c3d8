"""Time from the onset of speech over a reply to silence at the talk page's audio output, in Chromium.

The page's microphone is fed from its own audio clock, so both ends are timed on one clock. The output latency that
the browser reports is counted. A real microphone's own delay and the browser's echo canceller are not.
"""

import argparse
import asyncio
import shutil
import statistics
from pathlib import Path

import harness
import numpy as np
from playwright.async_api import Page, async_playwright, expect

from indwell.audio import HEARING_RATE, Samples, decode

TARGET_MS = 300
PROMPT = "Describe a walk through a forest in autumn, in one very long sentence."
ONSET_LEVEL = 0.02
"""Speech begins with the first sample above this share of the clip's peak."""
FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--autoplay-policy=no-user-gesture-required",
    "--use-fake-device-for-media-stream",
    "--use-fake-ui-for-media-stream",
]
PROBE = """
let context, microphone, output;
const recent = new Float32Array(32768);
const sleep = (ms) => new Promise((done) => setTimeout(done, ms));

const connect = AudioNode.prototype.connect;
AudioNode.prototype.connect = function (target, ...rest) {
  if (target instanceof AudioDestinationNode) {
    context = this.context;
    output = connect.call(this, new AnalyserNode(context, { fftSize: recent.length }));
  }
  return connect.call(this, target, ...rest);
};

function feed(samples, sampleRate, atS, loop) {
  const buffer = new AudioBuffer({ length: samples.length, sampleRate });
  buffer.copyToChannel(Float32Array.from(samples), 0);
  const source = new AudioBufferSourceNode(context, { buffer, loop });
  source.connect(microphone);
  source.start(atS);
}

navigator.mediaDevices.getUserMedia = async () => {
  microphone = new MediaStreamAudioDestinationNode(context);
  feed(Array.from({ length: 48000 }, () => 0.002 * (Math.random() - 0.5)), context.sampleRate, 0, true);
  return microphone.stream;
};

function lastSoundS(level) {
  output.getFloatTimeDomainData(recent);
  const nowS = context.currentTime;
  const index = recent.findLastIndex((sample) => Math.abs(sample) > level);
  return index < 0 ? -Infinity : nowS - (recent.length - index) / context.sampleRate;
}

window.interrupt = async ([speech, rate]) => {
  const deadlineS = context.currentTime + 5; // A short reply may be over already.
  const untilSounding = async () => {
    while (context.currentTime - lastSoundS(0.05) > 0.02 && context.currentTime < deadlineS) await sleep(10);
  };
  await untilSounding();
  await sleep(700);
  await untilSounding();
  const onsetS = context.currentTime + 0.03;
  feed(speech, rate, onsetS, false);
  // Watching for as long as the speech lasts also catches a reply that falls silent and then starts again.
  let silentS = -Infinity;
  while (context.currentTime < onsetS + speech.length / rate) {
    silentS = Math.max(silentS, lastSoundS(0));
    await sleep(100);
  }
  return silentS > onsetS ? 1000 * (silentS + context.outputLatency - onsetS) : null;
};
"""


def speech_in(clip: Path) -> Samples:
    samples = decode(clip.read_bytes()).samples
    loud = np.flatnonzero(np.abs(samples) > ONSET_LEVEL * np.abs(samples).max())
    if not len(loud):
        raise SystemExit(f"{clip} is silent.")
    return samples[loud[0] : loud[-1]]


async def interrupt(page: Page, clip: Path) -> float | None:
    """Milliseconds to silence, or None if the reply was not playing or ran to its end."""
    await page.click("#new-conversation")
    await expect(page.locator("#chat .message")).to_have_count(0)
    await page.fill("#message", PROMPT)
    await page.keyboard.press("Enter")
    await page.wait_for_selector(".latency")
    ms: float | None = await page.evaluate("(clip) => interrupt(clip)", [speech_in(clip).tolist(), HEARING_RATE])
    await expect(page.locator("#face")).not_to_have_attribute("data-state", "listening")
    cut_short = await page.locator(".message.interrupted").count()
    return ms if cut_short else None


async def measure(url: str, clips: list[Path]) -> list[float | None]:
    chromium = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    expect.set_options(timeout=60_000)
    async with (
        async_playwright() as playwright,
        await playwright.chromium.launch(executable_path=chromium, channel="chromium", args=FLAGS) as browser,
    ):
        page = await browser.new_page()
        page.set_default_timeout(60_000)
        await page.add_init_script(f"{{{PROBE}}}")
        await page.request.post(f"{url}/signin", data={"token": harness.TOKEN})
        await page.goto(url)
        await page.wait_for_selector('#talk[data-phase="open"]')
        await interrupt(page, clips[0])
        results = []
        for clip in clips[1:]:
            results.append(ms := await interrupt(page, clip))
            print(f"{clip.name}: {'not interrupted' if ms is None else f'{ms:.0f} ms'}", flush=True)
        return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", type=Path, help="a folder of recordings, one utterance each; the first is a warm-up")
    parser.add_argument("--count", type=int, default=8, help="how many interruptions to time")
    arguments = parser.parse_args()
    clips = harness.clips_in(arguments.clips)[: arguments.count + 1]
    with harness.indwell() as server:
        results = asyncio.run(measure(server.url, clips))
    if not (times := [ms for ms in results if ms is not None]):
        raise SystemExit("No reply was interrupted.")
    print(
        f"onset to silence: p50 {statistics.median(times):.0f} ms, max {max(times):.0f} ms (target {TARGET_MS} ms);"
        f" {len(times)} of {len(results)} replies interrupted"
    )


if __name__ == "__main__":
    main()
