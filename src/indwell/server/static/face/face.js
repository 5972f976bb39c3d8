// Runs a face: asks what the character is doing, moves accordingly and has a rig draw it.

import { element } from "../common/dom.js";
import { boxOf, coarsen, fillParent } from "./boxes.js";
import { Effects } from "./effects.js";
import { Motion } from "./motion.js";
import { mouthReducer } from "./mouths.js";
import { SpriteRig } from "./sprite-rig.js";
import { write } from "./svg-attributes.js";
import { SvgRig } from "./svg-rig.js";
import { VrmRig } from "./vrm-rig.js";

/**
 * @typedef {object} Abilities
 * @property {"visemes"|"vowels"|"axes"|"flap"|"none"} mouth
 * @property {string[]} expressions In lower case.
 * @property {boolean} blink
 * @property {boolean} gaze
 *
 * @typedef {object} Rig A backend. Its class's `load(layer, avatar)` makes one, or throws a reason fit to show.
 * @property {Abilities} abilities
 * @property {string} [note] About a fault that it can live with.
 * @property {number} [maxFramesPerSecond]
 * @property {(pose: import("./motion.js").Pose, mouth: unknown) => void} draw The mouth is of its own kind.
 * @property {() => number[][]} boxes Where it is drawn.
 * @property {() => {x: number, y: number, size: number}} head The point between the eyes, and the head's width.
 * @property {() => void} [dispose]
 */

const RIGS = new Map(Object.entries({ vector: SvgRig, sprites: SpriteRig, vrm: VrmRig }));
const BUILT_IN = { type: "vector", url: "/api/packs/wren/files/.built-in/face.svg", emotions: {} };
const NO_ABILITIES = { mouth: "none", expressions: [], blink: false, gaze: false };

// The page shares its cores with the models, which need them most just before a reply.
const FRAMES_PER_SECOND =
  navigator.hardwareConcurrency > 4
    ? { idle: 30, listening: 30, thinking: 30, speaking: 60 }
    : { idle: 20, listening: 20, thinking: 15, speaking: 30 };
const FRAME_JITTER_MS = 3;

/** One avatar, loaded into a layer of its own. */
class Outfit {
  #layer;
  #motion;
  #expressions;
  #reduceMouth;
  #effects;

  /** The layer is laid out but unseen until `show`, so that the face before it stays meanwhile. */
  static async load(parent, avatar) {
    const Rig = RIGS.get(avatar.type ?? "vector");
    if (!Rig) throw new Error(`this page cannot draw the type "${avatar.type}"`);
    const layer = fillParent(element("div"), { visibility: "hidden", overflow: "hidden" });
    parent.append(layer);
    try {
      return new Outfit(layer, await Rig.load(layer, avatar), avatar);
    } catch (error) {
      layer.remove();
      throw error;
    }
  }

  constructor(layer, rig, { emotions, motion, effects }) {
    this.rig = rig;
    this.#layer = layer;
    this.#motion = new Motion(motion ?? {});
    this.#expressions = new Map(Object.entries(emotions ?? {}));
    this.#reduceMouth = mouthReducer(rig.abilities.mouth);
    this.#effects = new Effects(layer, effects ?? {}, () => rig.head());
  }

  show() {
    this.#layer.style.visibility = "";
  }

  draw(timeS, cue, still) {
    const expression = (this.#expressions.get(cue.emotion) ?? cue.emotion).toLowerCase();
    const pose = this.#motion.step(timeS, { ...cue, expression }, still);
    // First, since measuring the head is cheap only while nothing has been moved.
    this.#effects.draw(timeS, cue.emotion, still);
    this.rig.draw(pose, this.#reduceMouth(pose.visemes));
  }

  outline() {
    return coarsen([...this.rig.boxes(), ...this.#effects.boxes()], boxOf(this.#layer));
  }

  dispose() {
    this.rig.dispose?.();
    this.#layer.remove();
  }
}

/** Keeps `data-state`, `data-emotion` and `data-viseme` current, with or without a drawing. */
export class Face {
  #element;
  #observe;
  #outfit = null;
  #wearCount = 0;
  #frameId;
  #drawn = { atMs: -Infinity };
  #reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");

  /**
   * @param {HTMLElement} container The face fills it, so it needs a size of its own.
   * @param {() => {state: string, emotion: string, viseme: string, loudness: number}} observe
   */
  constructor(container, observe) {
    this.#element = container;
    this.#observe = observe;
    this.#frameId = requestAnimationFrame(this.#frame);
  }

  /** @returns {Abilities} Of the rig that is shown. */
  get abilities() {
    return this.#outfit?.rig.abilities ?? NO_ABILITIES;
  }

  /**
   * Shows an avatar, or the built-in face if that cannot be done. Never rejects.
   * @param {object} avatar As `/api/character` gives it.
   * @returns {Promise<string | null>} A note for the user. Null from a call that a later one overtook.
   */
  async wear(avatar) {
    const count = ++this.#wearCount;
    if (getComputedStyle(this.#element).position === "static") this.#element.style.position = "relative";
    const { outfit, note } = await this.#load(avatar);
    if (count !== this.#wearCount) {
      outfit?.dispose();
      return null;
    }
    this.#outfit?.dispose();
    this.#outfit = outfit;
    this.#draw(performance.now(), this.#observe());
    outfit?.show();
    return note;
  }

  /** @returns {number[][]} A few [x, y, width, height] boxes of the viewport that cover the character. */
  outline() {
    return this.#outfit?.outline() ?? [];
  }

  dispose() {
    cancelAnimationFrame(this.#frameId);
    this.#wearCount++;
    this.#outfit?.dispose();
    this.#outfit = null;
  }

  async #load(avatar) {
    const builtIn = { ...avatar, ...BUILT_IN };
    try {
      const hasRig = avatar.url || avatar.type === "sprites";
      const outfit = await Outfit.load(this.#element, hasRig ? avatar : builtIn);
      return { outfit, note: [avatar.note, outfit.rig.note].filter(Boolean).join(" ") || null };
    } catch (error) {
      const outfit = await Outfit.load(this.#element, builtIn).catch(() => null);
      const reason = `This character's face cannot be shown: ${error.message.replace(/\.$/, "")}.`;
      return { outfit, note: outfit ? `${reason} The built-in face stands in.` : reason };
    }
  }

  #frame = () => {
    this.#frameId = requestAnimationFrame(this.#frame);
    const nowMs = performance.now();
    const cue = this.#observe();
    for (const name of ["state", "emotion", "viseme"]) write(this.#element, `data-${name}`, cue[name]);
    const rate = Math.min(FRAMES_PER_SECOND[cue.state], this.#outfit?.rig.maxFramesPerSecond ?? Infinity);
    // The mouth cannot wait for the next throttled frame: it would trail the sound.
    const urgent = cue.viseme !== this.#drawn.viseme || cue.state !== this.#drawn.state;
    if (urgent || nowMs - this.#drawn.atMs >= 1000 / rate - FRAME_JITTER_MS) this.#draw(nowMs, cue);
  };

  #draw(nowMs, cue) {
    this.#drawn = { ...cue, atMs: nowMs };
    this.#outfit?.draw(nowMs / 1000, cue, this.#reducedMotion.matches);
  }
}
