// What was asked of a body, and what came of it.

import { bindAction } from "../common/actions.js";
import { element, setText } from "../common/dom.js";
import { Rows } from "../common/rows.js";
import { act, cancelWork, listWork, readAction, resolveWork } from "./store.js";
import { duration, listed, moment, spaced, titled } from "./words.js";

const button = (label, kind, action) => bindAction(element("button", { class: kind }, label), "click", action);

const heading = ({ name, args, stages }) => [
  element("b", {}, titled(name)),
  element("span", { class: "hint args" }, listed(args)),
  element("time", {}, moment(stages.queued)),
];

/** Each later stage is timed from the moment of asking. */
function timeline({ source, stages: { queued, ...later } }) {
  const stages = Object.entries(later).sort(([, one], [, other]) => one - other);
  const timed = stages.map(([stage, time]) => `${stage} ${duration(time - queued)}`.replaceAll(" ", "\u00a0"));
  return [`Queued (${source})`, ...timed].join(" → ");
}

function workRow(first) {
  const [badge, why, stages] = [element("span", { class: "badge" }), element("span"), element("p", { class: "hint" })];
  const cancel = button("Cancel", "quiet", () => cancelWork(first.id));
  const again = button("Do it now", "quiet", async () => {
    await act(first.body, first.name, first.args);
    again.remove();
  });
  const root = element(
    "li",
    {},
    element("div", { class: "heading" }, badge, ...heading(first)),
    element("div", { class: "row" }, why, cancel, again),
    stages,
  );
  const update = (record) => {
    const { state, reason } = record;
    root.dataset.state = state;
    setText(badge, titled(state));
    setText(why, reason ? titled(record.why || spaced(reason)) : "");
    setText(stages, timeline(record));
    cancel.hidden = state !== "queued" && state !== "running";
    again.hidden = state !== "expired" || reason !== "long_gap";
  };
  return { root, update };
}

function doubtRow(record) {
  const answer = (label, state) => button(label, "action", () => resolveWork(record.id, state));
  const answers = element("div", { class: "row" }, answer("It happened", "completed"), answer("It did not", "failed"));
  return { root: element("li", { class: "row spread" }, element("div", { class: "heading" }, ...heading(record)), answers) };
}

/** The body's latest work, and any of unknown outcome however old. */
export async function readActivity(body) {
  const work = await listWork(body.id);
  const unknown = await Promise.all(body.unknown.map((id) => work.find((record) => record.id === id) ?? readAction(id)));
  return { work, unknown };
}

/** Returns the function that shows what `readActivity` gave in these parts of a panel. */
export function bindActivity(parts) {
  const records = new Rows(parts.work, workRow, ({ id }) => id);
  const doubts = new Rows(parts.unknown, doubtRow, ({ id }) => id);
  return ({ work, unknown }) => {
    records.show(work);
    doubts.show(unknown);
    parts.doubts.hidden = !unknown.length;
  };
}
