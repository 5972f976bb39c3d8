"""What the user is told about a conversion, and the text that the pack keeps without using it."""

from dataclasses import dataclass, field

SIDE_FILE = "left-out.md"


@dataclass
class Report:
    notes: list[str] = field(default_factory=list)
    unused: list[str] = field(default_factory=list)

    def set_aside(self, what: str, texts: list[str]) -> None:
        if texts:
            self.notes.append(f"{what}: {len(texts)}, kept in {SIDE_FILE}.")
            self.unused += [f"## {what}", *texts]
