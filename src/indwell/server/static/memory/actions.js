// Runs what the person asks for, and reports how it failed.

import { dismissAlert, showAlert } from "../common/alerts.js";
import { byId, withCode } from "../common/dom.js";

/** Guest mode is no fault, and it may begin while the page is open. */
function showClosed(message) {
  dismissAlert();
  byId("workspace").hidden = true;
  byId("list").replaceChildren();
  byId("profile").reset();
  byId("closed-text").replaceChildren(...withCode(message));
  byId("closed").hidden = false;
}

/** @param {() => Promise<void>} action */
export async function attempt(action) {
  try {
    await action();
  } catch (error) {
    if (error.code === "guest_mode") showClosed(error.message);
    else showAlert(error.message, { urgent: true });
  }
}

/**
 * Attempts `action` in place of the event's default, and ignores repeats until it has ended.
 * The control is not disabled meanwhile, because it would lose the focus.
 * @param {HTMLElement} control
 * @param {"click" | "submit"} type
 * @param {() => Promise<void>} action
 */
export function bindAction(control, type, action) {
  control.addEventListener(type, async (event) => {
    event.preventDefault();
    if (control.ariaBusy) return;
    dismissAlert();
    control.ariaBusy = "true";
    await attempt(action);
    control.ariaBusy = null;
  });
  return control;
}
