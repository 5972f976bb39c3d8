// The microphone button, its meter, and the choice of open microphone or push-to-talk.

import { explainFailure, isAlreadyAllowed, openMicrophone } from "../audio/microphone.js";
import { FRAME_MS, encodePcm, levelOf } from "../audio/pcm.js";
import { dismissAlert, showAlert } from "../common/alerts.js";
import { requestJson } from "../common/api.js";
import { byId, setText } from "../common/dom.js";

const MODE_KEY = "indwell.microphone-mode";
const PRE_ROLL_FRAMES = 200 / FRAME_MS;
const FRAMES_PER_METER_UPDATE = 3;
// Radio buttons are left out: choosing push-to-talk leaves the focus on one, and Space must work next.
const CONTROLS = "a, button, input:not([type=radio]), textarea, select, summary";
const INSECURE =
  "Browsers allow voice only on a secure page. Open Indwell at localhost or over HTTPS. You can still type.";

const LABELS = {
  off: "Start talking",
  opening: "Opening…",
  open: "Mute",
  armed: "Hold to talk",
  held: "Release to send",
};

// Storage throws where the browser blocks it; the choice then lasts until the page is left.
function savedMode() {
  try {
    return localStorage.getItem(MODE_KEY) === "push" ? "push" : "open";
  } catch {
    return "open";
  }
}

function saveMode(mode) {
  try {
    localStorage.setItem(MODE_KEY, mode);
  } catch (error) {
    console.warn(error);
  }
}

/** Decides which of the microphone's frames reach the server. */
export class VoiceInput {
  #context;
  #connection;
  #turns;
  #button = byId("talk");
  #mode = savedMode();
  /** One of the keys of LABELS. */
  #phase = "off";
  #closeMicrophone = null;
  #pressed = false;
  #preRoll = [];
  #level = 0;
  #frameCount = 0;
  /** Null until the server speaks of a wake word. */
  #awake = null;
  #wakePhrase = "";

