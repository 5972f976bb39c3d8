// The engines' voices, and the controls to pick, download and hear one.

import { element } from "../common/dom.js";
import { button, hint, row, stack } from "./fields.js";
import { primary } from "./languages.js";
import { speaker } from "./speaker.js";
import { downloadVoice, forgetVoice, readVoices, sampleVoice } from "./store.js";

const DEFAULT_VOICE = { backend: "piper", voice: "" };
const SAMPLES = { en: "Hello! This is how I sound.", de: "Hallo! So klinge ich." };
// Every engine reads digits in its own language.
const COUNTING = "1, 2, 3, 4, 5.";

const valueOf = (choice) => (choice ? JSON.stringify({ backend: choice.backend, voice: choice.voice }) : "");

/** Fires "change" when it has been read again. */
export class VoiceList extends EventTarget {
  engines = [];
  /** The user's own choices, by language. */
  chosen = {};

  static async read() {
    const list = new VoiceList();
    await list.refresh();
    return list;
  }

  async refresh() {
    ({ engines: this.engines, chosen: this.chosen } = await readVoices());
    this.dispatchEvent(new Event("change"));
  }

  get all() {
    return this.engines.flatMap(({ voices }) => voices);
  }

  get languages() {
    return [...new Set(this.all.map(({ language }) => language).filter(Boolean))];
  }

  find(choice) {
    return this.all.find((voice) => valueOf(voice) === valueOf(choice));
  }
}

function engineGroup({ id, problem, online, voices }, language) {
  const fitting = voices.filter((voice) => [null, language].includes(voice.language));
  const option = (voice) => new Option(`${voice.voice}${voice.downloaded ? "" : " (to download)"}`, valueOf(voice));
  const label = `${id}${problem ? " (not set up)" : ""}${online ? " (sends text to another machine)" : ""}`;
  const group = element("optgroup", { label }, ...fitting.map(option));
  group.disabled = Boolean(problem);
  return fitting.length ? [group] : [];
}

/**
 * @param {VoiceList} voices
 * @param {{language: string, label: string, online?: boolean, pick: (choice: object | null) => void,
 *   listen: (choice: object | null) => Promise<void>}} options
 * @returns `show` takes the voice that is picked, and any to offer besides the engines'.
 */
export function createPicker(voices, { language, label, online = false, pick, listen }) {
  const select = element("select", { "aria-label": label });
  const picked = () => (select.value ? JSON.parse(select.value) : null);
  const status = element("p", { class: "hint", role: "status" });
  const waiting = (text, action) => async () => {
    status.textContent = text;
    await action().finally(() => status.replaceChildren());
    await voices.refresh();
  };
  const fetching = "Downloading. This can take a few minutes.";
  const download = button("Download", waiting(fetching, () => downloadVoice({ ...picked(), language: primary(language) })));
  const hear = button("Listen", () => waiting(download.hidden ? "Preparing the voice…" : fetching, () => listen(picked()))());
  select.addEventListener("input", () => pick(picked()));
  let shown = null;
  return {
    root: stack(row(select, download, hear), status),
    show(choice, own = []) {
      const others = [...own, ...(choice && !own.some((each) => valueOf(each) === valueOf(choice)) ? [choice] : [])];
      const groups = voices.engines.filter((engine) => online || !engine.online).flatMap((engine) => engineGroup(engine, primary(language)));
      const listed = new Set(groups.flatMap((group) => [...group.children].map(({ value }) => value)));
      const extra = others.filter((each) => !listed.has(valueOf(each))).map((each) => new Option(each.voice, valueOf(each)));
      const options = [new Option("The usual voice", ""), ...extra, ...groups];
      // Replacing the options would close the list under someone who is choosing.
      const text = options.map(({ textContent }) => textContent).join();
      if (text !== shown) select.replaceChildren(...options);
      shown = text;
      select.value = valueOf(choice);
      download.hidden = voices.find(choice)?.downloaded ?? true;
    },
  };
}

/** Plays a line in one of the engines' voices, which is downloaded first if need be. */
export function playSample(choice, language) {
  const asked = { ...(choice ?? DEFAULT_VOICE), language: primary(language), text: SAMPLES[primary(language)] ?? COUNTING };
  return speaker.play(async () => ({ wav: await sampleVoice(asked) }));
}

/** Tells of the user's own choice for a language, which wins over every character's. */
export function overrideNotice(voices, language) {
  const choice = voices.chosen[language];
  if (!choice) return [];
  const clear = button("Clear my choice", () => forgetVoice(language).then(() => voices.refresh()), { class: "quiet owner" });
  const text = hint(`You chose ${choice.voice || choice.backend} for every character, so that is what is heard here.`);
  return [element("div", { class: "note" }, text, clear)];
}
