// The character's face: its type, its rig, its portrait and how much it moves.

import { Rows } from "../common/rows.js";
import { attempt } from "../common/actions.js";
import { element, setText } from "../common/dom.js";
import { columns, group, hint, labelled, removeButton, stack } from "./fields.js";
import { fileButton, plainName } from "../common/files.js";
import { PICTURES, isPicture, pictureSlot, spriteFolder, spritesField, suffixOf } from "./pictures.js";
import { pathOf } from "./store.js";

const TYPES = { vector: "Vector drawing (SVG)", sprites: "Pictures (sprites)", vrm: "3D model (VRM)", live2d: "Live2D, shown with the built-in face" };
const RIG_TYPES = { ".svg": "vector", ".vrm": "vrm" };
const MOTIONS = { breath: "Breathing", sway: "Sway" };
const USUAL_MAX_MOTION = 2;

const rigFiles = ({ media }) => media.filter(({ path }) => RIG_TYPES[suffixOf(path)]);

/** Without a file, it takes one that suits the type. */
function setType(draft, type, file) {
  const suiting = rigFiles(draft.pack).find(({ path }) => RIG_TYPES[suffixOf(path)] === type);
  return draft.saveOnly(({ avatar }) => Object.assign(avatar, { type, file: file ?? suiting?.path ?? "" }));
}

async function upload(draft, files) {
  const stranger = files.find(({ name }) => !isPicture(name) && !RIG_TYPES[suffixOf(name)]);
  if (stranger) throw new Error(`${stranger.name} is not a face. Give a .vrm model, an .svg drawing or pictures.`);
  for (const file of files) {
    const type = RIG_TYPES[suffixOf(file.name)];
    const path = type ? `face${suffixOf(file.name)}` : `${spriteFolder(draft)}/${plainName(file)}`;
    await draft.putFile(path, file);
    await setType(draft, type ?? "sprites", type && path);
  }
}

function createRigFile(draft, { path, bytes }) {
  const remove = removeButton(path, async () => {
    const wasWorn = draft.pack.look?.url && pathOf(draft.pack.look.url) === path;
    await draft.deleteFile(path);
    if (wasWorn) await setType(draft, "vector");
  });
  const size = `${Math.ceil(bytes / 1000).toLocaleString("en")} kB`;
  return { root: element("li", { class: "row" }, element("code", {}, path), hint(size), remove) };
}

function rigField(draft) {
  const select = element("select", {}, ...Object.entries(TYPES).map(([type, label]) => new Option(label, type)));
  select.addEventListener("input", () => attempt(() => setType(draft, select.value)));
  const zone = fileButton(
    { accept: `.vrm,.svg,${PICTURES}`, multiple: true, class: "zone" },
    (files) => upload(draft, files),
    element("b", {}, "Drop or choose a face"),
    element("span", { class: "hint" }, "A .vrm model, an .svg drawing, or pictures named like happy.png, happy.talk.png and happy.blink.png"),
  );
  const [list, licence] = [element("ul", { class: "stack" }), hint()];
  const files = new Rows(list, (file) => createRigFile(draft, file));
  draft.watch(() => {
    const { pack } = draft;
    select.value = pack.type;
    select.querySelector("[value=live2d]").hidden = pack.type !== "live2d";
    files.show(rigFiles(pack));
    setText(licence, pack.rig?.licence ? `The model's licence: ${pack.rig.licence}` : "");
  });
  return group("Face", "The type and the files are saved at once.", labelled("Type", select), zone, list, licence);
}

function portraitField(draft) {
  const container = stack();
  const forgetName = () => draft.saveOnly(({ avatar }) => (avatar.portrait = ""));
  const slot = new Rows(container, ({ url }) => ({ root: pictureSlot(draft, { label: "Portrait", stem: "portrait", url, after: forgetName }) }));
  draft.watch(() => {
    const { portrait, look } = draft.pack;
    // The gallery falls back to the neutral sprite, which is not this slot's to replace.
    slot.show([{ url: portrait === look?.sprites.neutral?.idle && !draft.pack.avatar.portrait ? null : portrait }]);
  });
  return group("Portrait", "Its picture in the gallery.", container);
}

function motionField({ values: { avatar } }, name) {
  const amount = avatar.motion[name] ?? 1;
  const slider = element("input", { type: "range", min: 0, max: Math.max(USUAL_MAX_MOTION, amount), step: 0.1 });
  slider.value = amount;
  slider.addEventListener("input", () => (avatar.motion[name] = slider.valueAsNumber));
  return labelled(MOTIONS[name], slider);
}

export function faceSection({ draft }) {
  const sliders = columns(...Object.keys(MOTIONS).map((name) => motionField(draft, name)));
  return [rigField(draft), spritesField(draft), portraitField(draft), group("Motion", "From still to lively.", sliders)];
}
