// Slots that each hold one of a character's pictures, and the table of them that makes a sprite face.

import { Rows } from "../common/rows.js";
import { element } from "../common/dom.js";
import { group, hint, removeButton } from "./fields.js";
import { fileButton } from "../common/files.js";
import { pathOf } from "./store.js";

export const PICTURES = ".png,.webp,.jpg,.jpeg,.gif";
const FRAMES = { idle: "idle", talk: "talking", blink: "blinking" };

export const suffixOf = (name) => name.match(/\.[^./]*$/)?.[0].toLowerCase() ?? "";
export const isPicture = (name) => PICTURES.split(",").includes(suffixOf(name));
export const spriteFolder = (draft) => draft.values.avatar.folder || "sprites";

/**
 * @param {{label: string, caption?: string, stem: string, url?: string, after?: () => Promise<void>}} slot
 *   `stem` is the path that an upload gets, without its suffix. `after` follows every change.
 */
export function pictureSlot(draft, { label, caption = "", stem, url, after }) {
  async function take([file]) {
    if (!isPicture(file.name)) throw new Error(`${file.name} is not a picture. Give a PNG, WebP, JPEG or GIF.`);
    const path = stem + suffixOf(file.name);
    await draft.putFile(path, file);
    // Under another name, the old picture could still be the one that is shown.
    const old = url && draft.pack.media.find((each) => each.path === pathOf(url));
    if (old && old.path.toLowerCase() !== path.toLowerCase()) await draft.deleteFile(old.path);
    await after?.();
  }
  const content = url ? element("img", { loading: "lazy", alt: "", draggable: "false", src: url }) : "+";
  const zone = fileButton({ accept: PICTURES, class: "zone", "aria-label": label }, take, content);
  const remove = url ? removeButton(label, () => draft.deleteFile(pathOf(url)).then(after)) : "";
  return element("div", { class: "slot" }, zone, remove, hint(caption));
}

/** One row for each emotion, and one for each expression that none of them uses. */
function spriteRows({ pack: { look, rig }, values }) {
  const drawn = rig?.type === "sprites" ? rig.expressions : [];
  const rows = values.emotions.available.map((emotion) => {
    const shown = values.avatar.emotions[emotion] ?? look?.emotions[emotion];
    return { emotion, expression: shown !== "neutral" && drawn.includes(shown) ? shown : emotion };
  });
  const unused = drawn.filter((name) => !rows.some(({ expression }) => expression === name));
  return [...rows, ...unused.map((expression) => ({ expression }))].map((row) => {
    const { idle, ...others } = drawn.includes(row.expression) ? look.sprites[row.expression] : {};
    // Another frame stands in for a missing idle one.
    return { ...row, urls: { ...others, idle: Object.values(others).includes(idle) ? null : idle } };
  });
}

function createSpriteRow(draft, { emotion, expression, urls }) {
  const title = emotion ?? expression;
  const slots = Object.entries(FRAMES).map(([frame, caption]) => {
    const stem = `${spriteFolder(draft)}/${expression}${frame === "idle" ? "" : `.${frame}`}`;
    return pictureSlot(draft, { label: `${title}, ${caption}`, caption, stem, url: urls[frame] });
  });
  const remark = emotion === expression ? "" : hint(emotion ? `as “${expression}”` : "no emotion uses it");
  return { root: element("li", {}, element("div", { class: "row" }, element("b", {}, title), remark), ...slots) };
}

export function spritesField(draft) {
  const list = element("ul", { class: "sprites" });
  const rows = new Rows(list, (row) => createSpriteRow(draft, row));
  const root = group("Sprites", "Drop a picture on a slot. Only the idle neutral one is needed.", list);
  draft.watch(() => {
    root.hidden = draft.pack.type !== "sprites";
    rows.show(root.hidden ? [] : spriteRows(draft));
  });
  return root;
}
