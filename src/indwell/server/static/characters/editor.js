// Assembles the editor of one character.

import { bindAction } from "../common/actions.js";
import { byId, element, fromTemplate, setText } from "../common/dom.js";
import { emotionsSection } from "./emotions.js";
import { faceSection } from "./face.js";
import { loreSection } from "./lore.js";
import { personaSection } from "./persona.js";
import { Preview } from "./preview.js";
import { showProblems } from "./reports.js";
import { exportPack, usePack } from "./store.js";
import { TestChat } from "./test-chat.js";
import { voiceSection } from "./voice.js";

const SECTIONS = { Persona: personaSection, Lore: loreSection, Voice: voiceSection, Face: faceSection, Emotions: emotionsSection };

function showSections({ tabs, sections }, context) {
  for (const [title, build] of Object.entries(SECTIONS)) {
    const section = element("div", { class: "stack parts" }, ...build(context));
    const tab = element("input", { type: "radio", name: "section" });
    tab.addEventListener("change", () => {
      for (const other of sections.children) other.hidden = other !== section;
    });
    tab.checked = !sections.children.length;
    section.hidden = !tab.checked;
    tabs.append(element("label", {}, tab, title));
    sections.append(section);
  }
}

function showState(parts, draft) {
  let problems = null;
  draft.watch(() => {
    const { pack } = draft;
    setText(parts.title, pack.name);
    document.title = `${pack.name} · Characters · Indwell`;
    setText(parts.state, draft.unsaved ? "Unsaved changes" : "Saved");
    parts.root.classList.toggle("unsaved", draft.unsaved);
    parts.bundled.hidden = !pack.bundled;
    parts.active.hidden = !pack.active;
    parts.use.hidden = pack.active || !pack.valid;
    if (String(pack.problems) !== problems) showProblems(parts.problems, pack.problems).open = true;
    problems = String(pack.problems);
  });
}

function bindHeader(parts, draft) {
  bindAction(parts.save, "click", () => draft.save());
  bindAction(parts.exporter, "click", () => draft.save().then(() => exportPack(draft.address)));
  bindAction(parts.use, "click", async () => {
    await draft.save();
    await usePack(draft.pack.id);
    draft.pack.active = true;
    draft.changed();
  });
  parts.root.addEventListener("keydown", (event) => {
    if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    parts.save.click();
  });
}

/** @param {{draft: import("./draft.js").Draft, voices: import("./voice-list.js").VoiceList, owner: boolean}} context */
export function openEditor(context) {
  const { draft, owner } = context;
  const parts = fromTemplate("editor-template");
  byId("editing").append(parts.root);
  showSections(parts, context);
  parts.sections.disabled = !owner;
  for (const type of ["input", "change"]) parts.sections.addEventListener(type, () => draft.changed());
  showState(parts, draft);
  bindHeader(parts, draft);
  const preview = new Preview(parts, draft);
  const chat = owner ? new TestChat(parts, draft, preview) : null;
  scrollTo(0, 0);
  parts.title.focus({ preventScroll: true });
  return {
    draft,
    close() {
      chat?.close();
      preview.close();
      parts.root.remove();
    },
  };
}
