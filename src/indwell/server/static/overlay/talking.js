// A full client with no controls of its own: the desktop overlay drives it through `window.overlay`.

import { SAMPLE_RATE } from "../audio/pcm.js";
import { Player } from "../audio/player.js";
import { dismissAlert, showAlert } from "../common/alerts.js";
import { NOT_ANSWERING, requestJson } from "../common/api.js";
import { byId } from "../common/dom.js";
import { Connection, isWorthShowing } from "../talk/connection.js";
import { Turns } from "../talk/turns.js";
import { VoiceInput } from "../talk/voice-input.js";
import { Figure } from "./figure.js";

const fetchCharacter = () => requestJson("/api/character");

export async function start() {
  const context = new AudioContext({ sampleRate: SAMPLE_RATE, latencyHint: "interactive" });
  const player = await Player.create(context);
  const connection = new Connection(fetchCharacter);
  const turns = new Turns((type, fields) => connection.send(type, fields), player);
  const voiceInput = new VoiceInput(context, connection, turns);
  const figure = new Figure(connection, turns, player, { fetchCharacter, tell: showAlert });
  let mode = null;

  connection.addEventListener("close", () => showAlert(NOT_ANSWERING, { urgent: true }));
  connection.addEventListener("open", () => {
    if (byId("alert-text").textContent === NOT_ANSWERING) dismissAlert();
  });
  connection.addEventListener("message", ({ data: event }) => isWorthShowing(event) && showAlert(event.error.message));

  window.overlay = {
    /** The first call connects and opens the microphone, so that nothing is sent before the mode is known. */
    configure({ captions, hands_free: handsFree }) {
      const [before, wanted] = [mode, handsFree ? "open" : "push"];
      figure.captions.enabled = captions;
      if (wanted === before) return;
      voiceInput.changeMode((mode = wanted));
      voiceInput.open();
      if (!before) connection.open();
    },
    hold: (held) => (held ? voiceInput.press() : voiceInput.release()),
    interrupt: () => turns.interrupt(),
    tell: showAlert,
    dismiss: dismissAlert,
    outline: () => figure.outline(),
  };
}
