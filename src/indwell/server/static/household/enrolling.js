// Adding someone: from photographs, from this device's camera or from one of Indwell's.

import { attempt, bindAction } from "../common/actions.js";
import { byId, element, withCode } from "../common/dom.js";
import { acceptDrops, bindPicker } from "../common/files.js";
import { Rows } from "../common/rows.js";
import { enrol } from "./store.js";

const NO_CAMERA = "This device’s camera cannot be used. Allow it for this page, which needs localhost or HTTPS.";

const form = byId("enrol");
const preview = byId("preview");
let refresh;

const subject = () => ({ name: form.elements.name.value, kind: form.elements.kind.value });

/** @param {{label: string, picture?: Blob, camera?: string}[]} sources Each gets a line that says how it went. */
async function learnFrom(sources) {
  if (!form.reportValidity()) return;
  const who = subject();
  byId("results").replaceChildren();
  for (const { label, picture, ...source } of sources) {
    const line = byId("results").appendChild(element("li", {}, `${label}: looking…`));
    try {
      const { name } = await enrol({ ...who, ...source }, picture);
      line.textContent = `${label}: learnt as ${name}.`;
    } catch (error) {
      line.className = "failed";
      line.replaceChildren(`${label}: `, ...withCode(error.message));
    }
    await refresh();
  }
}

const learnFromFiles = (files) => learnFrom(files.map((picture) => ({ label: picture.name, picture })));

function showPreview(stream) {
  preview.srcObject?.getTracks().forEach((track) => track.stop());
  preview.srcObject = stream;
  preview.hidden = byId("snap").hidden = !stream;
  byId("choose").hidden = Boolean(stream);
  byId("own-camera").textContent = stream ? "Turn the camera off" : "Use this device’s camera";
}

async function toggleCamera() {
  if (preview.srcObject) return showPreview(null);
  const stream = await navigator.mediaDevices?.getUserMedia({ video: { width: 1280 } }).catch(() => null);
  if (!stream) throw new Error(NO_CAMERA);
  showPreview(stream);
}

async function snap() {
  await preview.play();
  const canvas = new OffscreenCanvas(preview.videoWidth, preview.videoHeight);
  canvas.getContext("2d").drawImage(preview, 0, 0);
  await learnFrom([{ label: "This device’s camera", picture: await canvas.convertToBlob({ type: "image/jpeg" }) }]);
}

function cameraButton(camera) {
  const button = element("button", { type: "button", class: "quiet" }, `Look through ${camera}`);
  return { root: bindAction(button, "click", () => learnFrom([{ label: camera, camera }])) };
}

export const cameraButtons = new Rows(byId("cameras"), cameraButton);

/** Fills the form in, for more pictures of someone who is enrolled. */
export function prepareFor({ name, kind }) {
  form.elements.name.value = name;
  form.elements.kind.value = kind;
  byId(preview.srcObject ? "snap" : "choose").focus();
}

export function closeEnrolling() {
  showPreview(null);
  form.reset();
  byId("results").replaceChildren();
}

/** @param {() => Promise<void>} onLearnt */
export function bindEnrolling(onLearnt) {
  refresh = onLearnt;
  form.addEventListener("submit", (event) => event.preventDefault());
  // Before the picker opens, so that no choice is made in vain.
  byId("choose").addEventListener("click", (event) => form.reportValidity() || event.stopImmediatePropagation());
  bindPicker(byId("choose"), byId("photographs"), (files) => attempt(() => learnFromFiles(files)));
  acceptDrops(form, learnFromFiles);
  bindAction(byId("own-camera"), "click", toggleCamera);
  bindAction(byId("snap"), "click", snap);
}
