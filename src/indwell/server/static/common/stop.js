// The button that stops every body and all speech.

import { requestJson } from "./api.js";
import { byId, element } from "./dom.js";

const PASSING_MS = 6000;

const button = element("button", { type: "button", title: "Stop every body and all speech" }, "Stop");
const result = element("p", { role: "alert" });
const control = element("div", { id: "stop-all" }, button, result);
const listeners = [];
let timer = 0;
let pressed = false;

/** For what this page can stop by itself, even if the server does not answer. */
export const onStop = (listener) => listeners.push(listener);

/** A modal dialog makes the rest of the page inert, so the button moves into it. */
export function placeStop() {
  const dialog = [...document.querySelectorAll("dialog:modal")].at(-1);
  if (dialog) dialog.append(control);
  else byId("pages").after(control);
}

/** Use this in place of the dialog's own method, which would put Stop out of reach. */
export function showModal(dialog) {
  dialog.showModal();
  placeStop();
  dialog.addEventListener("close", placeStop, { once: true });
}

function report(text, { failed = false } = {}) {
  clearTimeout(timer);
  result.textContent = text;
  result.classList.toggle("failed", failed);
  if (!failed) timer = setTimeout(() => result.replaceChildren(), PASSING_MS);
}

function reached(ids) {
  if (!ids.length) return "Speech is stopped. No body was connected.";
  return `Stop was sent to ${ids.length > 3 ? `${ids.length} bodies` : ids.join(", ")}. Speech is stopped.`;
}

function stop() {
  requestJson("/api/stop", { method: "POST" }).then(
    ({ stopped }) => report(reached(stopped)),
    (error) => report(`The stop failed. ${error.message} If a robot is moving, switch it off.`, { failed: true }),
  );
  report("Stopping…");
  for (const listener of listeners) listener();
}

button.addEventListener("pointerdown", () => {
  pressed = true;
  stop();
});
// Keyboards and screen readers click without pressing.
button.addEventListener("click", (event) => {
  if (!pressed || !event.detail) stop();
  pressed = false;
});
result.addEventListener("click", () => result.replaceChildren());
