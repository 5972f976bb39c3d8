// The written conversation.

import { byId, element } from "../common/dom.js";
import { Follower } from "./follower.js";
import { latencyBreakdown } from "./latency.js";
import { renderMarkdown } from "../common/markdown.js";
import { usedMemories } from "./used-memories.js";

/** Keeps #chat in step with the server's events. */
export class Chat {
  /** The character's name, for screen readers. */
  name = "Companion";
  #log = byId("chat");
  #messages = new Map();
  #follower = new Follower(this.#log);
  #heardNothing = false;

  /** Replaces everything with the server's history. */
  load(history) {
    this.#messages.clear();
    this.#heardNothing = false;
    this.#log.replaceChildren();
    this.#follower.resume();
    for (const { id, role, text, interrupted, memories } of history) {
      this.#settle(id, role, text);
      this.#showMemories(this.#messages.get(id), memories);
      if (interrupted) this.#markInterrupted(id);
    }
  }

  /**
   * Call before asking for the server's history, and pass the answer to the function returned.
   * It leaves alone whatever was unfinished or has changed since, for which the answer is too old.
   * @returns {(history: object[]) => void}
   */
  beginRevision() {
    const settled = [...this.#messages.values()].filter(({ node }) => !node.classList.contains("pending"));
    const texts = new Map(settled.map((message) => [message, message.text]));
    return (history) => {
      const entries = new Map(history.map((entry) => [entry.id, entry]));
      for (const [message, text] of texts) {
        if (this.#messages.get(message.id) === message && message.text === text) {
          this.#revise(message, entries.get(message.id));
        }
      }
    };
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
        this.#heardNothing = !event.transcript.trim();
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
      case "response.done":
        this.#finish(event.response);
        break;
      default:
        this.#handleReply(event);
    }
  }

  #handleReply(event) {
    const id = event.item_id;
    switch (event.type) {
      case "indwell.text.delta":
        this.#extend(this.#reply(event), event.delta);
        break;
      case "indwell.text.kept":
        // Starting a new conversation cuts a reply short, and this must not bring it back.
        if (!this.#messages.has(id)) break;
        this.#settle(id, "assistant", event.text);
        this.#markInterrupted(id);
        break;
      case "indwell.memories":
        this.#showMemories(this.#reply(event), event.memories);
        break;
      case "indwell.latency":
        this.#showLatency(event);
        break;
    }
  }

  #message(id, role) {
    if (!this.#messages.has(id)) {
      const speaker = role === "user" ? "You" : this.name;
      const body = element("div", { class: "text" });
      const node = element("article", { class: `message ${role} pending`, "aria-label": speaker }, body);
      // The engine's own apologies are shown, but never reach the history.
      const engineOnly = role === "assistant" && this.#heardNothing;
      const state = { text: "", memories: [], committed: false, streamed: false, responseId: null, engineOnly };
      this.#messages.set(id, { id, role, node, body, ...state });
      this.#log.append(node);
      this.#follower.follow();
    }
    return this.#messages.get(id);
  }

  #reply({ item_id: id, response_id: responseId }) {
    return Object.assign(this.#message(id, "assistant"), { responseId });
  }

  #write(message, text) {
    message.text = text;
    message.body.replaceChildren(...(message.role === "user" ? [text] : renderMarkdown(text)));
    this.#follower.follow();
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

  #revise(message, entry) {
    if (entry) {
      message.engineOnly = false;
      if (entry.text !== message.text) this.#write(message, entry.text);
      this.#showMemories(message, entry.memories);
    } else if (!message.engineOnly) {
      this.#remove(message.id);
    }
  }

  #extend(message, delta) {
    // A reply may have come with the history already, before its first delta.
    this.#write(message, (message.streamed ? message.text : "") + delta);
    message.streamed = true;
  }

  /** A screen reader hears each reply once, whole, instead of word by word. */
  #finish({ id, status }) {
    for (const message of this.#messages.values()) {
      if (message.responseId !== id) continue;
      message.engineOnly ||= status === "failed";
      this.#settle(message.id, "assistant", message.text);
      if (status === "cancelled" || !message.text.trim()) continue;
      byId("announcer").textContent = `${this.name}: ${message.body.innerText}`;
    }
  }

  #showTyped({ id, role, content }) {
    const typed = content?.find((part) => part.type === "input_text");
    if (role !== "user" || !typed) return;
    this.#follower.resume();
    this.#heardNothing = false;
    this.#settle(id, role, typed.text);
  }

  #showMemories(message, memories) {
    // An unchanged list stays as it is: it may be open, or hold the focus.
    if (!message || JSON.stringify(memories) === JSON.stringify(message.memories)) return;
    message.memories = memories;
    message.node.querySelector(".used")?.remove();
    if (memories.length) message.node.insertBefore(usedMemories(memories), message.node.querySelector(".latency"));
    this.#follower.follow();
  }

  #showLatency(event) {
    const message = this.#reply(event);
    message.node.querySelector(".latency")?.remove();
    message.node.append(latencyBreakdown(event));
    this.#follower.follow();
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
}
