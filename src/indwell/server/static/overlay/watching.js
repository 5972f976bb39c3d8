// Shows whatever is said through any door. An audience sees this, so faults go to the console alone.

import { SAMPLE_RATE } from "../audio/pcm.js";
import { Player } from "../audio/player.js";
import { byId } from "../common/dom.js";
import { Connection } from "../talk/connection.js";
import { Turns } from "../talk/turns.js";
import { ClockPlayer } from "./clock-player.js";
import { Figure } from "./figure.js";

const AUTOPLAY_WAIT_MS = 2000;

async function audiblePlayer() {
  const context = new AudioContext({ sampleRate: SAMPLE_RATE });
  // A context that needs a gesture stays suspended, and its promise stays pending.
  await Promise.race([context.resume(), new Promise((done) => setTimeout(done, AUTOPLAY_WAIT_MS))]);
  if (context.state !== "running") throw new Error("This browser plays no sound unasked, so the face is silent.");
  return Player.create(context);
}

/** @param {URLSearchParams} options */
export async function start(options) {
  const key = options.has("key") ? `?${new URLSearchParams({ key: options.get("key") })}` : "";

  // The common request would leave for the sign-in page, in full view of the stream.
  async function fetchCharacter() {
    const response = await fetch(`/api/character${key}`);
    byId("face").hidden = response.status === 401;
    if (!response.ok) throw new Error(`The character was refused with status ${response.status}.`);
    return response.json();
  }

  const player = (options.has("sound") && (await audiblePlayer().catch(console.warn))) || new ClockPlayer();
  const connection = new Connection(fetchCharacter, `/api/face${key}`);
  const figure = new Figure(connection, new Turns(() => {}, player), player, { fetchCharacter, tell: console.warn });
  figure.captions.enabled = options.has("captions");
  connection.open();
}
