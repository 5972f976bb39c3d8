// Taking files, chosen or dropped. A drop goes to the innermost element that accepts one.

import { attempt } from "./actions.js";
import { dismissAlert } from "./alerts.js";
import { element } from "./dom.js";

const takers = new WeakMap();
let highlighted = null;

const zoneOf = (event) => event.composedPath().find((node) => takers.has(node) && !node.matches(":disabled"));

function highlight(zone) {
  if (zone === highlighted) return;
  highlighted?.classList.remove("dropping");
  zone?.classList.add("dropping");
  highlighted = zone;
}

async function hand(zone, files) {
  dismissAlert();
  zone.classList.add("receiving");
  await attempt(() => takers.get(zone)(files));
  zone.classList.remove("receiving");
}

/** @param {(files: File[]) => Promise<void>} take */
export function acceptDrops(zone, take) {
  takers.set(zone, take);
}

/** A button that asks for files, and takes those dropped on it too. */
export function fileButton({ accept, multiple = false, ...attributes }, take, ...children) {
  const picker = Object.assign(element("input", { type: "file", accept }), { multiple });
  const control = element("button", { type: "button", class: "action", ...attributes }, ...children);
  acceptDrops(control, take);
  bindPicker(control, picker, (files) => hand(control, files));
  return control;
}

export function bindPicker(button, picker, take) {
  button.addEventListener("click", () => picker.click());
  picker.addEventListener("change", () => {
    if (picker.files.length) take([...picker.files]);
    // Or choosing the same file again, once it is mended, would do nothing.
    picker.value = "";
  });
}

/** A name that is safe within a pack on every system. */
export const plainName = (file) => file.name.replace(/[^\p{L}\p{N}_.-]+/gu, "-").replace(/^[.-]+/, "");

addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  highlight(zoneOf(event));
});
addEventListener("dragleave", (event) => event.relatedTarget || highlight(null));
addEventListener("drop", (event) => {
  highlight(null);
  if (!event.dataTransfer.files.length) return;
  // Even where nothing takes it, or the browser would leave the page to show the file.
  event.preventDefault();
  if (zoneOf(event)) hand(zoneOf(event), [...event.dataTransfer.files]);
});
