// Assembles the characters page: the gallery, or the editor of the character that the hash names.

import { attempt } from "../common/actions.js";
import { dismissAlert, showAlert } from "../common/alerts.js";
import { Latest } from "../common/api.js";
import { confirmed } from "../common/confirm.js";
import { byId } from "../common/dom.js";
import { showNavigation } from "../common/navigation.js";
import { bindAdding } from "./adding.js";
import { Draft } from "./draft.js";
import { openEditor } from "./editor.js";
import { refreshGallery } from "./gallery.js";
import { bindOwnVoices } from "./own-voices.js";
import { editorLink, isOwner, readPack } from "./store.js";
import { VoiceList } from "./voice-list.js";

const latest = new Latest();
let owner = false;
let editor = null;

async function mayLeave() {
  if (!editor?.draft.unsaved) return true;
  const text = [`Your latest changes to ${editor.draft.pack.name} will be lost.`];
  if (await confirmed({ title: "Leave without saving?", text, action: "Discard changes" })) return true;
  history.pushState(null, "", editorLink(editor.draft.address));
  return false;
}

/** Null for the gallery, which is also where a link to a character that is gone ends up. */
async function readNamed() {
  if (!location.hash) return null;
  try {
    const [pack, voices] = await Promise.all([readPack(decodeURIComponent(location.hash.slice(1))), VoiceList.read()]);
    return { draft: new Draft(pack), voices, owner };
  } catch (error) {
    showAlert(error.message, { urgent: true });
    history.replaceState(null, "", location.pathname);
    return null;
  }
}

async function follow() {
  const isLatest = latest.begin();
  if (!(await mayLeave())) return;
  dismissAlert();
  const named = await readNamed();
  if (!isLatest()) return;
  editor?.close();
  byId("gallery").hidden = Boolean(named);
  document.title = "Characters · Indwell";
  editor = named && openEditor(named);
  if (!named) await refreshGallery();
}

showNavigation();
addEventListener("beforeunload", (event) => editor?.draft.unsaved && event.preventDefault());
attempt(async () => {
  document.body.dataset.owner = owner = await isOwner();
  if (owner) bindAdding();
  bindOwnVoices();
  addEventListener("hashchange", () => attempt(follow));
  // Characters may have been changed in their folders meanwhile.
  addEventListener("focus", () => editor || attempt(refreshGallery));
  await follow();
});
