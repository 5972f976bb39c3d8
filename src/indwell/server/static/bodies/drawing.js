// A side view of what a body was told to do. Its poses are in drawing.css.

import { fromTemplate } from "../common/dom.js";

const both = (eye) => `M-12-4${eye}M12-4${eye}`;
const EYES = {
  open: both("m0-3v6"),
  wide: both("m0-4a4 4 0 1 0 .01 0"),
  glad: both("m-5 2q5-9 10 0"),
  shut: both("m-5 0q5 5 10 0"),
  hearts: both("m0 4l-4-5q1-5 4 0q3-5 4 0z"),
  crossed: both("m-4-4l8 8m0-8l-8 8"),
  drooping: "M-17-2l9-4M17-2l-9-4",
  glaring: "M-17-8l9 5M17-8l-9 5",
  uneven: "M-12-7v6M7-4h10",
  raised: "M-8-11v5M16-11v5",
};
const MOUTHS = {
  cat: "M-6 7q3 5 6 0q3 5 6 0",
  grin: "M-6 6h12q-1 7-6 7t-6-7",
  frown: "M-5 11q5-6 10 0",
  round: "M0 7a3 3 0 1 0 .01 0",
  flat: "M-4 9h8",
  wavy: "M-7 10q3.5-5 7 0t7 0",
};
const FACES = {
  default: [EYES.open, MOUTHS.cat],
  happy: [EYES.glad, MOUTHS.grin],
  sad: [EYES.drooping, MOUTHS.frown],
  angry: [EYES.glaring, MOUTHS.frown],
  surprised: [EYES.wide, MOUTHS.round],
  sleepy: [EYES.shut, MOUTHS.flat],
  love: [EYES.hearts, MOUTHS.cat],
  excited: [EYES.wide, MOUTHS.grin],
  confused: [EYES.uneven, MOUTHS.wavy],
  thinking: [EYES.raised, MOUTHS.flat],
};
const FACES_OF_POSES = { rest: FACES.sleepy, dead: [EYES.crossed, MOUTHS.flat] };

export function createDrawing() {
  const { root, eyes, mouth } = fromTemplate("drawing-template");

  /** @param {{pose?: string, face?: string, motion?: string, connected?: boolean}} look `motion` is an action's risk. */
  function show({ pose = "neutral", face = "default", motion = "none", connected = true }) {
    const shapes = (face === "default" && FACES_OF_POSES[pose]) || (FACES[face] ?? FACES.default);
    eyes.setAttribute("d", shapes[0]);
    mouth.setAttribute("d", shapes[1]);
    Object.assign(root.dataset, { pose, face, motion, connected });
    root.ariaLabel = `The robot. Pose: ${pose}. Face: ${face}.`;
  }

  return { root, show };
}
