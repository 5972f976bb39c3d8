// Background that the model is told only when it comes up.

import { checkField, group, listField, stack, textField } from "./fields.js";

function entryFields(entry) {
  const typed = {
    get keys() {
      return entry.keys.join(", ");
    },
    set keys(text) {
      entry.keys = text.split(",").map((key) => key.trim()).filter(Boolean);
    },
  };
  return stack(
    textField("Keywords, with commas between", typed, "keys"),
    textField("What it knows", entry, "text", { long: true }),
    checkField("Always known, even without a keyword", entry.constant, (constant) => (entry.constant = constant)),
  );
}

export function loreSection({ draft }) {
  const { lore } = draft.values;
  const blank = () => ({ keys: [], text: "", constant: false });
  const list = listField(lore, { noun: "lore entry", blank, fields: (at) => entryFields(lore[at]) });
  return [group("Lore", "Background that the character recalls when one of its keywords comes up.", list)];
}
