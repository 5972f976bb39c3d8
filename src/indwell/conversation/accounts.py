"""What the companion says of its movements. It comes from the records, and never from a model."""

from collections.abc import AsyncGenerator, Mapping, Sequence
from contextlib import aclosing

from indwell.bodies.actions import Action
from indwell.bodies.words import Claims, Phrasebook
from indwell.models.language_model import OutOfTokens
from indwell.work.items import Record
from indwell.work.movement import step_of


def setback(records: Sequence[Record], actions: Mapping[str, Action], words: Phrasebook) -> str:
    """Of the first step that ended otherwise than completed. Empty if there is none."""
    for index, record in enumerate(records):
        if record.outcome and record.state != "completed":
            phrases, began = words.phrases, "acknowledged" in record.outcome.stages
            phrase = phrases.unsure if record.state == "unknown" else phrases.broke_off if began else phrases.not_done
            undone = records[index:] if phrase is phrases.not_done else [record]
            return phrase.format(move=doing(undone, actions, words), reason=words.reason(record.outcome.reason))
    return ""


def account(records: Sequence[Record], actions: Mapping[str, Action], words: Phrasebook) -> str:
    """How the steps of one request stand."""
    if not records:
        return words.phrases.nothing_yet
    done = [record for record in records if record.state == "completed"]
    rest = setback(records, actions, words)
    if not rest and len(done) < len(records):
        rest = words.phrases.under_way.format(move=doing(records[len(done) :], actions, words))
    return f"{words.phrases.did.format(move=doing(done, actions, words)) if done else ''} {rest}".strip()


def doing(records: Sequence[Record], actions: Mapping[str, Action], words: Phrasebook) -> str:
    steps = [step_of(record.item) for record in records]
    # A body that has gone, or changed, no longer declares what it was asked.
    return words.doing(steps, {step.name: actions.get(step.name) or Action(step.name, "travels") for step in steps})


async def without_claims(pieces: AsyncGenerator[str], claims: Claims, instead: str) -> AsyncGenerator[str]:
    """A model's reply, cut off where it would claim a move. Only the engine knows of those."""
    text, sent = "", 0
    cut_short: OutOfTokens | None = None
    try:
        async with aclosing(pieces):
            async for piece in pieces:
                text += piece
                upto = claims.undecided(text)
                if claims.found_in(text[:upto]) is not None:
                    break
                if upto > sent:
                    yield text[sent:upto]
                    sent = upto
    except OutOfTokens as error:
        cut_short = error
    claimed_at = claims.found_in(text)
    yield text[sent:] if claimed_at is None else f"{text[sent:claimed_at]} {instead}"
    if cut_short:
        raise cut_short
