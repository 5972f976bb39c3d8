"""The face in Chromium: its mouth against the sound at the end of a long reply, its stop, and its motion's cost.

The page's own turn-taking, player and face are given a made-up reply of tone bursts, each with an open mouth. The
sound is timed from the samples that reach the output and the browser's output timestamp, which counts output latency.
The mouth is timed from changes to the drawing. The display's own delay, about a frame, is not counted.
"""

import argparse
import shutil
import statistics
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from playwright.sync_api import sync_playwright

from indwell.packs import BUNDLED

OFFSET_TARGET_MS = 30
MOTION_TARGET_MS = 0.1
FLAGS = ["--disable-background-networking", "--disable-component-update", "--autoplay-policy=no-user-gesture-required"]
BALLAST = "/packs/bundled/ballast/sprites"
AVATARS = {
    "vector": {"type": "vector", "url": "/packs/bundled/wren/face.svg"},
    "sprites": {
        "type": "sprites",
        "sprites": {"neutral": {"idle": f"{BALLAST}/neutral.webp", "talk": f"{BALLAST}/neutral.talk.webp"}},
    },
}
SPEAK = """async ([avatar, seconds]) => {
  const [{ Face }, { Turns }, { Player }, { SAMPLE_RATE, encodePcm }] = await Promise.all(
    ["face/face", "talk/turns", "audio/player", "audio/pcm"].map((name) => import(`/server/static/${name}.js`)));
  // The period shares no beat with the display's frames, so that bursts fall everywhere between two of them.
  const [PERIOD_MS, BURST_MS, TIMED_BURSTS] = [407, 200, 12];
  async function until(holds) {
    const deadlineMs = performance.now() + 1000 * (seconds + 30);
    while (!holds()) {
      if (performance.now() > deadlineMs) throw new Error(`Never true: ${holds}`);
      await new Promise((done) => setTimeout(done, 20));
    }
  }

  const context = new AudioContext({ sampleRate: SAMPLE_RATE, latencyHint: "interactive" });
  const tap = `registerProcessor("onsets", class extends AudioWorkletProcessor {
    loudAtS = -1;
    process([[samples = []]]) {
      samples.forEach((sample, index) => {
        const atS = currentTime + index / sampleRate;
        if (Math.abs(sample) < 0.01) return;
        if (atS - this.loudAtS > 0.1) this.port.postMessage(atS);
        this.loudAtS = atS;
      });
      return true;
    }
  })`;
  await context.audioWorklet.addModule(URL.createObjectURL(new Blob([tap], { type: "text/javascript" })));
  const onsets = new AudioWorkletNode(context, "onsets", { numberOfOutputs: 0 });
  const heardMs = [];
  onsets.port.onmessage = ({ data: atS }) => {
    const { contextTime, performanceTime } = context.getOutputTimestamp();
    heardMs.push(performanceTime + 1000 * (atS - contextTime));
  };
  const connect = AudioNode.prototype.connect;
  AudioNode.prototype.connect = function (target) {
    if (target === context.destination) connect.call(this, onsets);
    return connect.call(this, target);
  };

  document.body.replaceChildren();
  document.body.style.cssText = "margin: 0; height: 100vh";
  const turns = new Turns(() => {}, await Player.create(context));
  const face = new Face(document.body, () => turns.observe(performance.now()));
  if (await face.wear(avatar)) throw new Error("The face did not load.");
  const lips = document.querySelector('[data-part="mouth"] > g > path:last-child');
  const drawn = lips ?? document.querySelector("[src*=talk]");
  function opening() {
    if (!lips) return Number(!drawn.style.visibility);
    // The two lips' control points coincide when shut, and lie this far apart on "aa".
    const numbers = lips.getAttribute("d").match(/-?[0-9.]+/g);
    return (numbers[9] - numbers[3]) / 30.67;
  }
  const [openedMs, shutMs] = [[], []];
  let was = 0;
  new MutationObserver(() => {
    const now = opening();
    if (now >= 0.5 && was < 0.5) openedMs.push(performance.now());
    if (now === 0 && was > 0) shutMs.push(performance.now());
    was = now;
  }).observe(drawn, { attributes: true });

  const tone = (_, index) => (index < (BURST_MS * SAMPLE_RATE) / 1000 ? 0.3 * Math.cos(index / 10) : 0);
  const delta = encodePcm(Float32Array.from({ length: (PERIOD_MS * SAMPLE_RATE) / 1000 }, tone));
  function reply(id, bursts) {
    const ids = { response_id: id, item_id: id };
    turns.handle({ type: "response.created", response: { id } });
    for (let burst = 0; burst < bursts; burst++) {
      const atMs = burst * PERIOD_MS;
      const visemes = [{ at_ms: atMs, viseme: "aa" }, { at_ms: atMs + BURST_MS, viseme: "rest" }];
      turns.handle({ type: "indwell.visemes", visemes, ...ids });
      turns.handle({ type: "response.output_audio.delta", delta, ...ids });
    }
    turns.handle({ type: "response.done", response: { id, status: "completed" } });
  }

  const bursts = Math.ceil((1000 * seconds) / PERIOD_MS);
  reply("long", bursts);
  await until(() => heardMs.length >= bursts && document.body.dataset.state === "idle");
  const nearest = (atMs) => openedMs.map((ms) => ms - atMs).sort((a, b) => Math.abs(a) - Math.abs(b))[0];
  const offsets = heardMs.slice(-TIMED_BURSTS).map(nearest);

  const stops = [];
  for (let trial = 0; trial < 10; trial++) {
    reply(`cut ${trial}`, 10);
    await until(() => was > 0.8);
    const [count, atMs] = [shutMs.length, performance.now()];
    turns.interrupt();
    await until(() => shutMs.length > count);
    stops.push(shutMs[count] - atMs);
  }
  return { offsets, stops, latency: 1000 * context.outputLatency };
}"""
MOVE = """async () => {
  const { Motion } = await import("/server/static/face/motion.js");
  const { VISEMES, mouthReducer } = await import("/server/static/face/mouths.js");
  const [motion, reduce, frames] = [new Motion(), mouthReducer("vowels"), 3600];
  const startMs = performance.now();
  for (let frame = 0; frame < frames; frame++) {
    const emotion = ["happy", "sad"][(frame >> 7) % 2];
    const viseme = VISEMES[(frame >> 2) % VISEMES.length];
    const cue = { state: "speaking", emotion, expression: emotion, viseme, loudness: Math.random() };
    reduce(motion.step(frame / 60, cue).visemes);
  }
  return (performance.now() - startMs) / frames;
}"""


