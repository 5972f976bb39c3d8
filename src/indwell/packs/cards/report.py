"""What the user is told about a conversion, and the text that the pack keeps without using it."""

from dataclasses import dataclass, field

SIDE_FILE = "left-out.md"


def counted(count: int, one: str, many: str) -> str:
    """`many` holds {} for the number."""
    return one if count == 1 else many.replace("{}", str(count))


@dataclass
class Report:
    notes: list[str] = field(default_factory=list)
    unused: list[str] = field(default_factory=list)

    def set_aside(self, texts: list[str], one: str, many: str = "") -> None:
        """`one` and `many` are the sentences that say what happened to the texts."""
        if texts:
            sentence = counted(len(texts), one, many)
            self.notes.append(f"{sentence} The original text is in {SIDE_FILE}.")
            self.unused += [f"## {sentence}", *texts]
