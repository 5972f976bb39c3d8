const NEAR_END_PX = 60;

/** Keeps a growing log scrolled to its end, unless the reader has scrolled away. */
export class Follower {
  #log;
  #following = true;
  #scrollPending = false;

  /** @param {HTMLElement} log */
  constructor(log) {
    this.#log = log;
    let lastTop = 0;
    // Only scrolling up lets go of the end; a growing reply does not.
    log.addEventListener("scroll", () => {
      if (log.scrollHeight - log.scrollTop - log.clientHeight < NEAR_END_PX) this.#following = true;
      else if (log.scrollTop < lastTop) this.#following = false;
      lastTop = log.scrollTop;
    });
    new ResizeObserver(() => this.follow()).observe(log);
  }

  /** Takes hold of the end again, wherever the reader is. */
  resume() {
    this.#following = true;
  }

  /** Scrolls at most once a frame, because measuring after every word forces a layout. */
  follow() {
    if (this.#scrollPending) return;
    this.#scrollPending = true;
    requestAnimationFrame(() => {
      this.#scrollPending = false;
      if (this.#following) this.#log.scrollTop = this.#log.scrollHeight;
    });
  }
}
