// The choice to let robots in from the local network.

import { attempt, bindAction } from "../common/actions.js";
import { showAlert } from "../common/alerts.js";
import { byId, fromTemplate } from "../common/dom.js";
import { readNetwork, saveNetwork } from "./store.js";

/** The two switches. `save` sends them only if they were changed. */
export function networkChoice() {
  const { root, lan, advertise } = fromTemplate("network-template");
  let stored = { lan: false, advertise: false };

  function follow() {
    advertise.disabled = !lan.checked;
    advertise.checked &&= lan.checked;
  }

  async function load() {
    stored = await readNetwork();
    [lan.checked, advertise.checked] = [stored.lan, stored.advertise];
    follow();
  }

  async function save() {
    const chosen = { lan: lan.checked, advertise: advertise.checked };
    if (chosen.lan !== stored.lan || chosen.advertise !== stored.advertise) await saveNetwork(chosen);
    stored = chosen;
    return chosen;
  }

  lan.addEventListener("change", follow);
  return { root, load, save };
}

/** Wires up #network, where the choice can be taken back. */
export function bindNetwork() {
  const choice = networkChoice();
  const form = byId("network").querySelector("form");
  form.prepend(choice.root);
  byId("network").addEventListener("toggle", () => byId("network").open && attempt(choice.load));
  bindAction(form, "submit", async () => {
    await choice.save();
    showAlert("Network settings saved.");
  });
}
