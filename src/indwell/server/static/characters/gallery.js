// A card for each character, and what can be done with one from there.

import { Rows } from "../common/rows.js";
import { bindAction } from "../common/actions.js";
import { Latest } from "../common/api.js";
import { confirmed } from "../common/confirm.js";
import { byId, element, fromTemplate, withCode } from "../common/dom.js";
import { languageName } from "./languages.js";
import { showProblems, startReport } from "./reports.js";
import { addressOf, editorLink, exportPack, listPacks, readPack, removePack, updatePack, usePack } from "./store.js";

const latest = new Latest();
const cards = new Rows(byId("packs"), createCard, (pack) => JSON.stringify({ ...pack, active: null }));
/** Only a pack's details tell whether it has a source, so they are read when its card comes into view. */
const onceSeen = new WeakMap();
const watcher = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
    watcher.unobserve(target);
    onceSeen.get(target)();
  }
});
let packs = [];

async function remove(pack) {
  const text = ["It leaves this gallery. Its folder is kept among Indwell's backups."];
  if (!(await confirmed({ title: "Remove this character?", quote: pack.name, text, action: "Remove" }))) return;
  const outcome = await removePack(addressOf(pack));
  startReport(pack.name).done(outcome, "Removed.");
  await refreshGallery();
}

async function update(pack) {
  const outcome = await updatePack(addressOf(pack));
  startReport(pack.name).done(outcome, outcome.changed ? "Updated." : "It is up to date.");
  await refreshGallery();
}

function describe(card, pack) {
  const initial = [...pack.name][0].toUpperCase();
  const picture = pack.portrait && element("img", { loading: "lazy", decoding: "async", alt: "", src: pack.portrait });
  picture?.addEventListener("error", () => picture.replaceWith(initial));
  card.picture.append(picture ?? initial);
  card.name.textContent = pack.name;
  const origin = pack.bundled ? "Comes with Indwell" : pack.author && `By ${pack.author}`;
  card.byline.textContent = [origin, pack.languages.map(languageName).join(", ")].filter(Boolean).join(" · ");
  card.description.textContent = pack.description;
  if (!pack.valid) card.fault.append("It cannot be used. ", ...withCode(pack.problems[0]));
  showProblems(card.problems, pack.problems.slice(pack.valid ? 0 : 1));
}

function createCard(pack) {
  const card = fromTemplate("card-template");
  const address = addressOf(pack);
  describe(card, pack);
  card.edit.href = editorLink(address);
  // Without a type, its manifest could not be read, and nothing could be saved.
  card.edit.hidden = !pack.type;
  bindAction(card.use, "click", async () => {
    await usePack(pack.id);
    await refreshGallery();
    card.edit.focus();
  });
  bindAction(card.exporter, "click", () => exportPack(address));
  bindAction(card.update, "click", () => update(pack));
  bindAction(card.remove, "click", () => remove(pack));
  onceSeen.set(card.root, () => readPack(address).then(({ source }) => (card.update.hidden = !source), () => {}));
  if (!pack.bundled) watcher.observe(card.root);
  return {
    root: card.root,
    update({ active }) {
      card.root.classList.toggle("active", active);
      card.active.hidden = !active;
      card.use.hidden = active || !pack.valid;
      card.remove.hidden = active || pack.bundled;
    },
  };
}

function show() {
  const words = byId("filter").value.toLowerCase().split(/\s+/);
  const shown = packs.filter(({ id, name, description, author }) => {
    const text = [id, name, description, author].join(" ").toLowerCase();
    return words.every((word) => text.includes(word));
  });
  cards.show(shown);
  byId("no-match").textContent = shown.length ? "" : "No character matches.";
}

export async function refreshGallery() {
  const isLatest = latest.begin();
  const listed = await listPacks();
  if (!isLatest()) return;
  packs = listed.sort((one, other) => other.active - one.active || one.name.localeCompare(other.name));
  show();
}

byId("filter").addEventListener("input", show);
