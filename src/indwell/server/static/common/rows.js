/** Keeps a container's children in step with polled data. A row that stays is left in place, with its focus and input. */
export class Rows {
  #container;
  #make;
  #keyOf;
  #rows = new Map();

  /**
   * @param {HTMLElement} container
   * @param {(item: any) => {root: HTMLElement, update?: (item: any) => void}} make
   * @param {(item: any) => string} keyOf By default, any change to an item makes it a new row.
   */
  constructor(container, make, keyOf = JSON.stringify) {
    this.#container = container;
    this.#make = make;
    this.#keyOf = keyOf;
  }

  show(items) {
    const wanted = new Map(items.map((item) => [this.#keyOf(item), item]));
    for (const [key, { root }] of this.#rows) {
      if (wanted.has(key)) continue;
      root.remove();
      this.#rows.delete(key);
    }
    let next = this.#container.firstElementChild;
    for (const [key, item] of wanted) {
      if (!this.#rows.has(key)) this.#rows.set(key, this.#make(item));
      const row = this.#rows.get(key);
      row.update?.(item);
      if (row.root === next) next = next.nextElementSibling;
      else this.#container.insertBefore(row.root, next);
    }
  }
}
