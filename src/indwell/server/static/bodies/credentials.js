// What a robot signs in with, ready to copy.

import { element } from "../common/dom.js";

const COPIED_MS = 2000;

function copyable(label, value) {
  const code = element("code", {}, value);
  const button = element("button", { type: "button", class: "quiet", "aria-label": `Copy the ${label.toLowerCase()}` }, "Copy");
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(value);
      button.textContent = "Copied";
    } catch {
      // A page that came over plain HTTP from another machine has no clipboard.
      getSelection().selectAllChildren(code);
      button.textContent = "Selected";
    }
    setTimeout(() => (button.textContent = "Copy"), COPIED_MS);
  });
  return element("div", { class: "copyable" }, element("b", {}, label), code, button);
}

export function showCredentials(container, { id, token, urls: [loopback, ...onLan] }) {
  const reach = onLan.length ? "Only for firmware that asks for one." : "It reaches Indwell only from this computer.";
  container.replaceChildren(
    copyable("Robot id", id),
    copyable("Token", token),
    element("p", { class: "hint" }, "The token is shown only this once. If it is lost, issue a new one under Settings."),
    ...(onLan.length ? onLan : [loopback]).map((url) => copyable("Address", url)),
    element("p", { class: "hint" }, `${reach} The stock firmware takes no address: it looks by DNS-SD.`),
  );
}
