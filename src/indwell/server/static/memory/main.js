// Assembles the memory page.

import { attempt, bindAction, failureHandlers } from "../common/actions.js";
import { showAlert } from "../common/alerts.js";
import { confirmed } from "../common/confirm.js";
import { byId } from "../common/dom.js";
import { showNavigation } from "../common/navigation.js";
import { bindBrowsing } from "./browsing.js";
import { showClosed } from "./closed.js";
import { bindImporting } from "./importing.js";
import { MemoryList } from "./list.js";
import { bindProfile } from "./profile.js";
import { forgetEverything } from "./store.js";

const FORGETTING_EVERYTHING = {
  title: "Forget everything?",
  text: ["Every fact, task, note, summary and conversation is removed, from the vault too. It cannot be undone."],
  action: "Forget everything",
  word: "everything",
};

const list = new MemoryList();

failureHandlers.set("guest_mode", showClosed);
showNavigation();
byId("to-settings").addEventListener("click", () => {
  byId("settings").focus();
  byId("settings").scrollIntoView();
});
bindAction(byId("forget-everything"), "click", async () => {
  if (!(await confirmed(FORGETTING_EVERYTHING))) return;
  await forgetEverything();
  byId("imports").replaceChildren();
  showAlert("Everything is forgotten.");
  await list.refresh();
});

attempt(async () => {
  // First, because it is refused to a guest, who should not see the rest at all.
  await bindProfile();
  bindBrowsing(list);
  bindImporting(() => list.refresh());
  byId("workspace").hidden = false;
});
