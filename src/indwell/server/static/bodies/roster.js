// The list of bodies, from which one is chosen.

import { byId, element, setText } from "../common/dom.js";
import { Rows } from "../common/rows.js";
import { statusOf } from "./words.js";

/** Shows a body's status in a lamp. */
export function light(lamp, body) {
  const { text, health } = statusOf(body);
  setText(lamp, text);
  lamp.dataset.health = health;
}

function row({ id }) {
  const [name, lamp, doubts] = [element("b"), element("small", { class: "lamp" }), element("small", { class: "doubts" })];
  const link = element("a", { href: `#${id}` }, name, lamp, doubts);
  const update = (body) => {
    setText(name, body.name);
    setText(doubts, body.unknown.length ? `${body.unknown.length} unknown` : "");
    light(lamp, body);
    // A body just added is at the end of what may be a long list.
    if (body.chosen && link.ariaCurrent !== "true") requestAnimationFrame(() => link.scrollIntoView({ block: "nearest" }));
    link.ariaCurrent = String(body.chosen);
  };
  return { root: element("li", {}, link), update };
}

const rows = new Rows(byId("roster"), row, ({ id }) => id);

export function showRoster(bodies, chosen) {
  rows.show(bodies.map((body) => ({ ...body, chosen: body === chosen })));
}
