// The character with its captions, following a connection.

import { byId } from "../common/dom.js";
import { Face } from "../face/face.js";
import { Captions } from "./captions.js";

export class Figure {
  #face;
  #fetchCharacter;
  #tell;
  /** Changes of character run one after another, so that the last one asked for is the one left showing. */
  #dressing = Promise.resolve();

  /**
   * @param {import("../talk/connection.js").Connection} connection
   * @param {import("../talk/turns.js").Turns} turns
   * @param {import("../audio/player.js").Player} player
   * @param {{fetchCharacter: () => Promise<object>, tell: (note: string) => void}} page
   */
  constructor(connection, turns, player, { fetchCharacter, tell }) {
    this.captions = new Captions(player);
    this.#fetchCharacter = fetchCharacter;
    this.#tell = tell;
    this.#face = new Face(byId("face"), () => {
      const nowMs = performance.now();
      this.captions.update(nowMs);
      return turns.observe(nowMs);
    });
    connection.addEventListener("open", () => this.#dress());
    connection.addEventListener("close", () => turns.reset());
    connection.addEventListener("message", ({ data: event }) => {
      turns.handle(event);
      this.captions.handle(event);
      if (event.type === "indwell.character") this.#dress();
    });
  }

  /** Rectangles, as [x, y, width, height]. That of the words has room for the line that they may grow by. */
  outline() {
    const { x, y, width, height } = byId("words").getBoundingClientRect();
    const lineHeight = parseFloat(getComputedStyle(byId("words")).lineHeight);
    return { character: this.#face.outline(), words: height ? [[x, y - lineHeight, width, height + lineHeight]] : [] };
  }

  #dress() {
    const wear = async () => {
      const { name, avatar } = await this.#fetchCharacter();
      const note = await this.#face.wear(avatar);
      byId("face").setAttribute("aria-label", name);
      if (note) this.#tell(note);
    };
    this.#dressing = this.#dressing.then(wear).catch((error) => this.#tell(error.message));
  }
}
