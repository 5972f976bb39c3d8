// A control for each action that a body declares, and its voice.

import { bindAction } from "../common/actions.js";
import { element, setText } from "../common/dom.js";
import { commandForm } from "./fields.js";
import { bindHold } from "./hold.js";
import { Rows } from "../common/rows.js";
import { act, say } from "./store.js";
import { duration, spaced } from "./words.js";

const GROUPS = { stationary: "On the spot", travels: "May travel, so mind the edge", none: "Without moving" };

function control(bodyId, { name, label, continuous, parameters }) {
  const button = element("button", { class: continuous ? "action hold" : "action" }, continuous ? `Hold to ${label.toLowerCase()}` : label);
  const { form, read } = commandForm(parameters, button);
  const start = () => act(bodyId, name, read());
  if (continuous) bindHold(button, start);
  else bindAction(form, "submit", start);
  return { root: form.querySelector("textarea") ? element("details", {}, element("summary", {}, label), form) : form };
}

function group(bodyId, risk) {
  const commands = element("div", { class: "commands" });
  const rows = new Rows(commands, (declaration) => control(bodyId, declaration));
  const root = element("section", { class: "stack" }, element("h3", {}, GROUPS[risk]), commands);
  return { root, update: ({ declarations }) => rows.show(declarations) };
}

function deliveryOf({ synthesised_s: made, played_s: played, completed, reason, state }) {
  if (state) return state === "completed" ? "Said." : `Not finished (${state}).`;
  if (completed) return `Said, in ${duration(played)}.`;
  return `Not finished${reason ? ` (${spaced(reason)})` : ""}: ${duration(played)} of ${duration(made)} was played.`;
}

/** Returns the function that shows a body's controls in these parts of its panel. */
export function bindControls(parts, bodyId) {
  const groups = new Rows(parts.controls, ({ risk }) => group(bodyId, risk), ({ risk }) => risk);
  bindAction(parts.say, "submit", async () => {
    setText(parts.said, "Speaking…");
    const delivery = await say(bodyId, parts.say.elements.text.value).finally(() => setText(parts.said, ""));
    setText(parts.said, deliveryOf(delivery));
  });
  return ({ connected, declarations, presence, takes_callers: takesCallers }) => {
    parts.idle.hidden = !takesCallers || connected || parts.controls.children.length > 0;
    parts.controls.disabled = !connected;
    parts.say.querySelector("button").disabled = takesCallers ? !presence : !connected;
    // A dropped link must not cost what was typed.
    if (!connected && !declarations.length) return;
    const sorted = Object.keys(GROUPS).map((risk) => ({ risk, declarations: declarations.filter((each) => each.risk === risk) }));
    groups.show(sorted.filter((each) => each.declarations.length));
  };
}
