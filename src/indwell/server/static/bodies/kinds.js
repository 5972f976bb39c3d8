// What differs between the kinds of body.

const NAMES = { reachy: "Reachy Mini", "reachy-app": "Reachy app", satellite: "Satellite" };

export const kindOf = ({ kind, virtual }) => NAMES[kind] ?? (virtual ? "Virtual" : "Physical");

/** Parts with `data-kinds` are shown for those kinds alone. */
export function showOnlyFor(root, kind) {
  for (const part of root.querySelectorAll("[data-kinds]")) part.hidden = !part.dataset.kinds.split(" ").includes(kind);
}
