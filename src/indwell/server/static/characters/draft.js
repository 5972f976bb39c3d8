// A character while it is edited. Nothing the server answers ever replaces what has been typed.

import { languageName } from "./languages.js";
import { addressOf, changePack, deleteFile, putFile } from "./store.js";

const TABLES = ["character", "personas", "examples", "greetings", "lore", "voice", "emotions", "avatar", "effects"];

/** Without prototypes, since an author may call an emotion "constructor". */
const copy = (data) =>
  JSON.parse(JSON.stringify(data), (_, value) =>
    value && typeof value === "object" && !Array.isArray(value) ? Object.assign(Object.create(null), value) : value,
  );

const filled = (text) => Boolean(text.trim());

function keeping(table, isWanted) {
  const entries = Object.entries(table).map(([key, list]) => [key, list.filter(isWanted)]);
  return Object.fromEntries(entries.filter(([, list]) => list.length));
}

/** Rows that were added but left blank are not changes. */
const tidied = (values) => ({
  ...values,
  examples: keeping(values.examples, (pair) => pair.some(filled)),
  greetings: keeping(values.greetings, filled),
  effects: keeping(values.effects, filled),
  lore: values.lore.filter(({ keys, text }) => keys.length || filled(text)),
});

function changesBetween(before, after) {
  const [old, next] = [before, after].map(tidied);
  const changed = TABLES.filter((name) => JSON.stringify(old[name]) !== JSON.stringify(next[name]));
  return Object.fromEntries(changed.map((name) => [name, next[name]]));
}

/** What is half done, in the editor's own words. */
function* gaps({ character, personas = {}, examples = {}, lore = [] }) {
  if (character && !filled(character.name)) yield "The character needs a name.";
  for (const [language, text] of Object.entries(personas)) {
    if (!filled(text)) yield `The ${languageName(language)} persona is empty.`;
  }
  for (const [language, pairs] of Object.entries(examples)) {
    if (!pairs.flat().every(filled)) yield `An example in ${languageName(language)} lacks one of its two lines.`;
  }
  for (const { keys, text } of lore) {
    if (!filled(text)) yield `The lore entry for “${keys[0]}” has no text.`;
  }
}

/** Fires "change" when the values or the pack may have changed. */
export class Draft extends EventTarget {
  #saved;
  #queue = Promise.resolve();

  constructor(pack) {
    super();
    this.address = addressOf(pack);
    /** As the server last described it. */
    this.pack = copy(pack);
    /** What the fields edit. */
    this.values = copy(Object.fromEntries(TABLES.map((name) => [name, pack[name]])));
    if (!pack.languages.length) this.values.personas.en = "";
    this.#saved = copy(this.values);
  }

  get unsaved() {
    return Object.keys(changesBetween(this.#saved, this.values)).length > 0;
  }

  changed() {
    this.dispatchEvent(new Event("change"));
  }

  /** Calls `show` now and after every change. */
  watch(show) {
    this.addEventListener("change", show);
    show();
  }

  save() {
    return this.#inTurn(() => this.#store(copy(this.values)));
  }

  /** Saves one edit that belongs with a file, and leaves the others unsaved. */
  saveOnly(edit) {
    return this.#inTurn(async () => {
      const next = copy(this.#saved);
      edit(next);
      const pack = await this.#store(next);
      edit(this.values);
      return pack;
    });
  }

  putFile(path, file) {
    return this.#inTurn(() => putFile(this.address, path, file));
  }

  deleteFile(path) {
    return this.#inTurn(() => deleteFile(this.address, path));
  }

  /** Sends only the tables that differ, so that an edit made elsewhere to another one survives. */
  async #store(next) {
    const changes = changesBetween(this.#saved, next);
    const [gap] = gaps(changes);
    if (gap) throw new Error(`Nothing was saved. ${gap}`);
    if (!Object.keys(changes).length) return this.pack;
    const pack = await changePack(this.address, changes);
    this.#saved = next;
    return pack;
  }

  /** One at a time, or an older answer could arrive last. */
  #inTurn(ask) {
    const done = this.#queue.then(async () => {
      this.pack = copy(await ask());
      this.changed();
    });
    this.#queue = done.catch(() => {});
    return done;
  }
}
