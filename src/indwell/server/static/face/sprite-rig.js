// The sprite backend: one picture for each expression, with optional talking and blinking ones.

import { element } from "../common/dom.js";
import { around, boxOf, fillParent, headFrom, markedBoxes, solidBoxes, thumbnail, within } from "./boxes.js";

const COMPARED_SIDE = 64;
// Lossy formats make two frames differ a little everywhere.
const CLEAR_DIFFERENCE = 60;

/** Null if the picture cannot be had. */
async function preload(url) {
  const image = element("img", { src: url, alt: "", decoding: "sync", draggable: "false" });
  // Unlike `decode()`, this neither waits for a hidden tab nor fails when many large pictures come at once.
  await new Promise((done) => (image.onload = image.onerror = done));
  return image.naturalWidth ? fillParent(image, { objectFit: "contain", visibility: "hidden" }) : null;
}

async function preloadFrames(urls) {
  const named = Object.entries(urls).filter(([, url]) => url);
  return Object.fromEntries(await Promise.all(named.map(async ([name, url]) => [name, await preload(url)])));
}

/** The eyes are whatever a blink changes, unless that is most of the picture. */
function findEyes({ idle, blink }) {
  if (!blink) return null;
  const [open, shut] = [idle, blink].map((image) => thumbnail(image, COMPARED_SIDE));
  const shade = (bytes, at, channel) => (bytes[at + channel] * bytes[at + 3]) / 255;
  const differs = (at) => [0, 1, 2].some((n) => Math.abs(shade(open, at, n) - shade(shut, at, n)) > CLEAR_DIFFERENCE);
  const eyes = around(markedBoxes(COMPARED_SIDE, (cell) => differs(4 * cell)));
  return eyes && eyes[3] < 0.4 ? eyes : null;
}

/** @implements {import("./face.js").Rig} */
export class SpriteRig {
  #figure = fillParent(element("div"), { transformOrigin: "50% 90%", willChange: "transform" });
  #sprites;
  #neutral;
  #eyes;
  #shown;
  #solids = new Map();

  static async load(layer, { sprites, emotions }) {
    const named = Object.entries(sprites ?? {});
    const loaded = await Promise.all(named.map(async ([name, urls]) => [name.toLowerCase(), await preloadFrames(urls)]));
    const usable = new Map(loaded.filter(([, frames]) => frames.idle));
    if (!usable.size) throw new Error("none of its pictures can be read");
    const rig = new SpriteRig(layer, usable, emotions?.neutral?.toLowerCase());
    const damaged = loaded.filter(([, frames]) => Object.values(frames).includes(null)).map(([name]) => name);
    if (damaged.length) rig.note = `Some pictures cannot be read, for: ${damaged.join(", ")}.`;
    return rig;
  }

  constructor(layer, sprites, neutralName) {
    const all = [...sprites.values()];
    this.#sprites = sprites;
    this.#neutral = sprites.get(neutralName) ?? sprites.get("neutral") ?? all[0];
    this.#eyes = findEyes(this.#neutral);
    this.#shown = this.#neutral.idle;
    this.#shown.style.visibility = "";
    this.#figure.append(...all.flatMap(Object.values).filter(Boolean));
    layer.append(this.#figure);
    this.abilities = {
      mouth: all.some(({ talk }) => talk) ? "flap" : "none",
      expressions: [...sprites.keys()],
      blink: all.some(({ blink }) => blink),
      gaze: false,
    };
  }

  draw(pose, isOpen) {
    const frames = this.#sprites.get(pose.expression) ?? this.#neutral;
    const isShut = pose.blink > 0.5;
    const talking = isOpen && ((isShut && frames.talk_blink) || frames.talk);
    const image = talking || (isShut && frames.blink) || frames.idle;
    if (image !== this.#shown) {
      this.#shown.style.visibility = "hidden";
      image.style.visibility = "";
      this.#shown = image;
    }
    const bob = frames.talk ? 0 : 4 * pose.voice;
    const shift = `${0.5 * pose.yaw}%, ${0.7 * pose.pitch - bob}%`;
    // A little under full size, to leave room for the movement.
    const scale = `0.94, ${0.94 + 0.007 * pose.breath}`;
    this.#figure.style.transform = `translate(${shift}) rotate(${0.8 * pose.sway + 2 * pose.roll}deg) scale(${scale})`;
  }

  boxes() {
    const frame = this.#frameOf(this.#shown);
    return this.#solidsOf(this.#shown).map((box) => within(frame, box));
  }

  head() {
    const { idle } = this.#neutral;
    const frame = this.#frameOf(idle);
    const figure = around(this.#solidsOf(idle)) ?? [0, 0, 1, 1];
    return headFrom(this.#eyes && within(frame, this.#eyes), within(frame, figure));
  }

  #solidsOf(image) {
    if (!this.#solids.has(image)) this.#solids.set(image, solidBoxes(image));
    return this.#solids.get(image);
  }

  /** The part of the figure that a picture takes up, given its proportions. */
  #frameOf({ naturalWidth, naturalHeight }) {
    const [x, y, across, down] = boxOf(this.#figure);
    const scale = Math.min(across / naturalWidth, down / naturalHeight);
    const [width, height] = [scale * naturalWidth, scale * naturalHeight];
    return [x + (across - width) / 2, y + (down - height) / 2, width, height];
  }
}
