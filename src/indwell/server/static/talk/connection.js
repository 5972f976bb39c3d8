const FIRST_RETRY_MS = 400;
const LONGEST_RETRY_MS = 8000;
const STABLE_AFTER_MS = 5000;

/**
 * The Realtime socket, kept open. Dispatches "open", "close" and "message"; a message's `data`
 * is the parsed server event.
 */
export class Connection extends EventTarget {
  #prepare;
  #socket = null;
  #retryMs = FIRST_RETRY_MS;

  /**
   * @param {() => Promise<void>} prepare Runs before each attempt. A refused socket gives no
   *   reason, so this is also where an expired sign-in comes to light.
   */
  constructor(prepare) {
    super();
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
    const socket = new WebSocket(`${scheme}://${location.host}/v1/realtime?extensions=indwell`);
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
