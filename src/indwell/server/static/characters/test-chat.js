// A conversation with the character as it is saved, of which nothing is remembered.

import { bindAction } from "../common/actions.js";
import { Latest } from "../common/api.js";
import { element, withCode } from "../common/dom.js";
import { renderMarkdown } from "../common/markdown.js";
import { speaker, speechOf } from "./speaker.js";
import { tryPack } from "./store.js";

const MAX_SENT_MESSAGES = 60;

export class TestChat {
  #parts;
  #draft;
  #preview;
  #latest = new Latest();
  #messages = [];

  /** @param {import("./preview.js").Preview} preview */
  constructor(parts, draft, preview) {
    this.#parts = parts;
    this.#draft = draft;
    this.#preview = preview;
    bindAction(parts.restart, "click", () => this.#ask([]));
    bindAction(parts.composer, "submit", () => this.#send());
    parts.aloud.addEventListener("change", () => speaker.stop());
    if (draft.pack.valid) this.#ask([]);
  }

  close() {
    this.#latest.begin();
  }

  async #send() {
    const { message } = this.#parts;
    const text = message.value.trim();
    if (!text) return;
    message.value = "";
    if (!(await this.#ask([...this.#messages, { role: "user", text }]))) message.value ||= text;
  }

  /** Resolves to false if it failed, which leaves the conversation as it was. */
  async #ask(messages) {
    const { aloud, failure } = this.#parts;
    const isLatest = this.#latest.begin();
    const obtain = async () => {
      await this.#draft.save();
      const reply = await tryPack(this.#draft.address, { messages: messages.slice(-MAX_SENT_MESSAGES), speak: aloud.checked });
      if (isLatest()) {
        this.#messages = reply.shown.trim() ? [...messages, { role: "assistant", text: reply.shown }] : messages;
        this.#preview.feel(reply.emotion);
      }
      return speechOf(reply);
    };
    failure.replaceChildren();
    this.#show([...messages, { role: "assistant", text: "" }], true);
    const error = await (aloud.checked ? speaker.play(obtain) : obtain()).then(() => null, (reason) => reason);
    if (!isLatest()) return true;
    if (error) failure.append(...withCode(error.message));
    this.#show(this.#messages, false);
    return !error;
  }

  #show(messages, waiting) {
    const { log } = this.#parts;
    const bubble = ({ role, text }) =>
      element("div", { class: `message ${role}` }, element("div", { class: "text" }, ...renderMarkdown(text)));
    // Those that stay are left alone, or a screen reader would read them all again.
    const bubbles = messages.map(bubble);
    const kept = bubbles.findIndex((node, at) => !node.isEqualNode(log.children[at]));
    while (log.children.length > (kept < 0 ? bubbles.length : kept)) log.lastElementChild.remove();
    log.append(...bubbles.slice(log.children.length));
    log.scrollTop = log.scrollHeight;
    this.#preview.thinking = waiting;
  }
}
