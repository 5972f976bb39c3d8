import { SAMPLE_RATE, levelOf } from "../audio/pcm.js";

/** A `Player` that makes no sound and keeps time by the page's clock, which needs no gesture to run. */
export class ClockPlayer {
  /** What is still to be played, in order. */
  #chunks = [];
  #clips = new Map();
  #paused = false;
  #advancedAtMs = 0;

  push(id, samples) {
    if (!samples.length) return;
    this.#advance();
    if (!this.#clips.has(id)) this.#clips.set(id, { atMs: 0 });
    const leftMs = (1000 * samples.length) / SAMPLE_RATE;
    this.#chunks.push({ clip: this.#clips.get(id), leftMs, level: levelOf(samples) });
  }

  get paused() {
    return this.#paused;
  }

  set paused(paused) {
    this.#advance();
    this.#paused = paused;
  }

  drop(id) {
    const { atMs, finished } = this.heard(id);
    this.#chunks = this.#chunks.filter(({ clip }) => clip !== this.#clips.get(id));
    this.#clips.delete(id);
    return { playedMs: Math.floor(atMs), cutShort: !finished };
  }

  heard(id) {
    this.#advance();
    const clip = this.#clips.get(id);
    const place = this.#chunks.findIndex((chunk) => chunk.clip === clip);
    return { atMs: clip?.atMs ?? 0, playing: place === 0 && !this.#paused, finished: place < 0 };
  }

  loudness() {
    return (this.#chunks[0]?.level ?? 0) ** 2;
  }

  #advance() {
    const nowMs = performance.now();
    let passedMs = this.#paused ? 0 : nowMs - this.#advancedAtMs;
    this.#advancedAtMs = nowMs;
    while (passedMs > 0 && this.#chunks.length) {
      const [chunk] = this.#chunks;
      const stepMs = Math.min(passedMs, chunk.leftMs);
      chunk.clip.atMs += stepMs;
      chunk.leftMs -= stepMs;
      passedMs -= stepMs;
      if (chunk.leftMs === 0) this.#chunks.shift();
    }
  }
}
