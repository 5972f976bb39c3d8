// The rig draws the mouth itself, so an author gets sixteen shapes, in every mood, from a few colours.

import {
  addOffsets, clamp, numbersIn, parseOffsets, rounded, variants, write,
} from "./svg-attributes.js";
import { svgElement, uniqueId } from "./svg-sanitize.js";

const CLOSED = { open: 0, width: 1, round: 0, teeth: 0, lowerTeeth: 0, tongue: 0, lips: 1 };

/** Each viseme as offsets from a closed mouth. */
const VISEMES = new Map(
  Object.entries({
    pp: { width: -0.14, lips: -0.7 },
    ff: { open: 0.16, width: -0.04, teeth: 1.3, lips: 0.2 },
    th: { open: 0.36, width: -0.08, round: 0.3, teeth: 0.7, tongue: 1.1 },
    dd: { open: 0.38, width: -0.02, round: 0.2, teeth: 0.8, tongue: 0.45 },
    kk: { open: 0.52, width: -0.06, round: 0.3, teeth: 0.7, lowerTeeth: 0.5 },
    ch: { open: 0.42, width: -0.28, round: 0.8, teeth: 1, lowerTeeth: 1, lips: 0.5 },
    ss: { open: 0.27, width: 0.1, round: 0.25, teeth: 0.8, lowerTeeth: 0.7 },
    nn: { open: 0.26, width: -0.07, round: 0.15, teeth: 0.55, tongue: 0.6 },
    rr: { open: 0.34, width: -0.34, round: 0.6, teeth: 0.6, lips: 0.3 },
    ww: { open: 0.24, width: -0.7, round: 1, lips: 0.8 },
    aa: { open: 1, width: -0.06, round: 0.55, teeth: 0.8, tongue: 0.2 },
    eh: { open: 0.66, width: 0.08, round: 0.35, teeth: 0.9, tongue: 0.25 },
    ih: { open: 0.42, width: 0.16, round: 0.15, teeth: 0.9, lowerTeeth: 0.35 },
    oh: { open: 0.88, width: -0.42, round: 1, teeth: 0.3, tongue: 0.1, lips: 0.3 },
    ou: { open: 0.5, width: -0.6, round: 1, lips: 0.55 },
  }).map(([name, offsets]) => [name, Object.entries(offsets)]),
);

// Geometry is drawn for a mouth this wide, then scaled to the author's width.
const DRAWN_WIDTH = 40;
const FULL_OPENING = 23;
const TOOTH_HEIGHT = 4.6;

const path = (text, ...numbers) => String.raw(text, ...numbers.map((value) => rounded(value)));

/** The outline's key measures. Rounded lips cannot smile as widely. */
function measure({ open, width, round, smile, skew }) {
  const roundness = clamp(round, 0, 1);
  const gap = FULL_OPENING * clamp(open, 0, 1.15);
  const curve = 5 * smile * (1 - 0.85 * roundness);
  const half = (DRAWN_WIDTH / 2) * Math.max(width, 0.2);
  const top = 0.4 * curve - 0.24 * gap;
  const corner = -0.6 * curve + 0.22 * gap * roundness;
  return {
    half,
    gap,
    top,
    bottom: top + gap,
    left: corner + 3 * skew,
    right: corner - 3 * skew,
    shoulder: 0.45 + 0.55 * Math.min(1, roundness + 0.35 * open),
  };
}

/** Two curves from corner to corner, pushed outward by the thickness of each lip. */
function outline({ half, top, bottom, left, right, shoulder }, side = 0, upper = 0, lower = 0) {
  const x = half + side;
  const reach = x * shoulder;
  // A cubic curve gets three quarters of the way to its control points.
  const control = (y) => (y - (left + right) / 8) / 0.75;
  const above = control(top - upper);
  const below = control(bottom + lower);
  return (
    path`M${-x} ${left}C${-reach} ${above} ${reach} ${above} ${x} ${right}` +
    path`C${reach} ${below} ${-reach} ${below} ${-x} ${left}Z`
  );
}

/** Replaces the contents of a `data-part="mouth"` group with a mouth that can speak. */
export class SvgMouth {
  #poses;
  #smile;
  #parts;

  /** @param {SVGGElement} group */
  constructor(group) {
    const { pivot, width, smile, lip, line, inside, teeth, tongue } = group.dataset;
    const [x = 0, y = 0] = numbersIn(pivot);
    const [size = DRAWN_WIDTH] = numbersIn(width);
    this.#smile = numbersIn(smile)[0] ?? 0.4;
    this.#poses = variants(group, "mouth", parseOffsets);
    const filled = (fill) => svgElement("path", { fill });
    const parts = {
      lips: filled(lip ?? "#d9807a"),
      clip: svgElement("path"),
      inside: filled(inside ?? "#58202a"),
      tongue: filled(tongue ?? "#e8837f"),
      teeth: filled(teeth ?? "#ffffff"),
      line: svgElement("path", { fill: "none", stroke: line ?? "#6b2f2c", "stroke-width": 1.9 }),
    };
    const clip = svgElement("clipPath", { id: uniqueId() });
    clip.append(parts.clip);
    const within = svgElement("g", { "clip-path": `url(#${clip.id})` });
    within.append(parts.tongue, parts.teeth);
    const placed = svgElement("g", {
      transform: `translate(${x} ${y}) scale(${size / DRAWN_WIDTH})`,
      stroke: "none",
      "stroke-linejoin": "round",
    });
    placed.append(clip, parts.lips, parts.inside, within, parts.line);
    group.replaceChildren(placed);
    this.#parts = parts;
  }

  /**
   * @param {Map<string, number>} visemes
   * @param {Map<string, number>} weights Of expressions and states.
   * @param {number} repose
   */
  draw(visemes, weights, repose) {
    const shape = { ...CLOSED, smile: this.#smile, skew: 0 };
    addOffsets(shape, this.#poses, weights);
    // Speech takes over all but the smile, so that even a gasping face closes its lips on "p".
    const resting = (visemes.get("rest") ?? 0) * repose;
    for (const [name, closed] of Object.entries(CLOSED)) {
      shape[name] = closed + (shape[name] - closed) * resting;
    }
    addOffsets(shape, VISEMES, visemes);

    const size = measure(shape);
    const { half, top, bottom, gap } = size;
    const parts = this.#parts;
    const opening = outline(size);
    for (const part of [parts.clip, parts.inside, parts.line]) write(part, "d", opening);
    const pout = shape.lips * (3 * clamp(shape.round, 0, 1) - 1.5);
    write(parts.lips, "d", outline(size, pout, 2.1 * shape.lips, 3.7 * shape.lips));

    const upper = top + TOOTH_HEIGHT * shape.teeth;
    const lower = bottom - TOOTH_HEIGHT * shape.lowerTeeth;
    const teeth =
      path`M${-half} -20V${upper - 3}Q0 ${upper + 3} ${half} ${upper - 3}V-20Z` +
      path`M${-half} 40V${lower}H${half}V40Z`;
    write(parts.teeth, "d", teeth);
    const tip = bottom - gap * (0.3 + 0.5 * shape.tongue);
    const reach = 0.7 * half;
    write(parts.tongue, "d", path`M${-reach} ${tip + 8}a${reach} 8 0 0 1 ${2 * reach} 0V40H${-reach}Z`);
  }
}
