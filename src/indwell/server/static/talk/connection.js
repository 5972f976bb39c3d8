const FIRST_RETRY_MS = 400;
const LONGEST_RETRY_MS = 8000;
const STABLE_AFTER_MS = 5000;

/** These come from ordinary races, such as stopping a reply just as it ends, or as the character is switched. */
const HARMLESS_ERRORS = new Set([
  "response_cancel_not_active",
  "input_audio_buffer_commit_empty",
  "conversation_item_not_found",
]);

/** Whether a server event is an error that the user should see. */
export const isWorthShowing = (event) => event.type === "error" && !HARMLESS_ERRORS.has(event.error.code);

/**
 * The Realtime socket, kept open. Dispatches "open", "close" and "message"; a message's `data`
 * is the parsed server event.
 */
export class Connection extends EventTarget {
  #prepare;
  #path;
  #socket = null;
  #retryMs = FIRST_RETRY_MS;

  /**
   * @param {() => Promise<void>} prepare Runs before each attempt. A refused socket gives no
   *   reason, so this is also where an expired sign-in comes to light.
   * @param {string} path Of the socket.
   */
  constructor(prepare, path = "/v1/realtime?extensions=indwell") {
    super();
    this.#path = path;
    this.#prepare = prepare;
  }

  get isOpen() {
    return this.#socket?.readyState === WebSocket.OPEN;
  }

  /** Sends a client event, or drops it while offline: stale audio must not start a turn later. */
  send(type, fields = {}) {
    if (this.isOpen) this.#socket.send(JSON.stringify({ type, ...fields }));
  }

  /** Connects, and reconnects from then on. */
  async open() {
    try {
      await this.#prepare();
    } catch (error) {
      console.warn(error);
      this.#retry();
      return;
    }
    const scheme = location.protocol === "https:" ? "wss" : "ws";
    const socket = new WebSocket(`${scheme}://${location.host}${this.#path}`);
    let openedAtMs = Infinity;
    socket.onopen = () => {
      openedAtMs = performance.now();
      this.dispatchEvent(new Event("open"));
    };
    socket.onmessage = ({ data }) => {
      this.dispatchEvent(new MessageEvent("message", { data: JSON.parse(data) }));
    };
    socket.onclose = () => {
      // A server that accepts and then hangs up must not be hammered.
      if (performance.now() - openedAtMs > STABLE_AFTER_MS) this.#retryMs = FIRST_RETRY_MS;
      this.#retry();
    };
    this.#socket = socket;
  }

  #retry() {
    this.dispatchEvent(new Event("close"));
    setTimeout(() => this.open(), this.#retryMs);
    this.#retryMs = Math.min(2 * this.#retryMs, LONGEST_RETRY_MS);
  }
}
