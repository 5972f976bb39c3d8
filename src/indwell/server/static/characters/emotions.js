// What the character can feel, and how each feeling shows on its face.

import { Rows } from "../common/rows.js";
import { bindAction } from "../common/actions.js";
import { element, setText } from "../common/dom.js";
import { button, checkField, group, removeButton } from "./fields.js";

const NEUTRAL = "neutral";
const MAX_EMOTION_CHARACTERS = 40;
const WORD = /^[\p{L}\p{N}_][\p{L}\p{N}_ -]*$/u;

function add(draft, names) {
  const { emotions } = draft.values;
  emotions.available = [...new Set([...emotions.available, ...names.map((name) => name.toLowerCase())])];
  draft.changed();
}

function remove(draft, emotion) {
  const { emotions, avatar, effects } = draft.values;
  emotions.available = emotions.available.filter((name) => name !== emotion);
  delete avatar.emotions[emotion];
  delete effects[emotion];
  draft.changed();
}

function expressionField({ values: { avatar } }, emotion, expressions) {
  const select = element("select", { "aria-label": `Expression for ${emotion}` }, new Option("Automatic", ""));
  const offered = [...new Set([NEUTRAL, ...expressions])];
  const asked = avatar.emotions[emotion] ?? "";
  const found = offered.find((name) => name.toLowerCase() === asked.toLowerCase());
  select.append(...offered.map((name) => new Option(name)), ...(asked && !found ? [new Option(`${asked} (not in this face)`, asked)] : []));
  select.value = found ?? asked;
  select.addEventListener("input", () => (select.value ? (avatar.emotions[emotion] = select.value) : delete avatar.emotions[emotion]));
  return select;
}

function effectsField({ pack, values: { effects } }, emotion) {
  const chips = pack.known_effects.map((effect) => {
    const set = (on) => (effects[emotion] = on ? [...(effects[emotion] ?? []), effect] : effects[emotion].filter((name) => name !== effect));
    return checkField(effect, Boolean(effects[emotion]?.includes(effect)), set, "chip");
  });
  return element("div", { class: "row chips", role: "group", "aria-label": `Effects for ${emotion}` }, ...chips);
}

function createRow(draft, { emotion, expressions }) {
  const select = expressionField(draft, emotion, expressions);
  const remover = emotion === NEUTRAL ? element("span") : removeButton(emotion, () => remove(draft, emotion));
  return {
    root: element("li", {}, element("b", {}, emotion), select, remover, effectsField(draft, emotion)),
    update() {
      const { look, avatar } = draft.pack;
      const matched = !avatar.emotions[emotion] && look?.emotions[emotion];
      setText(select.options[0], matched ? `Automatic: ${matched}` : "Automatic");
    },
  };
}

function addingForm(draft) {
  const name = element("input", { type: "text", "aria-label": "New emotion", placeholder: "For example: proud", maxlength: MAX_EMOTION_CHARACTERS, required: "" });
  const form = element("form", { class: "row" }, name, element("button", { class: "quiet" }, "Add emotion"));
  return bindAction(form, "submit", () => {
    if (!WORD.test(name.value.trim())) throw new Error("An emotion's name may hold only letters, digits, spaces and dashes.");
    add(draft, [name.value.trim()]);
    name.value = "";
  });
}

function unusedExpressions({ pack: { rig, look }, values: { emotions, avatar } }) {
  const used = emotions.available.flatMap((emotion) => [emotion, avatar.emotions[emotion] ?? look?.emotions[emotion] ?? ""]);
  const isUsed = (name) => used.some((other) => other.toLowerCase() === name.toLowerCase());
  return (rig?.expressions ?? []).filter((name) => WORD.test(name) && !isUsed(name));
}

export function emotionsSection({ draft }) {
  const list = element("ul", { class: "emotions" });
  const rows = new Rows(list, (row) => createRow(draft, row));
  const adopt = button("Add the face's other expressions", () => add(draft, unusedExpressions(draft)));
  draft.watch(() => {
    const expressions = draft.pack.rig?.expressions ?? [];
    rows.show(draft.values.emotions.available.map((emotion) => ({ emotion, expressions })));
    adopt.hidden = !unusedExpressions(draft).length;
  });
  const purpose = "The model chooses among these as it talks. Each shows one of the face's expressions, and any effects.";
  return [group("Emotions", purpose, list, addingForm(draft), adopt)];
}
