import { Latest } from "../common/api.js";
import { byId, setText } from "../common/dom.js";
import { Card } from "./card.js";
import { MAX_RESULTS } from "./store.js";

const PAGE_SIZE = 25;

/**
 * @typedef {object} View
 * @property {(skip: number, count: number) => Promise<import("./store.js").Memory[]>} find
 * @property {string} empty What to say when it finds nothing.
 * @property {boolean} [ranked] A search has no threshold, so its last results may be unrelated.
 */

/** Keeps #list filled, a page at a time. */
export class MemoryList {
  #node = byId("list");
  #latest = new Latest();
  /** The view that was asked for last, and the one that the cards belong to. */
  #view = null;
  #shownView = null;
  #cards = new Map();
  #foundCount = 0;

  /** @param {View} view */
  show(view) {
    this.#view = view;
    return this.#load(0, PAGE_SIZE);
  }

  /** Reads again as much as is shown. */
  refresh() {
    return this.#load(0, Math.min(Math.max(this.#foundCount, PAGE_SIZE), MAX_RESULTS - 1));
  }

  /** Adds a page, and takes the focus to its start. */
  async showMore() {
    if (this.#view !== this.#shownView) return;
    const last = this.#node.lastElementChild;
    await this.#load(this.#foundCount, PAGE_SIZE);
    last.nextElementSibling?.querySelector("input, button").focus({ preventScroll: true });
  }

  async #load(skip, count) {
    const isLatest = this.#latest.begin();
    // One more than is shown tells whether there are more.
    const found = await this.#view.find(skip, count + 1);
    if (!isLatest()) return;
    const page = found.slice(0, count);
    if (skip) this.#append(page);
    else this.#replace(page);
    this.#shownView = this.#view;
    this.#foundCount = skip + page.length;
    byId("more").hidden = found.length <= count;
    byId("ranked").hidden = !(this.#view.ranked && this.#cards.size);
    byId("list-status").classList.toggle("unseen", this.#cards.size > 0);
    setText(byId("list-status"), this.#cards.size ? `Showing ${this.#cards.size}.` : this.#view.empty);
  }

  #replace(memories) {
    const focusedAt = [...this.#node.children].findIndex((node) => node.contains(document.activeElement));
    const unsaved = new Map([...this.#cards].filter(([, card]) => card.isBeingEdited));
    this.#cards.clear();
    this.#node.replaceChildren();
    this.#append(memories, unsaved);
    if (focusedAt < 0) return;
    const nearest = this.#node.children[focusedAt] ?? this.#node.lastElementChild;
    (nearest?.querySelector("textarea, button") ?? this.#node).focus({ preventScroll: true });
  }

  #append(memories, unsaved = new Map()) {
    // What was remembered since the last page pushes some of that page onto this one.
    for (const memory of memories.filter(({ key }) => !this.#cards.has(key))) {
      const card = unsaved.get(memory.key) ?? new Card(memory, () => this.refresh());
      this.#cards.set(memory.key, card);
      this.#node.append(card.node);
    }
  }
}
