// A body's settings, its token and its removal.

import { bindAction } from "../common/actions.js";
import { showAlert } from "../common/alerts.js";
import { confirmed } from "../common/confirm.js";
import { fromTemplate, setText } from "../common/dom.js";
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
  text: ["The robot is cut off now, and cannot connect until you issue a new token."],
  action: "Revoke",
};
const REMOVING = {
  title: "Remove this body?",
  text: ["It is stopped and cut off, and its token and settings are deleted. The audit log keeps its entries."],
  action: "Remove",
};

function fill(fields, { name, policy, options }) {
  fields.name.value = name;
  for (const option of ["microphone", "link", "volume"]) fields[option].value = options[option] ?? "";
  for (const rule of POLICY) fields[rule].checked = policy[rule];
}

const read = (fields) => ({
  name: fields.name.value,
  policy: Object.fromEntries(POLICY.map((rule) => [rule, fields[rule].checked])),
  options: {
    microphone: fields.microphone.value || null,
    link: fields.link.value,
    volume: fields.volume.value ? fields.volume.valueAsNumber : null,
  },
});

async function runTest(output) {
  setText(output, "Testing. This can take minutes, and nothing moves.");
  const result = await testFalseMotion().finally(() => setText(output, ""));
  const verdict = `${result.model} ${result.passed ? "passed" : "did not pass"}`;
  const mistakes = `${result.false_motions} false motions in ${result.non_commands} sentences that ask for none`;
  setText(output, `${verdict}: ${mistakes}, and ${result.understood} of ${result.commands} commands understood.`);
}

function bindRemovals(parts, id, nameOf) {
  const ask = (button, question, action) =>
    bindAction(button, "click", async () => (await confirmed({ ...question, quote: nameOf() })) && action());
  ask(parts.rotate, ROTATING, async () => showCredentials(parts.credentials, { id, ...(await rotateToken(id)) }));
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
    await changeBody(id, read(parts.form.elements));
    edited = false;
    showAlert("Settings saved.");
  });
  bindAction(parts.test, "click", () => runTest(parts.tested));
  bindRemovals(parts, id, () => body.name);
  return (latest) => {
    body = latest;
    const settings = JSON.stringify([body.name, body.policy, body.options]);
    if (!edited && settings !== filledWith) {
      fill(parts.form.elements, body);
      filledWith = settings;
    }
    parts.volume.hidden = body.state.servos !== 12;
    parts.noWakeWord.hidden = !body.connected || body.state.wake_ready;
    parts.rotate.hidden = body.virtual;
    parts.revoke.hidden = body.virtual || !body.has_token;
  };
}
