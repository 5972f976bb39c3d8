// One row for each person and pet.

import { bindAction } from "../common/actions.js";
import { showAlert } from "../common/alerts.js";
import { confirmed } from "../common/confirm.js";
import { byId, fromTemplate, setText } from "../common/dom.js";
import { prepareFor } from "./enrolling.js";
import { forget, rename } from "./store.js";

const FORGETTING = ["All that is known of how they look is removed. What was said about them stays in Memory."];

function detailsOf({ kind, pictures, outdated }) {
  const learnt = outdated ? "needs new pictures" : `learnt from ${pictures} ${pictures === 1 ? "picture" : "pictures"}`;
  return `${kind === "pet" ? "Pet" : "Person"}, ${learnt}`;
}

/** For `Rows`. */
export function memberRow(member, refresh) {
  const parts = fromTemplate("member");
  const stopRenaming = () => {
    parts.renaming.hidden = true;
    parts.rename.focus();
  };
  parts.more.addEventListener("click", () => prepareFor(member));
  parts.cancel.addEventListener("click", stopRenaming);
  parts.rename.addEventListener("click", () => {
    parts.renaming.hidden = false;
    parts.newName.value = member.name;
    parts.newName.select();
  });
  bindAction(parts.renaming, "submit", async () => {
    await rename(member.id, parts.newName.value);
    await refresh();
    stopRenaming();
  });
  bindAction(parts.forget, "click", async () => {
    if (!(await confirmed({ title: `Forget ${member.name}?`, text: FORGETTING, action: "Forget" }))) return;
    await forget(member.id);
    byId("results").replaceChildren();
    await refresh();
    showAlert(`${member.name} is forgotten.`);
    byId("members").focus();
  });
  const update = (latest) => {
    member = latest;
    setText(parts.name, member.name);
    setText(parts.details, detailsOf(member));
    parts.here.hidden = !member.here;
  };
  return { root: parts.root, update };
}
