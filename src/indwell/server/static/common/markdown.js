// The little Markdown that replies use, built as DOM nodes so that text can never become markup.

import { element } from "./dom.js";

const INLINE = new RegExp(
  [
    /`(?<code>[^`\n]+)`/,
    /\*\*(?<strong>[^\s*].*?)\*\*/,
    /(?<![\w*])(?<mark>[*_])(?<em>[^\s*_](?:[^*_\n]*[^\s*_])?)\k<mark>(?!\w)/,
    /\[(?<label>[^[\]\n]+)\]\((?<target>https?:\/\/[^\s)]+)\)/,
    /(?<address>https?:\/\/[^\s<>]*[^\s<>.,;:!?)'"*])/,
  ]
    .map((pattern) => pattern.source)
    .join("|"),
  "g",
);
const FENCE = /^\s*```/;
const TABLE_RULE = /^(?=.*\|)(?=.*-)[\s|:-]+$/;

const link = (href, label) =>
  element("a", { href, title: href, target: "_blank", rel: "noopener noreferrer" }, label);

function span({ code, strong, em, label, target, address }) {
  if (code) return element("code", {}, code);
  if (strong) return element("strong", {}, ...inline(strong));
  if (em) return element("em", {}, ...inline(em));
  return link(target ?? address, label ?? address);
}

function inline(text) {
  const nodes = [];
  let end = 0;
  for (const match of text.matchAll(INLINE)) {
    nodes.push(text.slice(end, match.index), span(match.groups));
    end = match.index + match[0].length;
  }
  return [...nodes, text.slice(end)];
}

function table([head, , ...body]) {
  const row = (line, tag) => {
    const cells = line.trim().replace(/^\||\|$/g, "").split("|");
    return element("tr", {}, ...cells.map((cell) => element(tag, {}, ...inline(cell.trim()))));
  };
  const rows = element("tbody", {}, ...body.map((line) => row(line, "td")));
  return element("table", {}, element("thead", {}, row(head, "th")), rows);
}

const startsTable = (lines, at) => lines[at].includes("|") && TABLE_RULE.test(lines[at + 1] ?? "");

/**
 * Renders text that may still be arriving: an unclosed fence runs to the end.
 * @returns {HTMLElement[]}
 */
export function renderMarkdown(text) {
  const lines = text.split(/\r?\n/);
  const blocks = [];
  let at = 0;
  const takeUntil = (ends) => {
    const start = at++;
    while (at < lines.length && !ends(lines[at])) at++;
    return lines.slice(start, at);
  };
  while (at < lines.length) {
    if (FENCE.test(lines[at])) {
      const code = takeUntil((line) => FENCE.test(line)).slice(1);
      blocks.push(element("pre", {}, element("code", {}, code.join("\n"))));
      at++;
    } else if (startsTable(lines, at)) {
      blocks.push(table(takeUntil((line) => !line.includes("|"))));
    } else if (lines[at].trim()) {
      const prose = takeUntil((line) => !line.trim() || FENCE.test(line) || startsTable(lines, at));
      blocks.push(element("p", {}, ...inline(prose.join("\n"))));
    } else {
      at++;
    }
  }
  return blocks;
}
