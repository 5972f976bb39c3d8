// Small signs of an emotion, drawn over any kind of face.

import { boxOf, fillParent } from "./boxes.js";
import { approach } from "./motion.js";
import { rounded, write } from "./svg-attributes.js";
import { svgElement } from "./svg-sanitize.js";

const FADE_S = 0.15;
const SHAPE_SIZE = 24;
const DROP = "M0-11C3-5 7 0 7 4A7 7 0 0 1-7 4C-7 0-3-5 0-11Z";
const WATER = { fill: "#a9defa", stroke: "#4a9fd0" };

// How a mark lives through one cycle, from a phase of 0 to 1.
const swell = (phase) => Math.sin(Math.PI * phase);
const drifting = (phase) => ({ opacity: Math.min(1, 2.5 * swell(phase)), scale: 0.6 + 0.6 * phase });
const twinkling = (phase) => ({ opacity: 1, scale: swell(phase) });
const throbbing = (phase) => ({ opacity: 1, scale: 0.85 + 0.2 * swell(phase) });

/**
 * Each mark is [x, y, size], in hundredths of the head's width from the point between the eyes.
 * In one cycle it moves by `travel`, mirrored on the left.
 */
const EFFECTS = new Map(
  Object.entries({
    hearts: {
      look: { d: "M0 10C-18-2-8-16 0-6C8-16 18-2 0 10Z", fill: "#f4648a", stroke: "#c23562" },
      marks: [[52, -8, 17], [-54, 0, 14], [62, 12, 11], [-48, -22, 10]],
      travel: [8, -30], cycleS: 2.4, life: drifting,
    },
    tears: {
      look: { d: DROP, ...WATER },
      marks: [[22, 11, 8], [-24, 11, 7], [25, 11, 6], [-21, 11, 8]],
      travel: [3, 24], cycleS: 1.7, life: drifting,
    },
    sparkles: {
      look: { d: "M0-11Q1-1 11 0Q1 1 0 11Q-1 1-11 0Q-1-1 0-11Z", fill: "#ffd95c", stroke: "#dd9f1f" },
      marks: [[56, -34, 19], [-62, -4, 13], [64, 4, 11], [-50, -42, 17], [42, -54, 10]],
      travel: [0, -3], cycleS: 1.6, life: twinkling,
    },
    sweat: { look: { d: DROP, ...WATER }, marks: [[42, -26, 18]], travel: [2, 16], cycleS: 2.2, life: drifting },
    anger: {
      look: { d: "M-10-4Q-4-4-4-10M4-10Q4-4 10-4M10 4Q4 4 4 10M-4 10Q-4 4-10 4", stroke: "#e5352b", "stroke-width": 3.4 },
      marks: [[46, -40, 24]], travel: [0, 0], cycleS: 0.6, life: throbbing,
    },
    sleep: {
      look: { d: "M-7-8H7L-7 8H7", stroke: "#7389e0", "stroke-width": 3.6 },
      marks: [[48, -20, 15], [48, -20, 15], [48, -20, 15]], travel: [20, -38], cycleS: 3.6, life: drifting,
    },
    blush: {
      look: {
        d: "M-11 0A11 6 0 0 1 11 0A11 6 0 0 1-11 0M-4-2L-6 2M1-2L-1 2M6-2L4 2",
        fill: "#ff6b81", "fill-opacity": 0.4, stroke: "#f0566e", "stroke-opacity": 0.45, "stroke-width": 0.8,
      },
      marks: [[26, 16, 22], [-26, 16, 22]], travel: [0, 0], cycleS: 3, life: () => ({ opacity: 1, scale: 1 }),
    },
    notes: {
      look: { d: "M-3 6A4 3.4 0 1 1-3 5.9V-8L10-11V3A4 3.4 0 1 1 10 2.9V-7L-3-4Z", fill: "#9a6fe0", stroke: "#7448c0" },
      marks: [[54, -8, 16], [-56, -4, 14], [60, 10, 12]], travel: [10, -32], cycleS: 2.6, life: drifting,
    },
  }),
);

export const EFFECT_NAMES = [...EFFECTS.keys()];

const STROKE = { fill: "none", "stroke-width": 1.3, "stroke-linecap": "round", "stroke-linejoin": "round" };
const placeAt = ([x, y], [across, down], phase) => [x + Math.sign(x) * across * phase, y + down * phase];

function build(name) {
  const { look, marks } = EFFECTS.get(name);
  const group = svgElement("g", { "data-effect": name, ...STROKE });
  group.append(...marks.map(() => svgElement("path", look)));
  return group;
}

function animate(group, { marks, travel, cycleS, life }, timeS, still) {
  marks.forEach((mark, index) => {
    const share = (index + 0.5) / marks.length;
    const phase = still ? 0.25 + 0.5 * share : (timeS / cycleS + share) % 1;
    const { opacity, scale } = life(phase);
    const place = placeAt(mark, travel, phase).map((value) => rounded(value));
    write(group.children[index], "opacity", rounded(opacity));
    write(group.children[index], "transform", `translate(${place}) scale(${rounded((scale * mark[2]) / SHAPE_SIZE, 3)})`);
  });
}

/** The effects of one avatar. */
export class Effects {
  #svg = fillParent(svgElement("svg"), { pointerEvents: "none", willChange: "transform" });
  #bindings;
  #findHead;
  #head = null;
  #showing = new Map();
  #timeS = 0;

  /**
   * @param {HTMLElement} layer
   * @param {Record<string, string[]>} bindings Effects by emotion. Unknown ones are ignored.
   * @param {() => {x: number, y: number, size: number}} findHead
   */
  constructor(layer, bindings, findHead) {
    this.#bindings = new Map(Object.entries(bindings));
    this.#findHead = findHead;
    layer.append(this.#svg);
  }

  /** @param {boolean} still The marks are shown, but neither move nor fade. */
  draw(timeS, emotion, still) {
    const stepS = still ? Infinity : timeS - this.#timeS;
    this.#timeS = timeS;
    const wanted = (this.#bindings.get(emotion) ?? []).filter((name) => EFFECTS.has(name));
    for (const name of wanted) {
      if (!this.#showing.has(name)) this.#showing.set(name, { group: this.#svg.appendChild(build(name)), opacity: 0 });
    }
    if (!this.#showing.size) return;
    const { x, y, size } = (this.#head = this.#findHead());
    const [left, top] = boxOf(this.#svg);
    const onHead = `translate(${rounded(x - left, 1)} ${rounded(y - top, 1)}) scale(${rounded(size / 100)})`;
    for (const [name, shown] of this.#showing) {
      shown.opacity = approach(shown.opacity, Number(wanted.includes(name)), stepS, FADE_S);
      write(shown.group, "opacity", rounded(shown.opacity));
      write(shown.group, "transform", onHead);
      animate(shown.group, EFFECTS.get(name), timeS, still);
      if (shown.opacity > 0 || wanted.includes(name)) continue;
      shown.group.remove();
      this.#showing.delete(name);
    }
  }

  /** Each mark's whole path, since a window cut to these boxes hides what leaves them. */
  boxes() {
    return [...this.#showing.keys()].flatMap((name) => {
      const { marks, travel } = EFFECTS.get(name);
      const unit = this.#head.size / 100;
      return marks.flatMap((mark) =>
        [0, 0.33, 0.67, 1].map((phase) => {
          const [x, y] = placeAt(mark, travel, phase);
          const reach = 0.6 * mark[2];
          return [this.#head.x + unit * (x - reach), this.#head.y + unit * (y - reach), 2 * unit * reach, 2 * unit * reach];
        }),
      );
    });
  }
}
