// The published voices, apart from any character: to hear, download, or choose for all of them.

import { bindAction } from "../common/actions.js";
import { byId, element } from "../common/dom.js";
import { button, hint, labelled, stack } from "./fields.js";
import { languageOptions, primary } from "./languages.js";
import { chooseVoice } from "./store.js";
import { VoiceList, createPicker, overrideNotice, playSample } from "./voice-list.js";

/** Returns what brings it up to date. */
function showLanguage(container, voices, language) {
  let choice = voices.chosen[language] ?? null;
  const notice = stack();
  const choose = button("Use for every character", () => chooseVoice(language, choice).then(() => voices.refresh()), { class: "action" });
  const pick = (picked) => {
    choice = picked;
    show();
  };
  const picker = createPicker(voices, { language, label: "Voice", online: true, pick, listen: () => playSample(choice, language) });

  function show() {
    picker.show(choice);
    choose.disabled = !choice;
    notice.replaceChildren(...overrideNotice(voices, language));
  }

  container.replaceChildren(picker.root, choose, notice);
  show();
  return show;
}

function fill(panel, voices) {
  const select = element("select", {}, ...languageOptions(voices.languages));
  select.value = [...Object.keys(voices.chosen), primary(navigator.language), "en"].find((code) => voices.languages.includes(code));
  const container = stack();
  let show = showLanguage(container, voices, select.value);
  select.addEventListener("change", () => (show = showLanguage(container, voices, select.value)));
  voices.addEventListener("change", () => show());
  const purpose = hint("A voice is downloaded once and then works offline. Each character has its own, unless you choose one for all.");
  panel.replaceChildren(element("h2", {}, "Voices"), purpose, labelled("Language", select), container);
}

export function bindOwnVoices() {
  const [toggle, panel] = [byId("show-voices"), byId("voices")];
  const reveal = (open) => {
    panel.hidden = !open;
    toggle.ariaExpanded = String(open);
  };
  bindAction(toggle, "click", async () => {
    if (panel.hidden) fill(panel, await VoiceList.read());
    reveal(panel.hidden);
  });
  // An editor may change what it shows.
  addEventListener("hashchange", () => reveal(false));
}
