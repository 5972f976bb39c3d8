// What a robot signs in with, ready to copy.

import { element, withCode } from "../common/dom.js";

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

/** The settings or command that the server wrote, for a choice of this computer's addresses. */
export function showSetup(container, { directions, setups, lan }) {
  const select = element("select", {}, ...setups.map(({ address }) => element("option", {}, address)));
  const settings = element("div", { class: "setup" });
  const show = () => settings.replaceChildren(copyable("Settings", setups[select.selectedIndex].text));
  select.addEventListener("change", show);
  show();
  container.replaceChildren(
    element("p", {}, ...withCode(directions)),
    ...(lan ? [element("label", {}, "This computer's address on your network", select)] : []),
    settings,
    element("p", { class: "hint" }, "The token is shown only this once. It opens the conversation and nothing else."),
  );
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
