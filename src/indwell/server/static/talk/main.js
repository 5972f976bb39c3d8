// Assembles the talk page.

import { SAMPLE_RATE } from "../audio/pcm.js";
import { Player, SilentPlayer } from "../audio/player.js";
import { dismissAlert, showAlert } from "../common/alerts.js";
import { byId } from "../common/dom.js";
import { showNavigation } from "../common/navigation.js";
import { onStop } from "../common/stop.js";
import { Face } from "../face/face.js";
import { bindCameras } from "./cameras.js";
import { Character } from "./character.js";
import { Chat } from "./chat.js";
import { bindComposer } from "./composer.js";
import { Connection, isWorthShowing } from "./connection.js";
import { History } from "./history.js";
import { StatusStrip } from "./status.js";
import { Turns } from "./turns.js";
import { VoiceInput } from "./voice-input.js";

showNavigation();

const context = new AudioContext({ sampleRate: SAMPLE_RATE, latencyHint: "interactive" });
const player = await Player.create(context).catch((error) => {
  showAlert(`This browser cannot play replies, so they will only be written: ${error.message}`);
  return new SilentPlayer();
});
const connection = new Connection(loadFromServer);
const turns = new Turns((type, fields) => connection.send(type, fields), player);
const voiceInput = new VoiceInput(context, connection, turns);
const chat = new Chat();
const history = new History(chat);
const status = new StatusStrip();
const face = new Face(byId("face"), () => {
  const cue = turns.observe(performance.now());
  status.showState(cue.state);
  return cue;
});
const character = new Character(face, chat);

/** The name comes first, since the history's messages carry it. */
function loadFromServer() {
  return history.load(character.load());
}

function startAfresh(kind) {
  turns.interrupt();
  history.startAfresh(kind);
}

connection.addEventListener("open", () => status.showConnection(true));
connection.addEventListener("open", () => voiceInput.startIfAllowed(), { once: true });
connection.addEventListener("close", () => {
  turns.reset();
  status.showConnection(false);
});
connection.addEventListener("message", ({ data: event }) => {
  turns.handle(event);
  history.handle(event);
  if (event.type === "indwell.character") loadFromServer().catch((error) => showAlert(error.message));
  // Speech disproves a warning about the microphone.
  if (event.type === "indwell.transcript.partial") dismissAlert();
  if (isWorthShowing(event)) {
    showAlert(event.error.message, { urgent: event.error.code === "microphone_silent" });
  }
});

bindComposer(connection, (text) => {
  // Browsers let sound start only from a gesture such as this one.
  context.resume();
  return turns.say(text);
});
bindCameras();
byId("stop").addEventListener("click", () => turns.interrupt());
onStop(() => turns.interrupt());
byId("new-conversation").addEventListener("click", () => startAfresh({ story: false }));
byId("new-story").addEventListener("click", () => startAfresh({ story: true }));
// The memory page may have been used in another tab meanwhile.
document.addEventListener("visibilitychange", () => document.hidden || history.reconcile());
addEventListener("keydown", (event) => {
  if (event.key === "Escape" && !event.isComposing) turns.interrupt();
});

connection.open();
