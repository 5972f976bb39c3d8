// A continuous action, which lasts only while its button is held.

import { attempt } from "../common/actions.js";
import { onStop } from "../common/stop.js";
import { releaseAction, renewAction } from "./store.js";

const RENEW_MS = 1000;
const KEYS = [" ", "Enter"];

/** Ends the hold, if there is one. */
let letGo = () => {};

async function hold(button, start) {
  letGo();
  const { promise: released, resolve } = Promise.withResolvers();
  letGo = resolve;
  button.classList.add("held");
  released.then(() => button.classList.remove("held"));
  try {
    const { id } = await start();
    // A refused renewal means that the action is over, and its record says why.
    const renew = () => (button.isConnected && !button.matches(":disabled") ? renewAction(id).catch(resolve) : resolve());
    const timer = setInterval(renew, RENEW_MS);
    await released;
    clearInterval(timer);
    await releaseAction(id);
  } finally {
    resolve();
  }
}

/**
 * @param {HTMLButtonElement} button
 * @param {() => Promise<{id: string}>} start
 */
export function bindHold(button, start) {
  const begin = () => button.form.reportValidity() && attempt(() => hold(button, start));
  button.addEventListener("pointerdown", (event) => {
    if (event.button || button.matches(":disabled")) return;
    // Now, or the blur of another such button would end this hold.
    button.focus();
    begin();
  });
  button.addEventListener("keydown", (event) => KEYS.includes(event.key) && !event.repeat && begin());
  button.addEventListener("blur", () => letGo());
  // A long touch would open a menu.
  button.addEventListener("contextmenu", (event) => event.preventDefault());
  button.form.addEventListener("submit", (event) => event.preventDefault());
}

// On the window, so that a release counts wherever it happens.
for (const type of ["pointerup", "pointercancel", "keyup", "blur", "pagehide"]) addEventListener(type, () => letGo());
document.addEventListener("visibilitychange", () => letGo());
onStop(() => letGo());
