// Runs a face: asks what the character is doing, moves accordingly and draws.

import { Motion } from "./motion.js";
import { write } from "./svg-attributes.js";
import { SvgRig } from "./svg-rig.js";

// The page shares its cores with the models, which need them most just before a reply.
const FRAMES_PER_SECOND =
  navigator.hardwareConcurrency > 4
    ? { idle: 30, listening: 30, thinking: 30, speaking: 60 }
    : { idle: 20, listening: 20, thinking: 15, speaking: 30 };
const FRAME_JITTER_MS = 3;

/** Keeps `data-state`, `data-emotion` and `data-viseme` current, with or without a drawing. */
export class Face {
  #element;
  #observe;
  #motion = new Motion();
  #rig = null;
  #expressions = new Map();
  #drawnAtMs = 0;
  #reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");

  /**
   * @param {HTMLElement} element
   * @param {() => {state: string, emotion: string, viseme: string, loudness: number}} observe
   */
  constructor(element, observe) {
    this.#element = element;
    this.#observe = observe;
    requestAnimationFrame(this.#frame);
  }

  /**
   * @param {{emotions?: Record<string, string>, motion?: object}} avatar The pack's settings.
   * @param {string | null} markup Its face.svg, if it has one.
   * @throws {Error} When the drawing cannot be used.
   */
  wear(avatar, markup) {
    this.#expressions = new Map(Object.entries(avatar.emotions ?? {}));
    this.#motion = new Motion(avatar.motion);
    this.#rig = null;
    this.#element.replaceChildren();
    if (markup !== null) this.#rig = new SvgRig(this.#element, markup);
  }

  #frame = (nowMs) => {
    requestAnimationFrame(this.#frame);
    const { state, emotion, viseme, loudness } = this.#observe();
    write(this.#element, "data-state", state);
    write(this.#element, "data-emotion", emotion);
    write(this.#element, "data-viseme", viseme);
    const intervalMs = 1000 / FRAMES_PER_SECOND[state] - FRAME_JITTER_MS;
    if (!this.#rig || nowMs - this.#drawnAtMs < intervalMs) return;
    this.#drawnAtMs = nowMs;
    const cue = { state, viseme, loudness, expression: this.#expressions.get(emotion) ?? emotion };
    this.#rig.draw(this.#motion.step(nowMs / 1000, cue, this.#reducedMotion.matches));
  };
}
