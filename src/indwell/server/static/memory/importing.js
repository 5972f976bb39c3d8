// Importing files, chosen or dropped anywhere on the page.

import { attempt } from "../common/actions.js";
import { byId, element, setText, withCode } from "../common/dom.js";
import { acceptDrops, bindPicker } from "../common/files.js";
import { importFile } from "./store.js";

const STAGES = { listening: "Listening…", indexing: "Indexing…" };

function describe({ added, known, forgotten }) {
  const parts = [
    `Added ${added.toLocaleString()} ${added === 1 ? "memory" : "memories"}.`,
    known && `${known.toLocaleString()} already known.`,
    forgotten && `${forgotten.toLocaleString()} left out, because you had them forgotten.`,
  ];
  return parts.filter(Boolean).join(" ");
}

/** Each file keeps a line of its own, so that one's error outlasts the next one's success. */
async function importWithReport(file) {
  const outcome = element("p", {}, "Reading…");
  const bar = element("progress", { "aria-label": `Importing ${file.name}` });
  const entry = element("li", {}, element("b", {}, file.name), outcome, bar);
  byId("imports").append(entry);
  entry.scrollIntoView({ block: "nearest" });
  try {
    const result = await importFile(file, ({ stage, done, total }) => {
      setText(outcome, STAGES[stage] ?? stage);
      if (total) bar.value = done / total;
    });
    setText(outcome, describe(result));
  } catch (error) {
    entry.classList.add("failed");
    outcome.replaceChildren(...withCode(error.message));
  }
  bar.remove();
}

/** @param {() => Promise<void>} refresh Called after each file, even a failed one: part of it may be in. */
export function bindImporting(refresh) {
  let queue = Promise.resolve();
  const take = (files) => {
    for (const file of files) queue = queue.then(() => importWithReport(file)).then(() => attempt(refresh));
  };
  acceptDrops(document.documentElement, take);
  bindPicker(byId("import"), byId("import-file"), take);
}
