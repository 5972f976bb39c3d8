// The vector backend: applies poses to any drawing rigged as docs/face.md describes. Every part is optional.

import { request } from "../common/api.js";
import { around, boxOf, fillParent, headFrom } from "./boxes.js";
import {
  NUMBER, addOffsets, clamp, numbersIn, parseOffsets, rounded, variants, write,
} from "./svg-attributes.js";
import { SvgMouth } from "./svg-mouth.js";
import { sanitizeSvg } from "./svg-sanitize.js";

/** What each part does unasked. `unit` is a hundredth of the drawing's height. */
const PARTS = new Map(
  Object.entries({
    body: (pose) => ({ rotate: 1.1 * pose.sway, "scale-y": 0.008 * pose.breath }),
    head: (pose, { unit }) => ({
      x: 0.8 * unit * pose.yaw,
      y: unit * (0.9 * pose.pitch - 0.15 * pose.breath),
      rotate: 7 * pose.roll,
    }),
    eye: (pose) => ({ "scale-y": -0.92 * pose.blink }),
    lid: (pose) => ({ "scale-y": pose.blink - 1 }),
    pupil: (pose, { unit, range: [x = unit, y = x] }) => ({ x: x * pose.gazeX, y: y * pose.gazeY }),
    brow: (pose, { unit }) => ({ y: unit * (0.3 * pose.blink - 0.6 * pose.emphasis) }),
  }),
);

/** Pose numbers that a drawing can follow by name, just as it follows an expression. */
const CHANNELS = ["breath", "sway", "yaw", "pitch", "roll", "blink", "emphasis"];

function pivotOf(element) {
  const declared = numbersIn(element.dataset.pivot);
  if (declared.length === 2) return declared;
  const box = element.getBBox();
  const isLid = element.dataset.part === "lid";
  return [box.x + box.width / 2, box.y + (isLid ? 0 : box.height / 2)].map((n) => rounded(n));
}

/** Moves and fades one element. Returns null if it is not rigged to. */
function mover(element, unit) {
  const part = PARTS.get(element.dataset.part);
  const poses = variants(element, "pose", parseOffsets);
  const [depth = 0] = numbersIn(element.dataset.depth);
  if (!element.getBBox || !(part || depth || poses.size)) return null;
  const [pivotX, pivotY] = pivotOf(element);
  const sizes = { unit, range: numbersIn(element.dataset.range) };
  const drawnTransform = element.getAttribute("transform") ?? "";
  const [opacity = 1] = numbersIn(element.getAttribute("opacity"));

  return (pose, weights) => {
    const at = { x: 0, y: 0, rotate: 0, scale: 0, "scale-x": 0, "scale-y": 0, opacity };
    Object.assign(at, part?.(pose, sizes));
    addOffsets(at, poses, weights);
    write(element, "opacity", rounded(clamp(at.opacity, 0, 1)));
    if (at.opacity <= 0) return;
    const x = rounded(pivotX + at.x + 1.6 * unit * depth * pose.yaw);
    const y = rounded(pivotY + at.y + 1.1 * unit * depth * pose.pitch);
    const scale = ["scale-x", "scale-y"].map((axis) => rounded(1 + at.scale + at[axis], 4));
    const moved = `translate(${x} ${y}) rotate(${rounded(at.rotate)}) scale(${scale})`;
    write(element, "transform", `${drawnTransform} ${moved} translate(${-pivotX} ${-pivotY})`);
  };
}

/** Blends one path between its alternative shapes. Returns null if it has none that fit. */
function morpher(element) {
  const data = element.getAttribute("d");
  const drawn = numbersIn(data);
  const shapes = [...variants(element, "shape", numbersIn)].filter(
    ([, numbers]) => numbers.length === drawn.length,
  );
  if (!data || !shapes.length) return null;
  const commands = data.split(NUMBER);
  const shut = shapes.find(([name]) => name === "blink")?.[1] ?? null;
  const others = shapes.filter(([name]) => name !== "blink");
  let drawnFor = null;

  return (pose, weights) => {
    const mix = others.map(([name]) => weights.get(name) ?? 0);
    const key = `${mix} ${shut && pose.blink}`;
    if (key === drawnFor) return;
    drawnFor = key;
    const numbers = drawn.map((base, index) => {
      const value = others.reduce((sum, [, shape], n) => sum + mix[n] * (shape[index] - base), base);
      // A blink overrides instead of adding, so the eye shuts exactly whatever the expression.
      return rounded(shut ? value + pose.blink * (shut[index] - value) : value);
    });
    write(element, "d", numbers.map((n, i) => `${commands[i]} ${n}`).join("") + commands.at(-1));
  };
}

/** What a drawing follows besides expressions. */
const NOT_EXPRESSIONS = new Set([...CHANNELS, "idle", "listening", "thinking", "speaking"]);
const EYES = '[data-part="eye"], [data-part="lid"], [data-part="pupil"]';
const SHAPES = ":is(path, circle, ellipse, rect, line, polyline, polygon):not(defs *, clipPath *)";

function findAbilities(svg, hasMouth) {
  const attributes = [...svg.querySelectorAll("*")].flatMap((element) => element.getAttributeNames());
  const followed = new Set(attributes.flatMap((name) => /^data-(?:pose|shape|mouth)-(.+)/.exec(name)?.[1] ?? []));
  return {
    mouth: hasMouth ? "visemes" : "none",
    expressions: [...new Set(["neutral", ...followed])].filter((name) => !NOT_EXPRESSIONS.has(name)),
    blink: followed.has("blink") || Boolean(svg.querySelector('[data-part="eye"], [data-part="lid"]')),
    gaze: Boolean(svg.querySelector('[data-part="pupil"]')),
  };
}

/** @implements {import("./face.js").Rig} */
export class SvgRig {
  #svg;
  #animators;
  #mouth;
  #eyes;
  #shapes;

  static async load(layer, { url }) {
    return new SvgRig(layer, await (await request(url)).text());
  }

  /**
   * @param {HTMLElement} layer Must be laid out, because default pivots are measured.
   * @param {string} markup A pack's face.svg, untrusted.
   */
  constructor(layer, markup) {
    const svg = sanitizeSvg(markup);
    layer.append(fillParent(svg, { top: "2%", height: "96%", overflow: "visible", willChange: "transform" }));
    const mouth = svg.querySelector('g[data-part="mouth"]');
    this.#svg = svg;
    this.#mouth = mouth && new SvgMouth(mouth);
    const unit = svg.viewBox.baseVal.height / 100;
    this.#animators = [...svg.querySelectorAll("*")]
      .flatMap((element) => [mover(element, unit), morpher(element)])
      .filter(Boolean);
    this.#eyes = [...svg.querySelectorAll(EYES)];
    this.#shapes = [...svg.querySelectorAll(SHAPES)];
    this.abilities = findAbilities(svg, Boolean(mouth));
  }

  draw(pose, visemes) {
    const channels = CHANNELS.map((name) => [name, pose[name]]);
    const weights = new Map([...pose.expressions, ...pose.states, ...channels]);
    for (const animate of this.#animators) animate(pose, weights);
    this.#mouth?.draw(visemes, weights, pose.repose);
  }

  boxes() {
    return this.#shapes.filter((shape) => !shape.closest('[opacity="0"]')).map(boxOf);
  }

  head() {
    const eyes = around(this.#eyes.map(boxOf));
    return headFrom(eyes, eyes ?? around(this.boxes()) ?? boxOf(this.#svg));
  }
}
