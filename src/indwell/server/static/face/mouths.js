// The engine speaks in sixteen mouth shapes. This is the one place that reduces them for plainer rigs.

/** Each viseme's nearest vowel and how strongly it shows, then how open and how round it is. */
const TABLE = new Map(
  Object.entries({
    rest: [null, 0, 0, 0],
    pp: [null, 0, 0, 0],
    ff: ["ih", 0.2, 0.1, 0],
    th: ["ee", 0.35, 0.25, 0],
    dd: ["ih", 0.45, 0.25, 0],
    kk: ["ee", 0.45, 0.35, 0],
    ch: ["ou", 0.45, 0.25, 0.6],
    ss: ["ih", 0.5, 0.15, 0],
    nn: ["ih", 0.3, 0.2, 0],
    rr: ["ou", 0.5, 0.35, 0.5],
    ww: ["ou", 0.8, 0.2, 1],
    aa: ["aa", 1, 1, 0],
    eh: ["ee", 1, 0.7, 0],
    ih: ["ih", 1, 0.55, 0],
    oh: ["oh", 1, 0.85, 0.8],
    ou: ["ou", 1, 0.55, 1],
  }),
);

export const VISEMES = [...TABLE.keys()];
export const VOWELS = ["aa", "ih", "ou", "ee", "oh"];

// Two thresholds, so that a mouth hovering near one of them does not flicker.
const OPENS_ABOVE = 0.42;
const SHUTS_BELOW = 0.3;

const rows = (visemes) => [...visemes].map(([name, weight]) => [weight, ...(TABLE.get(name) ?? TABLE.get("rest"))]);

function toVowels(visemes) {
  const vowels = Object.fromEntries(VOWELS.map((vowel) => [vowel, 0]));
  for (const [weight, vowel, strength] of rows(visemes)) {
    if (vowel) vowels[vowel] += weight * strength;
  }
  return vowels;
}

function toAxes(visemes) {
  const axes = { open: 0, round: 0 };
  for (const [weight, , , open, round] of rows(visemes)) {
    axes.open += weight * open;
    axes.round += weight * round;
  }
  return axes;
}

/**
 * Returns a function from weighted visemes to what a mouth of this kind takes: the same weights,
 * `{aa, ih, ou, ee, oh}`, `{open, round}`, whether it is open, or null.
 * @param {"visemes"|"vowels"|"axes"|"flap"|"none"} kind
 * @returns {(visemes: Map<string, number>) => unknown}
 */
export function mouthReducer(kind) {
  let isOpen = false;
  return {
    visemes: (visemes) => visemes,
    vowels: toVowels,
    axes: toAxes,
    flap: (visemes) => (isOpen = toAxes(visemes).open > (isOpen ? SHUTS_BELOW : OPENS_ABOVE)),
    none: () => null,
  }[kind];
}
