import { SAMPLE_RATE } from "../audio/pcm.js";
import { byId } from "../common/dom.js";

const LINGERS_MS = 2500;
// Base64 has four characters to three bytes, and a sample is two bytes.
const MS_PER_CHARACTER = (1000 * 3) / 4 / 2 / SAMPLE_RATE;

/** Shows each word of a reply as it is said. Words arrive with their audio, which can be far ahead. */
export class Captions {
  #box = byId("captions");
  #player;
  #enabled = false;
  /** Words not yet said, each with its reply and the time in it at which the word begins. */
  #waiting = [];
  #arriving = { id: null };
  #shownId = null;
  #activeAtMs = 0;

  /** @param {import("../audio/player.js").Player} player */
  constructor(player) {
    this.#player = player;
  }

  set enabled(enabled) {
    this.#enabled = enabled;
    document.body.classList.toggle("captioned", enabled);
  }

  /** Takes every server event. */
  handle({ type, item_id: id, delta }) {
    if (type === "response.output_audio.delta") {
      if (this.#arriving.id !== id) this.#arriving = { id, lengthMs: 0, wordsEndMs: 0 };
      this.#arriving.lengthMs += delta.length * MS_PER_CHARACTER;
    } else if (type === "response.output_audio_transcript.delta" && this.#arriving.id === id) {
      // A word is sent just after the last of its audio.
      this.#waiting.push({ id, text: delta, atMs: this.#arriving.wordsEndMs });
      this.#arriving.wordsEndMs = this.#arriving.lengthMs;
    }
  }

  /** Call on every frame. */
  update(nowMs) {
    const line = this.#box.firstElementChild;
    while (this.#waiting.length) {
      const [word] = this.#waiting;
      const { atMs, finished } = this.#player.heard(word.id);
      if (!finished && atMs <= word.atMs) break;
      this.#waiting.shift();
      // The player has forgotten a reply that was cut short, and the rest of it is never said.
      if (!atMs) continue;
      if (word.id !== this.#shownId) line.replaceChildren();
      this.#shownId = word.id;
      this.#activeAtMs = nowMs;
      line.append(word.text);
    }
    const hidden = !this.#enabled || !this.#shownId || nowMs - this.#activeAtMs > LINGERS_MS;
    if (this.#box.hidden !== hidden) this.#box.hidden = hidden;
  }
}
