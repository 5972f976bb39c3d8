// What a memory is, and where it came from.

import { attempt } from "../common/actions.js";
import { element } from "../common/dom.js";
import { memoryLink } from "../common/navigation.js";
import { read } from "./store.js";

const KIND_NAMES = { turn: "conversation" };
const SPEAKER_NAMES = new Map([["user", "You"], ["assistant", "Assistant"]]);
const TIME_FORMAT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
// A summary can have hundreds of sources, and each is a request.
const SOURCES_AT_ONCE = 10;

/**
 * Its kind, speaker and time.
 * @param {import("./store.js").Memory} memory
 */
export function byline({ kind, speaker, time, conversation }) {
  const parts = [
    element("span", { class: "badge", "data-kind": kind }, KIND_NAMES[kind] ?? kind),
    speaker && element("span", {}, SPEAKER_NAMES.get(speaker) ?? speaker),
    kind === "note" && conversation && element("span", {}, conversation),
    time && element("time", { datetime: time }, TIME_FORMAT.format(new Date(time))),
  ];
  return element("p", { class: "byline" }, ...parts.filter(Boolean));
}

function sourceEntry(source) {
  if (!source) return element("li", { class: "hint" }, "This source is not in memory any more.");
  return element("li", {}, element("a", { href: memoryLink(source.key) }, source.text), byline(source));
}

/**
 * A disclosure that reads the sources each time it is opened, since they may have been edited.
 * @param {string[]} keys
 */
export function sourcesDisclosure(keys) {
  const summary = element("summary", {}, keys.length === 1 ? "1 source" : `${keys.length} sources`);
  const disclosure = element("details", { class: "sources" }, summary);
  const fill = async (list) => {
    for (let at = 0; at < keys.length && list.isConnected; at += SOURCES_AT_ONCE) {
      list.append(...(await Promise.all(keys.slice(at, at + SOURCES_AT_ONCE).map(read))).map(sourceEntry));
    }
  };
  disclosure.addEventListener("toggle", () => {
    disclosure.querySelector("ul")?.remove();
    if (disclosure.open) attempt(() => fill(disclosure.appendChild(element("ul"))));
  });
  return disclosure;
}
