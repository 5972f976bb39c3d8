"""W++ and PList, the bracket notations that card authors use to save tokens, as plain lines."""

import re

_BRACKETS = re.compile(
    r"(?:^|(?<=\]))[ \t]*+\[((?:[^\[\]]|\[[^\[\]]*+\])*+)\](?=[ \t]*+(?:\[|$))"
    # Authors lose the opening bracket.
    r"|^(?=[^\n;]*+;)([^\[\]\n]*+)\]$",
    re.MULTILINE,
)
_KEY = r"(?:[\w' /-]|\{\{\w{1,8}\}\}){1,40}+"
_QUOTED_ATTRIBUTE = re.compile(
    rf"(?:^|(?<=[)\[{{]))[ \t]*+({_KEY})\(\s*+(\"[^\"\n]*+\"(?:\s*+[+,]\s*+\"[^\"\n]*+\")*+)\s*+\)", re.M
)
_BARE_ATTRIBUTE = re.compile(rf"({_KEY})\(([^()]*+)\)")
_ASSIGNED_LIST = re.compile(rf"^({_KEY})[=:] *+\[([^\[\]]++)\]$", re.MULTILINE)
_PLACEHOLDER_OR_BRACE = re.compile(r"(\{\{(?:[^{}]|\{\{[^{}]*+\}\})*+\}\})|[{}\[\]]")
_TAG = re.compile(r"^<(\w+)> *|</?(\w+)>", re.MULTILINE)


def plain_lines(text: str) -> str:
    """Prose and code blocks are left as they are."""
    closed = set(re.findall(r"</(\w+)>", text))
    parts = text.split("```")
    for number in range(0, len(parts), 2):
        part = _TAG.sub(lambda tag: "" if (tag[1] or tag[2]) in closed else tag[0], parts[number])
        part = _ASSIGNED_LIST.sub(lambda found: _line(f"{found[1].strip()}: {found[2]}"), part)
        part = _BRACKETS.sub(_bracket_lines, part)
        parts[number] = _QUOTED_ATTRIBUTE.sub(lambda found: _line(f"{found[1].strip()}: {found[2]}") + "\n", part)
    return re.sub(r"\n{3,}", "\n\n", "```".join(parts)).strip()


def _bracket_lines(found: re.Match[str]) -> str:
    inside = found[1] or found[2] or ""
    if not re.search(r"[:=(]", inside):
        return found[0]
    inside = _PLACEHOLDER_OR_BRACE.sub(lambda brace: brace[1] or ("\n" if brace[0] in "{}" else ""), inside)
    inside = _QUOTED_ATTRIBUTE.sub(lambda pair: f"\n{pair[1].strip()}: {' '.join(pair[2].split())}\n", inside)
    lines = "\n".join(_line(item.strip(" ,")) for item in re.split(r"[;\n]", inside) if item.strip(" ,"))
    return lines + ("\n" if found.string[found.end() : found.end() + 1].strip("\n") else "")


def _line(item: str) -> str:
    if bare := _BARE_ATTRIBUTE.fullmatch(item):
        item = f"{bare[1].strip()}: {bare[2]}"
    item = " ".join(item.split())
    item = re.sub(r"^([^:=]*?) ?= ?", r"\1: ", item)
    item = re.sub(r'" ?\+ ?"| \+ |,(?=[^\s\d])(?![^{}]{0,200}+\}\})', ", ", item).replace('"', "")
    item = re.sub(r"(?<=[\w}])\(", " (", item)
    return item if item.endswith((".", "!", "?", ":")) else f"{item}."
