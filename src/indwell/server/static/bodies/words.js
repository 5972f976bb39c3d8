// The server's codes and numbers, for people.

/** Turns `long_gap` into `long gap`. */
export const spaced = (code) => String(code).replaceAll("_", " ");

/** As `spaced`, with a capital. */
export const titled = (code) => spaced(code).replace(/^./, (first) => first.toUpperCase());

/** With the date, unless it is today. */
export function moment(time) {
  const date = new Date(typeof time === "number" ? time * 1000 : time);
  return date.toDateString() === new Date().toDateString() ? date.toLocaleTimeString() : date.toLocaleString();
}

export const duration = (seconds) => (seconds < 1 ? `${Math.round(seconds * 1000)} ms` : `${seconds.toFixed(1)} s`);

/** An object's entries on one line. */
export function listed(facts) {
  const shown = (value) => (typeof value === "object" ? JSON.stringify(value) : value);
  return Object.entries(facts)
    .map(([name, value]) => `${spaced(name)}: ${shown(value)}`)
    .filter((text) => !/: (|\{\}|null)$/.test(text))
    .join(", ");
}

/** A body's state in a word or two, and the colour of its lamp. */
export function statusOf({ connected, moving, stopped, actions, state }) {
  if (!connected) return { text: "Not connected", health: "unreachable" };
  if (state.calibrating) return { text: "Calibrating", health: "starting" };
  if (state.yielding) return { text: "Yielding", health: "starting" };
  if (moving) return { text: "Moving", health: "ready" };
  if (state.speaking) return { text: "Speaking", health: "ready" };
  if (state.asleep) return { text: "Asleep", health: "ready" };
  // What cannot move has nothing to hold.
  return stopped && actions.length ? { text: "Stopped", health: "starting" } : { text: "Ready", health: "ready" };
}

/** An id that none of `bodies` has. The server ignores letter case, and the firmware wants it short. */
export function freeId(name, bodies) {
  const letters = name.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  const stem = letters.match(/[a-z0-9]+/g)?.join("-").slice(0, 24) ?? "robot";
  const taken = new Set(bodies.map(({ id }) => id.toLowerCase()));
  for (let number = 1; ; number++) {
    const id = number > 1 ? `${stem}-${number}` : stem;
    if (!taken.has(id)) return { id, number };
  }
}
