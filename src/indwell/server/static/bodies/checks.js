// How far a body's sound gets, step by step, and who was turned away at the door.

import { element, setText, withCode } from "../common/dom.js";
import { Rows } from "../common/rows.js";
import { moment } from "./words.js";

const QUIETEST_DB = -60;
const ADVICE = {
  absent: "Nothing has signed in yet. It must be on the same network, and this computer's firewall must let it in.",
  absent_here: "Nothing has signed in yet. Start it with its settings, on this computer.",
  no_audio: "It is connected but sends no audio. Check that it found its microphone, and that nothing else holds it.",
  only_zeros:
    "The microphone is muted or dead. Check its volume and its permission. On a Reachy, switch off and reseat the microphone's flat cable.",
  audio: "Say something to it.",
  understood: "",
};
const REFUSED = {
  no_token: "tried without a token. Paste the settings whole, with the token.",
  wrong_token: "tried with a wrong token. It may have an old one: issue a new token, and paste that.",
  not_for_network: "tried with a token that is for this computer only. Issue a new one for the network.",
  wrong_path: "asked for something other than a conversation. Check the address that it was given.",
};

const step = (done, doneText, waitingText) => (done ? { text: doneText, health: "ready" } : { text: waitingText, health: "starting" });

function stepsOf({ presence }) {
  const stage = presence?.stage;
  const sounds = stage === "audio" || stage === "understood";
  return [
    step(presence, `Connected from ${presence?.address}`, "Waiting for it to connect"),
    stage === "only_zeros"
      ? { text: "Audio arrives, but it is only zeros", health: "unreachable" }
      : step(sounds, "Audio arrives", "No audio yet"),
    step(presence?.heard_at, "Words understood", "No words understood yet"),
  ];
}

/** From 0 to 1 in decibels, since speech would hardly move a linear meter. */
const loudness = ({ stage, level }) => (stage === "no_audio" ? 0 : Math.max(0, 1 - (20 * Math.log10(level)) / QUIETEST_DB));

/** Returns the function that shows a body's checks in `container`. */
export function bindChecks(container) {
  const lamps = stepsOf({}).map(() => element("p", { class: "lamp", role: "status" }));
  const meter = element("meter", { "aria-label": "Microphone level" });
  const advice = element("p", { class: "hint" });
  container.append(...lamps.slice(0, 2), meter, lamps[2], advice);
  return (body) => {
    stepsOf(body).forEach(({ text, health }, index) => {
      setText(lamps[index], text);
      lamps[index].dataset.health = health;
    });
    meter.value = body.presence ? loudness(body.presence) : 0;
    setText(advice, ADVICE[body.presence?.stage ?? (body.lan ? "absent" : "absent_here")]);
  };
}

function refusalRow({ address, reason }) {
  const when = element("time");
  return {
    root: element("li", {}, ...withCode(`Something at \`${address}\` ${REFUSED[reason]} `), when),
    update: ({ count, time }) => setText(when, count > 1 ? `${count} times, last at ${moment(time)}` : moment(time)),
  };
}

/** Returns the function that shows what `readPairing` found wrong, in `list`. */
export function bindTroubles(list) {
  const make = (trouble) => (trouble.fault ? { root: element("li", {}, trouble.fault) } : refusalRow(trouble));
  const rows = new Rows(list, make, ({ fault, address, reason }) => fault ?? `${address} ${reason}`);
  return ({ fault, refused }) => {
    rows.show([...(fault ? [{ fault }] : []), ...refused]);
    list.hidden = !list.children.length;
  };
}
