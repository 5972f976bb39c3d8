// Assembles the bodies page, and keeps it up to date.

import { bindAction } from "../common/actions.js";
import { Latest } from "../common/api.js";
import { byId, setText } from "../common/dom.js";
import { showNavigation } from "../common/navigation.js";
import { readActivity } from "./activity.js";
import { bindAudit } from "./audit.js";
import { bindTroubles } from "./checks.js";
import { openConnecting, updateConnecting } from "./connecting.js";
import { createDrawing } from "./drawing.js";
import { bindNetwork } from "./network.js";
import { Pairing } from "./pairing.js";
import { createPanel } from "./panel.js";
import { showRoster } from "./roster.js";
import { Rows } from "../common/rows.js";
import { addBody, listBodies, readNetwork, readPairing } from "./store.js";
import { freeId } from "./words.js";

const POLL_MS = 500;
const VIRTUAL_NAME = "Virtual robot";

const latest = new Latest();
const panels = new Rows(byId("chosen"), ({ body }) => createPanel(body, caller), ({ body }) => `${body.id} ${body.kind} ${body.visiting}`);
const showTroubles = bindTroubles(byId("troubles"));
const followInAudit = bindAudit();
let caller = null;
let bodies = [];
let pairing = null;

function show(body, activity) {
  const workspace = byId("workspace");
  if (workspace.dataset.empty !== String(!body)) byId("adding").open = !body;
  Object.assign(workspace.dataset, { empty: !body, owner: caller.owner });
  workspace.hidden = false;
  showRoster(bodies, body);
  panels.show(body ? [{ body, activity }] : []);
  followInAudit(body?.id);
  pairing?.update(bodies);
}

/** Only the chosen body is shown in full, so that fifty cost little more than one. */
async function refresh() {
  const isLatest = latest.begin();
  try {
    caller ??= await readNetwork();
    const [listed, door] = await Promise.all([listBodies(), caller.owner && readPairing()]);
    const body = listed.find(({ id }) => `#${id}` === location.hash) ?? listed[0];
    const activity = body && (await readActivity(body));
    if (!isLatest()) return;
    bodies = listed;
    show(body, activity);
    if (door) {
      showTroubles(door);
      updateConnecting(bodies, door);
    }
    byId("stale").hidden = true;
  } catch (error) {
    byId("stale").hidden = false;
    setText(byId("stale"), `This page is out of date. ${error.message}`);
  }
}

async function poll() {
  if (!document.hidden) await refresh();
  setTimeout(poll, POLL_MS);
}

async function addVirtual(servos) {
  const { id, number } = freeId(VIRTUAL_NAME, bodies);
  await addBody({ id, name: number > 1 ? `${VIRTUAL_NAME} ${number}` : VIRTUAL_NAME, virtual: true, servos });
  location.hash = id;
}

showNavigation();
bindNetwork();
const mascot = createDrawing();
mascot.show({ pose: "sit" });
byId("empty").prepend(mascot.root);
for (const button of document.querySelectorAll("[data-servos]")) {
  bindAction(button, "click", () => addVirtual(Number(button.dataset.servos)));
}
bindAction(byId("add-physical"), "click", () => {
  byId("network").open = false;
  pairing = new Pairing();
  pairing.update(bodies);
  return pairing.open();
});
bindAction(byId("connect-reachy"), "click", () => openConnecting());
addEventListener("hashchange", refresh);
poll();
