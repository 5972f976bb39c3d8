// The live face beside the editor, with the edits that are not saved yet.

import { Rows } from "../common/rows.js";
import { withCode } from "../common/dom.js";
import { Face } from "../face/face.js";
import { button } from "./fields.js";
import { speaker } from "./speaker.js";

const MIME = "kk eh nn oh rest ih pp aa dd ss rest ww ou th eh ff aa nn rest rest".split(" ");
const MIME_STEP_MS = 110;
// Wearing a look loads its rig again, which a slider must not cause at every step.
const SETTLE_MS = 200;

function mime() {
  const viseme = MIME[Math.floor(performance.now() / MIME_STEP_MS) % MIME.length];
  return { viseme, loudness: viseme === "rest" ? 0 : 0.6 };
}

function lookOf({ pack, values: { avatar, effects } }) {
  if (!pack.look) return null;
  const automatic = Object.entries(pack.look.emotions).filter(([emotion]) => pack.avatar.emotions[emotion] === avatar.emotions[emotion]);
  return { ...pack.look, emotions: { ...avatar.emotions, ...Object.fromEntries(automatic) }, motion: avatar.motion, effects };
}

export class Preview {
  /** Set while a reply is awaited. */
  thinking = false;
  #emotion = "neutral";
  #draft;
  #note;
  #face;
  #moods;
  #worn = "null";
  #timer = 0;

  constructor({ face, note, moods, miming }, draft) {
    this.#draft = draft;
    this.#note = note;
    this.#face = new Face(face, () => {
      const mouth = speaker.mouth() ?? (miming.checked ? mime() : null);
      const state = mouth ? "speaking" : this.thinking ? "thinking" : "idle";
      return { state, emotion: this.#emotion, viseme: "rest", loudness: 0, ...mouth };
    });
    this.#moods = new Rows(moods, (emotion) => {
      const root = button(emotion, () => this.feel(emotion), { class: "chip" });
      return { root, update: () => (root.ariaPressed = String(emotion === this.#emotion)) };
    });
    draft.watch(() => {
      this.feel(this.#emotion);
      clearTimeout(this.#timer);
      if (this.#face) this.#timer = setTimeout(() => this.#wear(), SETTLE_MS);
    });
  }

  feel(emotion) {
    const { available } = this.#draft.values.emotions;
    this.#emotion = available.includes(emotion) ? emotion : "neutral";
    this.#moods.show(available);
  }

  close() {
    clearTimeout(this.#timer);
    speaker.stop();
    this.#face.dispose();
    this.#face = null;
  }

  async #wear() {
    const look = JSON.stringify(lookOf(this.#draft));
    if (look === this.#worn || look === "null") return;
    this.#worn = look;
    const note = await this.#face.wear(JSON.parse(look));
    if (look === this.#worn) this.#note.replaceChildren(...withCode(note ?? ""));
  }
}
