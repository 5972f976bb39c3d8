// The conversation as the server holds it: its messages, and whether it is a story or a guest's.

import { showAlert } from "../common/alerts.js";
import { Latest, request, requestJson } from "../common/api.js";
import { byId, element } from "../common/dom.js";

const PATH = "/api/conversation";
const BADGES = {
  story: { label: "Story", title: "Nothing said in a story becomes a fact." },
  guest: { label: "Guest mode", title: "Memory is closed, and nothing said now is kept." },
  assistant: { label: "Assistant mode", title: "Direct answers, with memories only when you ask." },
};

function showBadges({ story, mode }) {
  const badges = [story && BADGES.story, BADGES[mode]].filter(Boolean);
  byId("badges").replaceChildren(...badges.map(({ label, title }) => element("li", { class: "badge", title }, label)));
  // A guest's conversation is not kept, so a story would be no different.
  byId("new-story").hidden = mode === "guest";
}

/** Keeps the chat and the badges true to the server. */
export class History {
  #chat;
  #latest = new Latest();
  /** The events that have come since the latest load began, or null when none is under way. */
  #held = null;

  /** @param {import("./chat.js").Chat} chat */
  constructor(chat) {
    this.#chat = chat;
  }

  /**
   * Shows the conversation from its start. What is said meanwhile, such as a greeting, follows it.
   * @param {Promise<void>} [ready] Nothing is shown before this.
   */
  async load(ready) {
    const held = (this.#held = []);
    // An answer still on its way may be about another character's conversation.
    this.#latest.begin();
    try {
      const [conversation] = await Promise.all([requestJson(PATH), ready]);
      if (this.#held !== held) return;
      this.#chat.load(conversation.messages);
      showBadges(conversation);
    } finally {
      if (this.#held === held) {
        this.#held = null;
        for (const event of held) this.handle(event);
      }
    }
  }

  /** Takes every server event. */
  handle(event) {
    if (this.#held) {
      this.#held.push(event);
      return;
    }
    this.#chat.handle(event);
    if (event.type === "response.done") this.reconcile();
  }

  /** Takes up what has been forgotten or edited, of which no event tells. */
  async reconcile() {
    const isLatest = this.#latest.begin();
    const revise = this.#chat.beginRevision();
    // A server that has gone away is reported by the socket.
    const conversation = await requestJson(PATH).catch(() => null);
    if (!conversation || !isLatest()) return;
    revise(conversation.messages);
    showBadges(conversation);
  }

  /** @param {{story: boolean}} kind */
  async startAfresh({ story }) {
    try {
      await request(PATH, { method: "POST", json: { story } });
      this.#chat.load([]);
      byId("announcer").textContent = story ? `Started a story. ${BADGES.story.title}` : "Started a new conversation.";
      await this.reconcile();
    } catch (error) {
      showAlert(error.message);
    }
  }
}
