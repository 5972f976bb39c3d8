// The profile's form.

import { bindAction } from "../common/actions.js";
import { showAlert } from "../common/alerts.js";
import { confirmed } from "../common/confirm.js";
import { byId, withCode } from "../common/dom.js";
import { readProfile, saveProfile } from "./store.js";

const LISTS = ["preferences", "values", "routines"];
const SWITCHES = ["forget_in_conversation", "memories_to_other_machines"];
const MODE_HINTS = {
  companion: "Gets to know you, and draws on what it remembers.",
  assistant: "Direct answers, with memories only when you ask.",
  guest: "Memory is closed, and nothing said is kept.",
};
const GUEST_WARNING =
  "Memory closes, and this page with it. Only `indwell profile set --mode companion`, run in a terminal, opens it again.";

const form = byId("profile");
const fields = form.elements;

const showModeHint = () => (byId("mode-hint").textContent = MODE_HINTS[fields.mode.value]);

async function load() {
  const profile = await readProfile();
  fields.name.value = profile.name;
  fields.mode.value = profile.mode;
  for (const name of LISTS) fields[name].value = profile[name].join("\n");
  for (const name of SWITCHES) fields[name].checked = profile.trust[name];
  byId("vault").textContent = profile.vault;
  showModeHint();
}

async function save() {
  const mode = fields.mode.value;
  const question = { title: "Switch to guest mode?", text: withCode(GUEST_WARNING), action: "Switch to guest mode" };
  if (mode === "guest" && !(await confirmed(question))) return;
  await saveProfile({
    name: fields.name.value.trim(),
    mode,
    ...Object.fromEntries(LISTS.map((name) => [name, fields[name].value.split("\n").map((line) => line.trim())])),
    trust: Object.fromEntries(SWITCHES.map((name) => [name, fields[name].checked])),
  });
  // For a guest this is refused, which closes the page.
  await load();
  showAlert("Profile saved.");
}

/** Wires up the form and fills it. */
export async function bindProfile() {
  form.addEventListener("change", showModeHint);
  bindAction(form, "submit", save);
  await load();
}
