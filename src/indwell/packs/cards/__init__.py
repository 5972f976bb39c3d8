"""Character Cards (V1, V2 and V3, as PNG, JSON or CHARX) as packs."""

from pathlib import Path
from tempfile import TemporaryDirectory

import tomlkit

from indwell.languages import load_language
from indwell.packs.cards.card import read_card
from indwell.packs.cards.containers import open_card
from indwell.packs.cards.dialogue import DialogueReader
from indwell.packs.cards.fields import Reading
from indwell.packs.cards.lore import convert_lore
from indwell.packs.cards.manifest import build_manifest, persona_file
from indwell.packs.cards.persona import detect_language, write_persona
from indwell.packs.cards.pictures import sprite_files, write_pictures
from indwell.packs.cards.report import SIDE_FILE, Report
from indwell.packs.manifest import MANIFEST_NAME


def convert(card: Path, target: Path, language: str | None = None, sprites: Path | None = None) -> list[str]:
    """Write the card as a pack into the empty folder `target`, and return notes for the user.

    Raises BadInput, after which the caller discards `target`.
    """
    report, reading = Report(), Reading()
    with TemporaryDirectory() as scratch:
        container = open_card(card, Path(scratch), report.notes)
        source = read_card(container.document, card.stem, reading, report.notes)
        code = load_language(language.lower()).code if language else detect_language(source)
        reader = DialogueReader(source.name, source.nickname, source.name.split()[0])
        lore = convert_lore(source.lore, reader, report)
        persona = write_persona(source, code, lore, reader, report)
        target.mkdir(parents=True, exist_ok=True)
        expressions = write_pictures(source, container, sprite_files(card, source.name, sprites), target, report.notes)
    files = {
        MANIFEST_NAME: tomlkit.dumps(build_manifest(source, code, persona, lore, expressions, report)),
        persona_file(code): persona.text,
        SIDE_FILE: "\n\n".join(report.unused),
    }
    for name, text in files.items():
        if text:
            (target / name).write_text(text.rstrip() + "\n", encoding="utf-8", newline="\n")
    if reading.repairs:
        report.notes.append(f"The card was repaired: {'; '.join(dict.fromkeys(reading.repairs))}.")
    return list(dict.fromkeys(report.notes))
