// Shows who is being talked to: the name, the face and any note about it.

import { Latest, requestJson } from "../common/api.js";
import { byId, element, withCode } from "../common/dom.js";

export class Character {
  #face;
  #chat;
  #latest = new Latest();
  #note = element("p", { id: "face-note", role: "status" });

  /**
   * @param {import("../face/face.js").Face} face
   * @param {import("./chat.js").Chat} chat
   */
  constructor(face, chat) {
    this.#face = face;
    this.#chat = chat;
    byId("face").after(this.#note);
  }

  /** Does not wait for the face, since a large model must not hold up the conversation. */
  async load() {
    const isLatest = this.#latest.begin();
    const { name, avatar } = await requestJson("/api/character");
    if (!isLatest()) return;
    document.title = `${name} · Indwell`;
    byId("name").textContent = name;
    byId("message").placeholder = `Write to ${name}`;
    byId("face").setAttribute("aria-label", name);
    byId("face").dataset.initial = [...name][0] ?? "";
    this.#chat.name = name;
    this.#face.wear(avatar).then((note) => isLatest() && this.#note.replaceChildren(...(note ? withCode(note) : [])));
  }
}
