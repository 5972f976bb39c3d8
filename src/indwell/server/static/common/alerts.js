// One message at a time, in the page's #alert.

import { byId } from "./dom.js";

const PASSING_MS = 8000;

let timer = 0;

/** Hides the current message. */
export function dismissAlert() {
  clearTimeout(timer);
  byId("alert").hidden = true;
}

/**
 * @param {string} message
 * @param {{urgent?: boolean}} options An urgent message stands out and stays until dismissed.
 */
export function showAlert(message, { urgent = false } = {}) {
  clearTimeout(timer);
  byId("alert").classList.toggle("urgent", urgent);
  byId("alert").hidden = false;
  byId("alert-text").textContent = message;
  if (!urgent) timer = setTimeout(dismissAlert, PASSING_MS);
}

byId("alert-dismiss").addEventListener("click", dismissAlert);
