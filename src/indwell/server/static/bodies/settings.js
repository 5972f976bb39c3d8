// A body's settings, its token and its removal.

import { bindAction } from "../common/actions.js";
import { showAlert } from "../common/alerts.js";
import { confirmed } from "../common/confirm.js";
import { fromTemplate, setText } from "../common/dom.js";
import { openConnecting } from "./connecting.js";
import { showCredentials } from "./credentials.js";
import { changeBody, removeBody, revokeToken, rotateToken, testFalseMotion } from "./store.js";

const POLICY = ["waive_stationary", "trust_tested_model"];
const ROTATING = {
  title: "Issue a new token?",
  text: ["The old one stops working, and the robot is cut off until you enter the new one on its setup page."],
  action: "Issue a new token",
};
const REVOKING = {
  title: "Revoke the token?",
  text: ["Whatever uses it is cut off now, and cannot connect until you issue a new token."],
  action: "Revoke",
};
const REMOVING = {
  title: "Remove this body?",
  text: ["It is stopped and cut off, and its token and settings are deleted. The audit log keeps its entries."],
  action: "Remove",
};

/** The fields of the options that this kind of body has. */
const optionFields = (fields, { options }) => Object.keys(options).map((name) => fields[name]).filter(Boolean);

function fill(fields, body) {
  fields.name.value = body.name;
  for (const field of optionFields(fields, body)) {
    if (field.type === "checkbox") field.checked = body.options[field.name];
    else field.value = body.options[field.name] ?? "";
  }
  for (const rule of POLICY) fields[rule].checked = body.policy[rule];
}

function valueOf(field) {
  if (field.type === "checkbox") return field.checked;
  if (!field.value) return null;
  return field.type === "number" ? field.valueAsNumber : field.value;
}

const read = (fields, body) => ({
  name: fields.name.value,
  policy: Object.fromEntries(POLICY.map((rule) => [rule, fields[rule].checked])),
  options: Object.fromEntries(optionFields(fields, body).map((field) => [field.name, valueOf(field)])),
});

async function runTest(output) {
  setText(output, "Testing. This can take minutes, and nothing moves.");
  const result = await testFalseMotion().finally(() => setText(output, ""));
  const verdict = `${result.model} ${result.passed ? "passed" : "did not pass"}`;
  const mistakes = `${result.false_motions} false motions in ${result.non_commands} sentences that ask for none`;
  setText(output, `${verdict}: ${mistakes}, and ${result.understood} of ${result.commands} commands understood.`);
}

function bindRemovals(parts, id, bodyNow) {
  const agrees = (question) => confirmed({ ...question, quote: bodyNow().name });
  const ask = (button, question, action) => bindAction(button, "click", async () => (await agrees(question)) && action());
  bindAction(parts.rotate, "click", async () => {
    if (bodyNow().takes_callers) openConnecting(bodyNow());
    else if (await agrees(ROTATING)) showCredentials(parts.credentials, { id, ...(await rotateToken(id)) });
  });
  ask(parts.revoke, REVOKING, async () => {
    await revokeToken(id);
    parts.credentials.replaceChildren();
  });
  ask(parts.remove, REMOVING, () => removeBody(id));
}

/** Returns the function that shows a body's settings in `container`. */
export function bindSettings(container, id) {
  const parts = fromTemplate("settings-template");
  let body = null;
  let filledWith = "";
  let edited = false;
  container.append(parts.root);
  parts.form.addEventListener("input", () => (edited = true));
  bindAction(parts.form, "submit", async () => {
    await changeBody(id, read(parts.form.elements, body));
    edited = false;
    showAlert("Settings saved.");
  });
  bindAction(parts.test, "click", () => runTest(parts.tested));
  bindRemovals(parts, id, () => body);
  return (latest) => {
    body = latest;
    const settings = JSON.stringify([body.name, body.policy, body.options]);
    if (!edited && settings !== filledWith) {
      fill(parts.form.elements, body);
      filledWith = settings;
    }
    parts.volume.hidden = body.state.servos !== 12 && body.kind !== "reachy";
    parts.noWakeWord.hidden = body.kind !== "ainekio" || !body.connected || body.state.wake_ready;
    parts.rotate.hidden = body.virtual;
    parts.revoke.hidden = body.virtual || !body.has_token;
  };
}
