// Assembles the household page.

import { attempt, bindAction, failureHandlers } from "../common/actions.js";
import { showAlert } from "../common/alerts.js";
import { Latest } from "../common/api.js";
import { byId, setText, withCode } from "../common/dom.js";
import { showNavigation } from "../common/navigation.js";
import { Rows } from "../common/rows.js";
import { bindEnrolling, cameraButtons, closeEnrolling } from "./enrolling.js";
import { memberRow } from "./members.js";
import { readHousehold, saveManners } from "./store.js";

const POLL_MS = 3000;

const latest = new Latest();
const rows = new Rows(byId("members"), (member) => memberRow(member, refresh), (member) => member.id);
const mannersFields = [...byId("manners").querySelectorAll("input")];

function watching({ members, cameras }) {
  if (!members.length) return "Nobody is enrolled, so no camera is watched for faces.";
  if (!cameras.length) return "No camera shows the room. Turn one on from the Talk page, or connect a robot.";
  return `Watching through ${new Intl.ListFormat("en").format(cameras)}.`;
}

function showManners(manners) {
  for (const field of mannersFields) {
    if (field.type === "checkbox") field.checked = manners[field.name];
    else field.value = Number((manners[field.name] / field.dataset.seconds).toFixed(2));
  }
}

async function refresh() {
  const isLatest = latest.begin();
  const household = await readHousehold();
  if (!isLatest()) return;
  if (byId("workspace").hidden) showManners(household.manners);
  rows.show(household.members);
  cameraButtons.show(household.cameras);
  setText(byId("watching"), watching(household));
  byId("problem").replaceChildren(...withCode(household.problem ?? ""));
  byId("problem").hidden = !household.problem;
  byId("workspace").hidden = false;
}

async function poll() {
  if (!document.hidden) await attempt(refresh);
  if (byId("closed").hidden) setTimeout(poll, POLL_MS);
}

failureHandlers.set("guest_mode", () => {
  rows.show([]);
  closeEnrolling();
  byId("workspace").hidden = true;
  byId("closed").hidden = false;
});
showNavigation();
bindEnrolling(refresh);
bindAction(byId("manners"), "submit", async () => {
  const valueOf = (field) => (field.type === "checkbox" ? field.checked : field.value * field.dataset.seconds);
  showManners(await saveManners(Object.fromEntries(mannersFields.map((field) => [field.name, valueOf(field)]))));
  showAlert("Saved.");
});
poll();
