// The character's voice in each of its languages.

import { Rows } from "../common/rows.js";
import { element } from "../common/dom.js";
import { button, group, hint, row, stack } from "./fields.js";
import { acceptDrops, fileButton, plainName } from "../common/files.js";
import { keyFor, languageName, primary } from "./languages.js";
import { speaker, speechOf } from "./speaker.js";
import { tryPack } from "./store.js";
import { createPicker, overrideNotice, playSample } from "./voice-list.js";

const isModel = (name) => /\.onnx$/i.test(name);
const carried = (path) => ({ backend: "piper", voice: path });

async function upload(draft, key, files) {
  const [model, settings] = [files.find(({ name }) => isModel(name)), files.find(({ name }) => /\.json$/i.test(name))];
  if (!model || !settings) throw new Error("A Piper voice is two files. Give its .onnx and its .onnx.json together.");
  const path = `voices/${plainName(model)}`;
  await draft.putFile(path, model);
  await draft.putFile(`${path}.json`, settings);
  await draft.saveOnly(({ voice }) => (voice[key] = carried(path)));
}

async function removeCarried(draft, path) {
  const forget = ({ voice }) => Object.keys(voice).forEach((key) => voice[key].voice === path && delete voice[key]);
  await draft.saveOnly(forget);
  for (const file of draft.pack.media) {
    if ([path, `${path}.json`].includes(file.path)) await draft.deleteFile(file.path);
  }
}

/** A voice within a pack speaks only as that character, so it is heard in its greeting. */
function playGreeting(draft) {
  return speaker.play(async () => {
    await draft.save();
    const reply = await tryPack(draft.address, { speak: true });
    if (!reply.audio) throw new Error("Give the character a greeting to hear this voice, or use a spoken test chat.");
    return speechOf(reply);
  });
}

function createLanguage({ draft, voices, owner }, language) {
  const table = draft.values.voice;
  const key = keyFor(table, language);
  const picker = createPicker(voices, {
    language,
    label: `Voice in ${languageName(language)}`,
    pick: (choice) => (choice ? (table[key] = choice) : delete table[key]),
    listen: (choice) => (choice && isModel(choice.voice) ? playGreeting(draft) : playSample(choice, language)),
  });
  const notice = stack();
  const notices = new Rows(notice, () => ({ root: overrideNotice(voices, primary(language))[0] }));
  const take = (files) => upload(draft, key, files);
  const uploader = fileButton({ accept: ".onnx,.json", multiple: true, class: "quiet" }, take, "Upload a Piper voice");
  const remove = button("Delete the uploaded voice", () => removeCarried(draft, table[key].voice), { class: "quiet danger" });
  const title = languageName(language);
  const root = element("section", { class: "stack", "aria-label": title }, element("h3", {}, title));
  root.append(picker.root, notice, row(uploader, remove));
  if (owner) acceptDrops(root, take);
  return {
    root,
    update() {
      picker.show(table[key] ?? null, draft.pack.media.map(({ path }) => path).filter(isModel).map(carried));
      notices.show([voices.chosen[primary(language)]].filter(Boolean));
      remove.hidden = !isModel(table[key]?.voice ?? "");
    },
  };
}

export function voiceSection(context) {
  const { draft, voices } = context;
  const list = element("div", { class: "stack parts" });
  const languages = new Rows(list, (language) => createLanguage(context, language));
  draft.watch(() => languages.show(Object.keys(draft.values.personas)));
  voices.addEventListener("change", () => draft.changed());
  const purpose = "A published voice is downloaded by whoever uses the character. One that you upload, as its .onnx and .onnx.json files, travels with it.";
  const lacking = voices.engines.filter(({ problem, online }) => problem && !online);
  const reasons = element("details", {}, element("summary", { class: "hint" }, "Engines that are not set up"));
  reasons.append(...lacking.map(({ id, problem }) => hint(`${id}: ${problem}`)));
  return [group("Voice", purpose), list, ...(lacking.length ? [reasons] : [])];
}
