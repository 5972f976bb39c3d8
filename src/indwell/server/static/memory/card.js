import { bindAction } from "../common/actions.js";
import { showAlert } from "../common/alerts.js";
import { confirmed } from "../common/confirm.js";
import { element } from "../common/dom.js";
import { byline, sourcesDisclosure } from "./details.js";
import * as store from "./store.js";

const FORGETTING = "This also removes whatever repeats it, in facts, conversations and summaries. It cannot be undone.";

/** One memory in the list, with what can be done to it. */
export class Card {
  node = element("li", { class: "memory" });
  #memory;
  #refresh;

  /**
   * @param {import("./store.js").Memory} memory
   * @param {() => Promise<void>} refresh Called after a change that reaches other memories.
   */
  constructor(memory, refresh) {
    this.#refresh = refresh;
    this.#show(memory);
  }

  get isBeingEdited() {
    return Boolean(this.node.querySelector("form"));
  }

  /** Draws `memory`, and gives the focus back to the control named `focus`. */
  #show(memory, focus) {
    this.#memory = memory;
    const isTask = ["task", "done"].includes(memory.kind);
    const text = element("span", { class: "memory-text", id: `text-${memory.key}` }, memory.text);
    const actions = element(
      "div",
      { class: "actions" },
      this.#button("edit", "Edit", () => this.#edit()),
      isTask ? "" : this.#button("pin", memory.kind === "pinned" ? "Unpin" : "Pin", () => this.#pin()),
      this.#button("forget", "Forget", () => this.#forget()),
    );
    this.node.dataset.kind = memory.kind;
    this.node.replaceChildren(
      isTask ? element("label", { class: "check" }, this.#tickBox(), text) : text,
      element("footer", {}, byline(memory), actions),
      memory.sources.length ? sourcesDisclosure(memory.sources) : "",
    );
    if (focus) this.node.querySelector(`[name="${focus}"]`).focus();
  }

  #button(name, label, action) {
    const attributes = { name, class: "quiet", "aria-describedby": `text-${this.#memory.key}` };
    return bindAction(element("button", attributes, label), "click", action);
  }

  /** It changes only once the server agrees. */
  #tickBox() {
    const { key, kind } = this.#memory;
    const box = element("input", { type: "checkbox", name: "done" });
    box.checked = kind === "done";
    return bindAction(box, "click", async () => this.#show(await store.tick(key, kind !== "done"), "done"));
  }

  #edit() {
    const field = element("textarea", { "aria-label": "Text of the memory", required: "" }, this.#memory.text);
    const cancel = element("button", { type: "button", class: "quiet" }, "Cancel");
    const save = element("button", { class: "primary" }, "Save");
    const form = element("form", {}, field, element("div", { class: "row" }, save, cancel));
    bindAction(form, "submit", async () => this.#show(await store.edit(this.#memory.key, { text: field.value }), "edit"));
    cancel.addEventListener("click", () => this.#show(this.#memory, "edit"));
    field.addEventListener("keydown", (event) => {
      if (event.isComposing) return;
      if (event.key === "Escape") cancel.click();
      if (event.key !== "Enter" || event.shiftKey) return;
      event.preventDefault();
      form.requestSubmit();
    });
    this.node.replaceChildren(form);
    field.focus();
    field.setSelectionRange(field.value.length, field.value.length);
  }

  async #pin() {
    const { key, kind } = this.#memory;
    const changed = await store.edit(key, { pinned: kind !== "pinned" });
    if (changed.key === key) {
      this.#show(changed, "pin");
      return;
    }
    showAlert("Pinned a copy. It is under Pinned.");
    await this.#refresh();
  }

  async #forget() {
    const { key, text } = this.#memory;
    if (!(await confirmed({ title: "Forget this?", quote: text, text: [FORGETTING], action: "Forget" }))) return;
    await store.forget(key);
    showAlert("Forgotten.");
    await this.#refresh();
  }
}
