// The audit log, read when asked for: it is too large to poll.

import { attempt, bindAction } from "../common/actions.js";
import { Latest } from "../common/api.js";
import { byId, element } from "../common/dom.js";
import { listAudit } from "./store.js";
import { listed, moment, titled } from "./words.js";

const latest = new Latest();
let chosenId;

function line({ time, event, body, ...facts }) {
  const heading = [element("b", {}, titled(event)), element("span", { class: "args" }, body), element("time", {}, moment(time))];
  const details = element("p", { class: "hint" }, listed({ ...facts, version: null }));
  return element("li", {}, element("div", { class: "heading" }, ...heading), details);
}

async function load() {
  if (!byId("audit").open) return;
  const isLatest = latest.begin();
  const lines = await listAudit(byId("audit-own").checked && chosenId);
  if (isLatest()) byId("audit-lines").replaceChildren(...lines.map(line));
}

/** Wires up #audit, and returns the function that tells it which body is chosen. */
export function bindAudit() {
  byId("audit").addEventListener("toggle", () => attempt(load));
  byId("audit-own").addEventListener("change", () => attempt(load));
  bindAction(byId("audit-refresh"), "click", load);
  return (id) => {
    byId("audit-scope").hidden = !id;
    if (id === chosenId) return;
    chosenId = id;
    attempt(load);
  };
}
