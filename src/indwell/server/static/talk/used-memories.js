import { element } from "../common/dom.js";
import { memoryLink } from "../common/navigation.js";

/**
 * A disclosure of what a reply drew on.
 * @param {{key: string, text: string}[]} memories
 */
export function usedMemories(memories) {
  const entry = ({ key, text }) => element("li", {}, element("a", { href: memoryLink(key) }, text));
  const summary = memories.length === 1 ? "Used 1 memory" : `Used ${memories.length} memories`;
  const list = element("ul", {}, ...memories.map(entry));
  return element("details", { class: "used" }, element("summary", {}, summary), list);
}
