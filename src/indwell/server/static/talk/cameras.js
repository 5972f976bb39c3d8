// The camera and share-screen buttons. Neither comes on by itself, not even after a reload.

import { showAlert } from "../common/alerts.js";
import { byId, setText } from "../common/dom.js";
import { Feed } from "./feed.js";

const INSECURE = "Browsers allow the camera only on a secure page. Open Indwell at localhost or over HTTPS.";
const CAMERA_FAULTS = {
  NotAllowedError: "The camera is blocked. Allow it in the browser's site settings, then try again.",
  NotFoundError: "No camera was found. Plug one in, then try again.",
  NotReadableError: "The camera is busy. Close the program that is using it, then try again.",
};

const CAMERA = {
  name: "camera",
  query: {},
  labels: { on: "Camera on", start: "Turn the camera on", stop: "Turn the camera off" },
  open: () => navigator.mediaDevices.getUserMedia({ video: { facingMode: "user", width: 640, height: 480 } }),
  explain: (error) => (navigator.mediaDevices ? CAMERA_FAULTS[error.name] : INSECURE) ?? `The camera did not start: ${error.message}`,
};

const SCREEN = {
  name: "screen",
  query: { screen: "1" },
  labels: { on: "Sharing", start: "Share the screen", stop: "Stop sharing the screen" },
  open: () => navigator.mediaDevices.getDisplayMedia({ video: { frameRate: 5 } }),
  // Closing the browser's chooser is reported as a refusal, and is no fault.
  explain: (error) => (error.name === "NotAllowedError" ? "" : `The screen cannot be shared: ${error.message}`),
};

class Source {
  #kind;
  #button;
  #figure;
  #video;
  #feed = null;
  #starting = false;

  constructor(kind) {
    this.#kind = kind;
    this.#button = byId(kind.name);
    this.#figure = byId(`${kind.name}-preview`);
    this.#video = this.#figure.querySelector("video");
    this.#button.hidden = false;
    this.#button.addEventListener("click", () => (this.#feed ? this.#stop() : this.#start()));
    this.#show();
  }

  async #start() {
    if (this.#starting) return;
    this.#starting = true;
    try {
      this.#use(await this.#kind.open());
    } catch (error) {
      const sentence = this.#kind.explain(error);
      if (sentence) showAlert(sentence);
    } finally {
      this.#starting = false;
    }
  }

  #use(stream) {
    this.#video.srcObject = stream;
    this.#video.play().catch(console.warn);
    // The camera was unplugged, or the browser's own button ended the sharing.
    stream.getVideoTracks()[0].addEventListener("ended", () => this.#stop());
    this.#feed = new Feed(this.#video, { name: this.#kind.name, ...this.#kind.query });
    this.#feed.addEventListener("state", () => this.#show());
    this.#feed.addEventListener("replaced", () => {
      this.#stop();
      showAlert(`Another page took over the ${this.#kind.name}, so it is off here.`);
    });
    this.#show();
  }

  #stop() {
    this.#feed?.close();
    for (const track of this.#video.srcObject?.getTracks() ?? []) track.stop();
    this.#feed = this.#video.srcObject = null;
    this.#show();
  }

  #show() {
    const feed = this.#feed;
    const { labels } = this.#kind;
    this.#button.setAttribute("aria-pressed", String(Boolean(feed)));
    this.#button.title = feed ? labels.stop : labels.start;
    this.#figure.hidden = !feed;
    this.#figure.dataset.looking = String(Boolean(feed?.perSecond));
    const caption = feed?.perSecond ? "Looking" : feed?.isOpen ? labels.on : "Connecting…";
    setText(this.#figure.querySelector("figcaption"), caption);
  }
}

/** Phones cannot share a screen, and get no button for it. */
export function bindCameras() {
  const kinds = navigator.mediaDevices?.getDisplayMedia ? [CAMERA, SCREEN] : [CAMERA];
  return kinds.map((kind) => new Source(kind));
}