class QuietFiles(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60, help="the length of the reply")
    seconds = parser.parse_args().seconds
    chromium = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    with (
        ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietFiles, directory=BUNDLED.parents[1])) as files,
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=chromium, channel="chromium", args=FLAGS) as browser,
    ):
        threading.Thread(target=files.serve_forever, daemon=True).start()
        page = browser.new_page(viewport={"width": 600, "height": 560})
        for kind, avatar in AVATARS.items():
            page.goto(f"http://127.0.0.1:{files.server_port}/packs/")
            timed = page.evaluate(SPEAK, [avatar, seconds])
            offsets, stops = timed["offsets"], timed["stops"]
            print(
                f"{kind}: mouth after sound in the last {len(offsets)} bursts of {seconds:.0f} s:"
                f" p50 {statistics.median(offsets):+.0f} ms, from {min(offsets):+.0f} to {max(offsets):+.0f} ms"
                f" (target within {OFFSET_TARGET_MS} ms; output latency {timed['latency']:.0f} ms)\n"
                f"{kind}: interruption to shut mouth: p50 {statistics.median(stops):.0f} ms, max {max(stops):.0f} ms",
                flush=True,
            )
        print(f"motion layer: {page.evaluate(MOVE):.4f} ms a frame (target under {MOTION_TARGET_MS} ms)")
        files.shutdown()


if __name__ == "__main__":
    main()
