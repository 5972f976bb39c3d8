// Sends a video's frames to Indwell, only while it asks for them.

const MAX_EDGE = 1280;
const QUALITY = 0.85;
const RETRY_MS = 2000;
const REPLACED = 4000;

/** Dispatches "state" when `isOpen` or `perSecond` changes, and "replaced" when another page takes its name. */
export class Feed extends EventTarget {
  perSecond = 0;
  #video;
  #query;
  #socket = null;
  #canvas = document.createElement("canvas");
  #timer = 0;
  #closed = false;

  /**
   * @param {HTMLVideoElement} video
   * @param {Record<string, string>} query Of the feed's address.
   */
  constructor(video, query) {
    super();
    this.#video = video;
    this.#query = new URLSearchParams(query);
    this.#open();
  }

  get isOpen() {
    return this.#socket.readyState === WebSocket.OPEN;
  }

  close() {
    this.#closed = true;
    clearTimeout(this.#timer);
    this.#socket.close();
  }

  #open() {
    const scheme = location.protocol === "https:" ? "wss" : "ws";
    this.#socket = new WebSocket(`${scheme}://${location.host}/api/cameras/feed?${this.#query}`);
    this.#socket.onmessage = ({ data }) => this.#follow(JSON.parse(data).per_second);
    this.#socket.onclose = ({ code }) => {
      if (this.#closed) return;
      this.#follow(0);
      if (code === REPLACED) this.dispatchEvent(new Event("replaced"));
      else this.#timer = setTimeout(() => this.#open(), RETRY_MS);
    };
  }

  #follow(perSecond) {
    this.perSecond = perSecond;
    this.dispatchEvent(new Event("state"));
    this.#tick();
  }

  #tick() {
    clearTimeout(this.#timer);
    if (this.#closed || !this.perSecond) return;
    this.#timer = setTimeout(() => this.#tick(), 1000 / this.perSecond);
    // A frame that would queue behind another would be stale when it arrived.
    if (!this.#socket.bufferedAmount && this.#video.readyState >= HTMLMediaElement.HAVE_CURRENT_DATA) this.#send();
  }

  #send() {
    const { videoWidth, videoHeight } = this.#video;
    const scale = Math.min(1, MAX_EDGE / Math.max(videoWidth, videoHeight));
    const canvas = Object.assign(this.#canvas, { width: videoWidth * scale, height: videoHeight * scale });
    // Some browsers pause a video in a tab that is out of sight, as this one is while another is shared.
    if (this.#video.paused) this.#video.play().catch(console.warn);
    canvas.getContext("2d").drawImage(this.#video, 0, 0, canvas.width, canvas.height);
    // Not toBlob, which waits for an idle moment that a busy or hidden page may not have for seconds.
    const encoded = canvas.toDataURL("image/jpeg", QUALITY).split(",")[1];
    this.#socket.send(Uint8Array.from(atob(encoded), (character) => character.charCodeAt(0)));
  }
}
