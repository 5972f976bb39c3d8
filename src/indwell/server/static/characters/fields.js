// Controls that write straight into the values they show.

import { bindAction } from "../common/actions.js";
import { element } from "../common/dom.js";

export const hint = (...text) => element("p", { class: "hint" }, ...text);
export const row = (...children) => element("div", { class: "row" }, ...children);
export const stack = (...children) => element("div", { class: "stack" }, ...children);
export const columns = (...children) => element("div", { class: "columns" }, ...children);
export const labelled = (label, control) => element("label", {}, label, control);

/** A titled group of fields, with a line on what they are for. */
export const group = (title, purpose, ...children) =>
  element("section", { class: "stack", "aria-label": title }, element("div", {}, element("h3", {}, title), hint(purpose)), ...children);

export const button = (label, action, attributes = {}) =>
  bindAction(element("button", { type: "button", class: "quiet", ...attributes }, label), "click", action);

export const removeButton = (subject, action) =>
  button("×", action, { class: "quiet danger cross", "aria-label": `Remove ${subject}`, title: "Remove" });

/** Edits `holder[key]`. */
export function textField(label, holder, key, { long = false, ...attributes } = {}) {
  const control = long ? element("textarea", attributes) : element("input", { type: "text", ...attributes });
  control.value = holder[key];
  control.addEventListener("input", () => (holder[key] = control.value));
  return labelled(label, control);
}

export function checkField(label, checked, set, kind = "check") {
  const control = Object.assign(element("input", { type: "checkbox" }), { checked });
  control.addEventListener("input", () => set(control.checked));
  return element("label", { class: kind }, control, label);
}

/**
 * Edits an array in place.
 * @param {{noun: string, blank: () => any, fields: (index: number) => Node}} kind
 */
export function listField(items, { noun, blank, fields }) {
  const list = element("ul", { class: "stack entries" });
  const entry = (_, index) => element("li", {}, fields(index), removeButton(`${noun} ${index + 1}`, () => remove(index)));
  const add = button(`Add ${noun}`, () => {
    list.append(entry(null, items.push(blank()) - 1));
    list.lastElementChild.querySelector("input, textarea").focus();
  });

  function remove(index) {
    items.splice(index, 1);
    list.replaceChildren(...items.map(entry));
    add.focus({ preventScroll: true });
    list.dispatchEvent(new Event("change", { bubbles: true }));
  }

  list.append(...items.map(entry));
  return stack(list, add);
}