  /**
   * @param {AudioContext} context
   * @param {import("./connection.js").Connection} connection
   * @param {import("./turns.js").Turns} turns
   */
  constructor(context, connection, turns) {
    this.#context = context;
    this.#connection = connection;
    this.#turns = turns;
    connection.addEventListener("open", () => this.#declareMode());
    connection.addEventListener("close", () => this.#attend(null));
    connection.addEventListener("message", ({ data: event }) => {
      if (event.type === "indwell.attention") this.#attend(event.awake);
      // The character's name may be the wake word.
      if (event.type === "indwell.character") this.#attend(this.#awake);
    });
    for (const choice of byId("mode").elements) {
      choice.checked = choice.value === this.#mode;
      choice.addEventListener("change", () => this.changeMode(choice.value));
    }
    byId("microphone-off").addEventListener("click", () => {
      this.#close();
      this.#button.focus();
    });
    this.#bindButton();
    this.#bindKeys();
    this.#enter("off");
    if (!isSecureContext) showAlert(INSECURE, { urgent: true });
  }

  /** Opens the microphone unasked, if that needs no prompt and replies could be heard. */
  async startIfAllowed() {
    if (!(await isAlreadyAllowed())) return;
    // A context that needs a gesture stays suspended, and its promise stays pending.
    await Promise.race([this.#context.resume(), new Promise((done) => setTimeout(done, 300))]);
    if (this.#context.state === "running") await this.open();
  }

  #bindButton() {
    const button = this.#button;
    button.addEventListener("click", () => (this.#phase === "open" ? this.#close() : this.open()));
    button.addEventListener("pointerdown", (event) => {
      if (event.button !== 0 || this.#mode !== "push") return;
      button.setPointerCapture(event.pointerId);
      this.press();
    });
    button.addEventListener("lostpointercapture", () => this.release());
    // On a touch screen a long press would open a menu.
    button.addEventListener("contextmenu", (event) => this.#pressed && event.preventDefault());
  }

  #bindKeys() {
    addEventListener("keydown", (event) => {
      const onButton = event.target === this.#button;
      const isTalkKey = event.key === " " || (onButton && event.key === "Enter");
      if (this.#mode !== "push" || !isTalkKey) return;
      if (!onButton && event.target.closest(CONTROLS)) return;
      event.preventDefault();
      if (!event.repeat) this.press();
    });
    addEventListener("keyup", ({ key }) => [" ", "Enter"].includes(key) && this.release());
    // The key's release would go to another window.
    addEventListener("blur", () => this.release());
  }

  async press() {
    this.#pressed = true;
    await this.open();
    if (!this.#pressed || this.#phase !== "armed") return;
    this.#turns.press();
    for (const frame of this.#preRoll.splice(0)) this.#transmit(frame);
    this.#enter("held");
  }

  release() {
    this.#pressed = false;
    if (this.#phase !== "held") return;
    this.#turns.release();
    this.#enter("armed");
  }

  async open() {
    if (this.#phase !== "off") return;
    if (!isSecureContext) {
      showAlert(INSECURE, { urgent: true });
      return;
    }
    this.#enter("opening");
    this.#context.resume();
    try {
      this.#closeMicrophone = await openMicrophone(this.#context, {
        onFrame: (frame) => this.#hear(frame),
        onLost: () => {
          this.#close();
          showAlert("The microphone was disconnected. Reconnect it and start again.", { urgent: true });
        },
      });
      dismissAlert();
      this.#enter(this.#mode === "push" ? "armed" : "open");
    } catch (error) {
      this.#enter("off");
      showAlert(explainFailure(error), { urgent: true });
    }
  }

  #close() {
    this.#closeMicrophone?.();
    this.#closeMicrophone = null;
    if (this.#isTransmitting()) this.#turns.discardSpeech();
    this.#preRoll = [];
    this.#level = 0;
    this.#showLevel();
    this.#enter("off");
  }

  changeMode(mode) {
    if (this.#isTransmitting()) this.#turns.discardSpeech();
    this.#mode = mode;
    this.#preRoll = [];
    saveMode(mode);
    this.#declareMode();
    const whenOn = mode === "push" ? "armed" : "open";
    this.#enter(this.#closeMicrophone ? whenOn : this.#phase);
  }

  #declareMode() {
    const detection = this.#mode === "push" ? null : { type: "semantic_vad" };
    const session = { type: "realtime", audio: { input: { turn_detection: detection } } };
    this.#connection.send("session.update", { session });
  }

  #isTransmitting() {
    return this.#phase === "open" || this.#phase === "held";
  }

  #hear(frame) {
    if (this.#isTransmitting()) this.#transmit(frame);
    else this.#preRoll = [...this.#preRoll, frame].slice(-PRE_ROLL_FRAMES);
    this.#level = Math.max(levelOf(frame), this.#level - 0.04);
    if (++this.#frameCount % FRAMES_PER_METER_UPDATE === 0) this.#showLevel();
  }

  #transmit(frame) {
    this.#connection.send("input_audio_buffer.append", { audio: encodePcm(frame) });
  }

  #showLevel() {
    const meter = byId("meter");
    const percent = String(Math.round(100 * this.#level));
    if (meter.getAttribute("aria-valuenow") === percent) return;
    meter.setAttribute("aria-valuenow", percent);
    meter.firstElementChild.style.transform = `scaleX(${percent}%)`;
  }

  #enter(phase) {
    this.#phase = phase;
    this.#button.dataset.phase = phase;
    setText(byId("talk-label"), LABELS[phase]);
    byId("microphone-off").hidden = phase !== "armed" && phase !== "held";
    this.#showHint();
  }

  async #attend(awake) {
    this.#awake = awake;
    // Asked each time, since the wake word can be changed while the page is open.
    if (awake === false) this.#wakePhrase = (await requestJson("/api/wake").catch(() => null))?.phrase ?? "";
    this.#showHint();
  }

  #showHint() {
    const asleep = this.#phase === "open" && this.#awake === false;
    const whenAsleep = this.#wakePhrase ? `Say "${this.#wakePhrase}"` : "Waiting for the wake word.";
    const whenAwake = this.#awake ? "Listening. Interrupt any time." : "Just speak. Interrupt any time.";
    const whenOn = this.#mode === "push" ? "Hold the button or Space." : asleep ? whenAsleep : whenAwake;
    byId("hint").dataset.asleep = asleep;
    setText(byId("hint"), this.#closeMicrophone ? whenOn : "The microphone is off.");
  }
}
