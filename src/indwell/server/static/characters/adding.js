// The ways to add a character: from nothing, from a git address, or from a file.

import { attempt, bindAction } from "../common/actions.js";
import { byId, element, fromTemplate, withCode } from "../common/dom.js";
import { showModal } from "../common/stop.js";
import { acceptDrops, fileButton } from "../common/files.js";
import { refreshGallery } from "./gallery.js";
import { startReport } from "./reports.js";
import { createPack, editorLink, importPack, installPack } from "./store.js";

const NEW = { title: "New character", label: "Name", hint: "You can change it later.", accept: "Create" };
const INSTALL = {
  title: "Install from git",
  label: "Address",
  hint: "The https:// address of a repository that holds a character. A character never runs code.",
  accept: "Install",
};

/** The dialog stays open, with what was typed, until `act` succeeds. */
function ask(texts, act) {
  const parts = fromTemplate("asking-template");
  for (const [part, text] of Object.entries(texts)) parts[part].textContent = text;
  bindAction(parts.form, "submit", async () => {
    parts.failure.replaceChildren();
    try {
      await act(parts.field.value.trim());
      parts.root.close();
    } catch (error) {
      if (!parts.root.open) throw error;
      parts.failure.append(...withCode(error.message));
    }
  });
  parts.cancel.addEventListener("click", () => parts.root.close());
  document.body.append(parts.root);
  showModal(parts.root);
  parts.root.addEventListener("close", () => parts.root.remove());
}

function announce(report, outcome) {
  report.done(outcome, "Added. ", element("a", { href: editorLink(outcome.id) }, "Open it"));
  return attempt(refreshGallery);
}

async function importFiles(files) {
  for (const file of files) {
    const report = startReport(file.name);
    await importPack(file).then((outcome) => announce(report, outcome), report.failed);
  }
}

async function create(name) {
  location.hash = editorLink((await createPack(name)).id);
}

async function install(url) {
  const outcome = await installPack(url);
  await announce(startReport(outcome.id), outcome);
}

export function bindAdding() {
  byId("new").addEventListener("click", () => ask(NEW, create));
  byId("install").addEventListener("click", () => ask(INSTALL, install));
  byId("new").after(fileButton({ accept: ".png,.json,.charx,.zip", multiple: true }, importFiles, "Import a file"));
  acceptDrops(document.documentElement, importFiles);
}
