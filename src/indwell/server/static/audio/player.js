// Plays replies and knows, from the audio clock, how far each has got.

import { SAMPLE_RATE, levelOf } from "./pcm.js";

const toMs = (samples) => (1000 * samples) / SAMPLE_RATE;

/** A queue of clips, each the audio of one reply, named by an id of the caller's choice. */
export class Player {
  #context;
  #port;
  #analyser;
  #recentSamples = new Float32Array(512);
  #clips = new Map();
  #paused = false;

  /** @param {AudioContext} context At the wire's rate. It may still be suspended. */
  static async create(context) {
    await context.audioWorklet.addModule(new URL("./playback-worklet.js", import.meta.url));
    return new Player(context);
  }

  constructor(context) {
    this.#context = context;
    const node = new AudioWorkletNode(context, "playback", {
      numberOfInputs: 0,
      outputChannelCount: [1],
    });
    this.#analyser = new AnalyserNode(context, { fftSize: this.#recentSamples.length });
    node.connect(context.destination);
    node.connect(this.#analyser);
    this.#port = node.port;
    this.#port.onmessage = ({ data }) => this.#clips.get(data.clip)?.marks.push(data);
  }

  /** Appends samples to a clip, and takes ownership of them. */
  push(id, samples) {
    if (!samples.length) return;
    if (!this.#clips.has(id)) this.#clips.set(id, { length: 0, marks: [] });
    const clip = this.#clips.get(id);
    const offset = clip.length;
    clip.length += samples.length;
    this.#port.postMessage({ type: "push", clip: id, offset, samples }, [samples.buffer]);
  }

  /** Pausing keeps the queue and the position. */
  get paused() {
    return this.#paused;
  }

  set paused(paused) {
    this.#paused = paused;
    this.#port.postMessage({ type: "pause", paused });
  }

  /**
   * Forgets a clip, silencing whatever is left of it.
   * @returns {{playedMs: number, cutShort: boolean}} Sound already on its way to the
   *   loudspeaker counts as played, since it will be heard.
   */
  drop(id) {
    const { offset, finished } = this.#position(id, this.#context.currentTime);
    this.#port.postMessage({ type: "drop", clip: id });
    this.#clips.delete(id);
    return { playedMs: Math.floor(toMs(offset)), cutShort: !finished };
  }

  /**
   * Where in a clip the listener is now.
   * @returns {{atMs: number, playing: boolean, finished: boolean}}
   */
  heard(id) {
    const { currentTime, outputLatency = 0 } = this.#context;
    const { offset, playing, finished } = this.#position(id, currentTime - outputLatency);
    return { atMs: toMs(offset), playing: playing && !this.#paused, finished };
  }

  /** The loudness of what is playing, 0 to 1. */
  loudness() {
    this.#analyser.getFloatTimeDomainData(this.#recentSamples);
    return levelOf(this.#recentSamples) ** 2;
  }

  #position(id, timeS) {
    const { length, marks } = this.#clips.get(id) ?? { length: 0, marks: [] };
    const mark = marks.findLast((candidate) => candidate.timeS <= timeS);
    const since = mark?.playing ? (timeS - mark.timeS) * SAMPLE_RATE : 0;
    const offset = Math.min(length, (mark?.offset ?? 0) + since);
    const finished = offset === length;
    return { offset, finished, playing: Boolean(mark?.playing) && !finished };
  }
}

/** Stands in where the browser offers no audio worklet, so that text still works. */
export class SilentPlayer {
  paused = false;
  push() {}
  drop = () => ({ playedMs: 0, cutShort: false });
  heard = () => ({ atMs: 0, playing: false, finished: true });
  loudness = () => 0;
}
