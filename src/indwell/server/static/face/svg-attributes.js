// Reading a drawing's rigging, and writing to it without needless repaints.

/** Matches every number in path data or a list. */
export const NUMBER = /[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?/gi;

/** The numbers in an attribute's value; none when it is absent. */
export const numbersIn = (text) => (text?.match(NUMBER) ?? []).map(Number);

/** Rounds away changes too small to see, so that they cause no write. */
export const rounded = (value, digits = 2) => Number(value.toFixed(digits));

/** Limits a value to a range. */
export const clamp = (value, low, high) => Math.min(high, Math.max(low, value));

/**
 * Collects `data-KIND-NAME` attributes.
 * @template T
 * @param {Element} element
 * @param {string} kind
 * @param {(value: string) => T} parse
 * @returns {Map<string, T>} By name.
 */
export function variants(element, kind, parse) {
  const prefix = `data-${kind}-`;
  const found = [...element.attributes].filter(({ name }) => name.startsWith(prefix));
  return new Map(found.map(({ name, value }) => [name.slice(prefix.length), parse(value)]));
}

/** Parses "y: -3; rotate: 8" into [name, number] pairs, skipping what is malformed. */
export function parseOffsets(text) {
  return text
    .split(";")
    .map((entry) => entry.split(":"))
    .map(([name, value]) => [name.trim(), Number.parseFloat(value)])
    .filter(([, value]) => Number.isFinite(value));
}

/**
 * Adds weighted offsets to the values they name.
 * @param {Record<string, number>} values Changed in place; other names are ignored.
 * @param {Map<string, [string, number][]>} poses
 * @param {Map<string, number>} weights
 */
export function addOffsets(values, poses, weights) {
  for (const [pose, offsets] of poses) {
    const weight = weights.get(pose);
    if (!weight) continue;
    for (const [name, offset] of offsets) {
      if (Object.hasOwn(values, name)) values[name] += weight * offset;
    }
  }
}

/** Sets an attribute only if it differs. */
export function write(element, name, value) {
  const text = String(value);
  if (element.getAttribute(name) !== text) element.setAttribute(name, text);
}
