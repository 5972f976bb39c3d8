import { dismissAlert } from "../common/alerts.js";
import { byId, withCode } from "../common/dom.js";

/** Guest mode is no fault, and it may begin while the page is open. */
export function showClosed(message) {
  dismissAlert();
  byId("workspace").hidden = true;
  byId("list").replaceChildren();
  byId("profile").reset();
  byId("closed-text").replaceChildren(...withCode(message));
  byId("closed").hidden = false;
}
