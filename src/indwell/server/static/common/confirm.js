import { element } from "./dom.js";
import { showModal } from "./stop.js";

/**
 * Asks before something that cannot be taken back. Cancelling has the focus, unless a word must be typed.
 * @param {{title: string, text: (Node | string)[], action: string, quote?: string, word?: string}} question
 *   `quote` is what it would happen to.
 * @returns {Promise<boolean>}
 */
export function confirmed({ title, text, action, quote, word }) {
  const field = element("input", { type: "text", autocomplete: "off", autocapitalize: "none" });
  const cancel = element("button", { type: "button", class: "quiet" }, "Cancel");
  const accept = element("button", { class: "primary danger", value: "yes" }, action);
  const form = element(
    "form",
    { method: "dialog" },
    element("h2", { id: "question" }, title),
    quote ? element("blockquote", {}, quote) : "",
    element("p", { id: "consequence" }, ...text),
    word ? element("label", {}, `Type “${word}” to confirm`, field) : "",
    element("div", { class: "row" }, cancel, accept),
  );
  const dialog = element("dialog", { "aria-labelledby": "question", "aria-describedby": "consequence" }, form);
  accept.disabled = Boolean(word);
  field.addEventListener("input", () => (accept.disabled = field.value.trim().toLowerCase() !== word));
  cancel.addEventListener("click", () => dialog.close());
  document.body.append(dialog);
  showModal(dialog);
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === accept.value);
    });
  });
}
