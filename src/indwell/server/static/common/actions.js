// Runs what the person asks for, and reports how it failed.

import { dismissAlert, showAlert } from "./alerts.js";

/** By error code, for failures that a page shows in its own way. Each takes the message. */
export const failureHandlers = new Map();

/** @param {() => Promise<void>} action */
export async function attempt(action) {
  try {
    await action();
  } catch (error) {
    if (failureHandlers.has(error.code)) failureHandlers.get(error.code)(error.message);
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
