// The written conversation.

import { byId, element } from "./dom.js";
import { latencyBreakdown } from "./latency.js";
import { renderMarkdown } from "./markdown.js";

const NEAR_END_PX = 60;

/** Keeps #chat in step with the server's events. */
export class Chat {
  /** The character's name, for screen readers. */
  name = "Companion";
  #log = byId("chat");
  #messages = new Map();
  #following = true;
  #scrollPending = false;

  constructor() {
    const log = this.#log;
    let lastTop = 0;
    // Only scrolling up lets go of the end; a growing reply does not.
    log.addEventListener("scroll", () => {
      if (log.scrollHeight - log.scrollTop - log.clientHeight < NEAR_END_PX) this.#following = true;
      else if (log.scrollTop < lastTop) this.#following = false;
      lastTop = log.scrollTop;
    });
    new ResizeObserver(() => this.#follow()).observe(log);
  }

  /** Replaces everything with the server's history. */
  load(history) {
    this.#messages.clear();
    this.#log.replaceChildren();
    this.#following = true;
    for (const { id, role, text, interrupted } of history) {
      this.#settle(id, role, text);
      if (interrupted) this.#markInterrupted(id);
    }
  }

  /** Takes every server event. */
  handle(event) {
    const id = event.item_id;
    switch (event.type) {
      case "indwell.transcript.partial":
        this.#write(this.#message(id, "user"), event.text);
        break;
      case "input_audio_buffer.committed":
        // Holds the turn's place, in case the reply starts before the transcript arrives.
        this.#message(id, "user").committed = true;
        break;
      case "conversation.item.input_audio_transcription.completed":
        this.#settle(id, "user", event.transcript);
        break;
      case "input_audio_buffer.cleared":
        this.#dropPartials();
        break;
      case "conversation.item.added":
        this.#showTyped(event.item);
        break;
      case "conversation.item.deleted":
        this.#remove(id);
        break;
      case "indwell.text.delta":
        this.#extend(event);
        break;
      case "indwell.text.kept":
        // Starting a new conversation cuts a reply short, and this must not bring it back.
        if (!this.#messages.has(id)) break;
        this.#settle(id, "assistant", event.text);
        this.#markInterrupted(id);
        break;
      case "indwell.latency":
        this.#showLatency(event);
        break;
      case "response.done":
        this.#finish(event.response);
        break;
    }
  }

  #message(id, role) {
    if (!this.#messages.has(id)) {
      const speaker = role === "user" ? "You" : this.name;
      const body = element("div", { class: "text" });
      const node = element("article", { class: `message ${role} pending`, "aria-label": speaker }, body);
      this.#messages.set(id, { id, role, node, body, text: "", committed: false, responseId: null });
      this.#log.append(node);
      this.#follow();
    }
    return this.#messages.get(id);
  }

  #write(message, text) {
    message.text = text;
    message.body.replaceChildren(...(message.role === "user" ? [text] : renderMarkdown(text)));
    this.#follow();
  }

  #settle(id, role, text) {
    if (!text.trim()) {
      this.#remove(id);
      return;
    }
    const message = this.#message(id, role);
    message.committed = true;
    message.node.classList.remove("pending");
    this.#write(message, text);
  }

  #extend({ item_id: id, response_id: responseId, delta }) {
    const message = this.#message(id, "assistant");
    message.responseId = responseId;
    this.#write(message, message.text + delta);
  }

  /** A screen reader hears each reply once, whole, instead of word by word. */
  #finish({ id, status }) {
    for (const message of this.#messages.values()) {
      if (message.responseId !== id) continue;
      this.#settle(message.id, "assistant", message.text);
      if (status === "cancelled" || !message.text.trim()) continue;
      byId("announcer").textContent = `${this.name}: ${message.body.innerText}`;
    }
  }

  #showTyped({ id, role, content }) {
    const typed = content?.find((part) => part.type === "input_text");
    if (role !== "user" || !typed) return;
    this.#following = true;
    this.#settle(id, role, typed.text);
  }

  #showLatency(event) {
    const message = this.#message(event.item_id, "assistant");
    message.responseId = event.response_id;
    message.node.querySelector(".latency")?.remove();
    message.node.append(latencyBreakdown(event));
    this.#follow();
  }

  #markInterrupted(id) {
    const message = this.#messages.get(id);
    if (!message || message.node.classList.contains("interrupted")) return;
    message.node.classList.add("interrupted");
    message.body.after(element("small", {}, "Interrupted"));
  }

  #dropPartials() {
    for (const { id, role, committed } of this.#messages.values()) {
      if (role === "user" && !committed) this.#remove(id);
    }
  }

  #remove(id) {
    this.#messages.get(id)?.node.remove();
    this.#messages.delete(id);
  }

  /** Scrolls at most once a frame, because measuring after every word forces a layout. */
  #follow() {
    if (this.#scrollPending) return;
    this.#scrollPending = true;
    requestAnimationFrame(() => {
      this.#scrollPending = false;
      if (this.#following) this.#log.scrollTop = this.#log.scrollHeight;
    });
  }
}
