// What the server had to say about a character: its problems, and how adding or removing it went.

import { byId, element, withCode } from "../common/dom.js";
import { button } from "./fields.js";

const items = (lines) => lines.map((line) => element("li", {}, ...withCode(line)));

/** Fills a `<details class="problems">`, and hides it if there are none. */
export function showProblems(details, problems) {
  details.hidden = !problems.length;
  details.firstElementChild.textContent = problems.length === 1 ? "1 problem" : `${problems.length} problems`;
  details.lastElementChild.replaceChildren(...items(problems));
  return details;
}

/** It stays until dismissed, so that no note is missed among several files. */
export function startReport(subject) {
  const status = element("p", {}, "Working…");
  const dismiss = button("Dismiss", () => entry.remove());
  const entry = element("li", { class: "note" }, element("div", {}, element("b", {}, subject), status), dismiss);
  byId("reports").append(entry);
  entry.scrollIntoView({ block: "nearest" });
  return {
    done({ notes, problems }, ...verdict) {
      status.replaceChildren(...verdict);
      status.after(element("ul", {}, ...items([...new Set([...notes, ...problems])])));
      entry.scrollIntoView({ block: "nearest" });
    },
    failed(error) {
      entry.className = "failure";
      status.replaceChildren(...withCode(error.message));
    },
  };
}
