// Chooses what the list shows: a tab, a search, or the one memory that the address names.

import { attempt, bindAction } from "../common/actions.js";
import { showAlert } from "../common/alerts.js";
import { byId, element } from "../common/dom.js";
import * as store from "./store.js";

const TYPING_PAUSE_MS = 250;
const TABS = {
  All: { kinds: [], adds: "fact", empty: "Nothing is remembered yet. Have a talk, add a fact or import a file." },
  Facts: { kinds: ["fact", "pinned"], adds: "fact", empty: "No facts yet. Add one, or say “Remember that…”." },
  Pinned: { kinds: ["pinned"], adds: "fact", empty: "Nothing is pinned. Pin a fact to have it always kept in mind." },
  Tasks: { kinds: ["task", "done"], adds: "task", empty: "No tasks. Add one, or say “Remind me to…”." },
  Conversations: { kinds: ["turn"], empty: "No conversations yet. What is said on the Talk page is kept here." },
  Notes: { kinds: ["note"], empty: "No notes yet. Import a file, or write one in your vault." },
  Summaries: { kinds: ["summary"], empty: "No summaries yet. They are written once a conversation is over." },
  Outdated: { kinds: ["outdated"], empty: "Nothing is outdated. A fact moves here when a newer one replaces it." },
};
/** A reply names the lines of the profile that it used by such keys. They are not stored. */
const PROFILE_KEY = /^profile-\d+$/;

const chosenTab = () => byId("tabs").querySelector(":checked").value;

/** @returns {import("./list.js").View} */
function tabView() {
  const query = byId("search").value.trim();
  const { kinds, empty } = TABS[chosenTab()];
  return {
    find: (skip, count) => store.find({ query, kinds }, skip, count),
    ranked: Boolean(query),
    empty: query ? `Nothing here matches “${query}”. Try other words${kinds.length ? ", or All" : ""}.` : empty,
  };
}

/** @returns {import("./list.js").View} */
function singleView(key) {
  if (PROFILE_KEY.test(key)) return { find: async () => [], empty: "That comes from your profile. You can change it there." };
  return {
    find: async () => [await store.read(key)].filter(Boolean),
    empty: "That is not in memory. It has been forgotten, or was only at hand during a conversation.",
  };
}

function fitAddForm() {
  const { adds } = TABS[chosenTab()];
  byId("add").hidden = !adds;
  byId("add-pin").hidden = adds !== "fact";
  byId("add-pinned").checked = chosenTab() === "Pinned";
  if (adds) byId("add-text").placeholder = byId("add-text").ariaLabel = `Add a ${adds}`;
}

async function add(list) {
  const text = byId("add-text").value;
  await (TABS[chosenTab()].adds === "task" ? store.addTask(text) : store.addFact(text, byId("add-pinned").checked));
  // The next one may have been begun already.
  if (byId("add-text").value === text) byId("add-text").value = "";
  // A search would hide what was just added.
  byId("search").value = "";
  showAlert("Added.");
  await list.show(tabView());
}

/**
 * Wires up the search box, the tabs and the form that adds, and fills the list.
 * @param {import("./list.js").MemoryList} list
 */
export function bindBrowsing(list) {
  let timer = 0;
  const show = () => {
    clearTimeout(timer);
    const key = location.hash.slice(1);
    byId("browsing").hidden = Boolean(key);
    byId("single").hidden = !key;
    attempt(() => list.show(key ? singleView(key) : tabView()));
  };
  const tab = (name) => element("label", {}, element("input", { type: "radio", name: "tab", value: name }), name);
  byId("tabs").append(...Object.keys(TABS).map(tab));
  byId("tabs").querySelector("input").checked = true;
  byId("tabs").addEventListener("change", fitAddForm);
  byId("tabs").addEventListener("change", show);
  byId("search").addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(show, TYPING_PAUSE_MS);
  });
  addEventListener("hashchange", show);
  bindAction(byId("add"), "submit", () => add(list));
  bindAction(byId("more"), "click", () => list.showMore());
  fitAddForm();
  show();
}
