"""Which of the user's sentences are lasting facts, and which older fact a new one replaces.

A fact is put in the user's own words, never in a model's, so none can be invented.
"""

from dataclasses import dataclass, replace

import regex

from indwell.languages import words_of
from indwell.memory.lexicon import MAX_SENTENCE_CHARACTERS, USER, Lexicon, plain, sentences, without_leading
from indwell.memory.records import BELIEFS, Record, key_of

OWN_NAME = f"={USER} name"
MAX_CORRECTION_CHARACTERS = 100
_QUOTED = regex.compile(r"```.*?(?:```|\Z)|^>[^\n]*|[\"“„](?:[^\"“”\s]++\s++){4}[^\"“”]*+[\"”“]", regex.S | regex.M)
_SORTS_OF_VALUE = ("#time", "#number", "#place", "#colour", "#name")
_SINGLE = frozenset({"#favourite", "#password", "#code", "#name", "#email", "#birthday", "#home"})


@dataclass(frozen=True)
class Statement:
    text: str
    lasting: bool = False
    corrects: bool = False
    rejected: str = ""
    """The words that it says were wrong."""
    retracts: bool = False
    """Whether it says outright that something was wrong."""


def is_question(sentence: str, lexicon: Lexicon) -> bool:
    """People often type a question without its mark."""
    opens = lexicon.words.questions.opening.match(without_leading(lexicon.words.statements.filler, sentence))
    return sentence.endswith("?") or (bool(opens) and not sentence.endswith((".", "!")))


def statements(message: str, lexicon: Lexicon, earlier: str = "") -> list[Statement]:
    """What a message asserts, less anything quoted or make-believe. `earlier` is the user's message before it."""
    rules, found, cued, message = lexicon.words.statements, list[Statement](), False, message.replace("’", "'")
    if rules.unreal.search(message):
        return []
    brief = len(message) <= MAX_CORRECTION_CHARACTERS
    before = statements(earlier, lexicon)[-1:] if earlier else []
    for sentence in sentences(_QUOTED.sub("\0", message)):
        if "\0" in sentence or len(sentence) > MAX_SENTENCE_CHARACTERS or is_question(sentence, lexicon):
            continue
        rejection = rules.rejection.search(sentence)
        rejected, sentence = rejection["what"] if rejection else "", rules.rejection.sub("", sentence)
        cued = cued or (brief and bool(rejection or is_correction(sentence, lexicon)))
        if cued and (last := (before + found)[-1:]) and (amended := _amended(last[0], sentence, rejected, lexicon)):
            found[-1:] = [amended]
            continue
        for part in map(str.strip, rules.joint.split(_spelled_out(sentence, lexicon))):
            if (last := (before + found)[-1:]) and rules.continuation.match(part):
                part = lexicon.resolved(part, last[0].text)
            text = as_sentence(without_leading(rules.filler, part))
            if found and rules.continuation.match(text):
                found[-1] = replace(found[-1], text=f"{found[-1].text} {text}")
            elif len(words_of(text)) > (not cued) and lexicon.stems(words_of(text)) and not rules.request.match(text):
                lasting = bool(rules.lasting.match(text.rstrip(".!"))) and not rules.passing.search(text)
                found.append(
                    Statement(
                        text, lasting, cued, rejected, cued and bool(rejected or rules.retraction.search(message))
                    )
                )
    return found


def is_correction(message: str, lexicon: Lexicon) -> bool:
    rules = lexicon.words.statements
    cued = rules.correction.search(message) or rules.retraction.search(message)
    return bool(cued) and len(message) <= MAX_CORRECTION_CHARACTERS


def as_sentence(text: str) -> str:
    text = regex.sub(r"(?<![,;: ])[,;: ]++(?=[.!]?$)", "", " ".join(text.split()))
    return text[:1].upper() + text[1:] + ("." if text[-1:].isalnum() else "")


def fingerprint(record: Record) -> str:
    """The same for the same fact, even if it was told twice or to another machine."""
    return key_of("fact", plain(record.text)) if record.kind in (*BELIEFS, "outdated") else ""


def slots_of(text: str, lexicon: Lexicon) -> set[str]:
    """The things that it settles, of which only the newest can hold. Each is an index term."""
    known, reading, text = lexicon.words, lexicon.read(text), text[:MAX_SENTENCE_CHARACTERS]
    shapes = known.statements.slots | {trait: known.kinds[trait] for trait in ("job", "age")}
    slots = {
        f"={owner} {name}"
        for name, shape in shapes.items()
        for found in shape.finditer(text)
        if (owner := reading.owner_at(found.start())) and owner[1:] not in known.many
    } - {OWN_NAME}
    if known.statements.own_name.search(text):
        return slots | {OWN_NAME}
    if taste := known.statements.taste.match(text):
        slots.add(f"=taste {_gist(taste['what'], lexicon)}")
    if equation := known.statements.equation.match(text):
        subject, sort = _gist(equation["subject"], lexicon), sort_of(equation["value"], lexicon)
        being, *rest = sorted(subject.split() or [""], key=lambda term: not term.startswith("@"))
        if being[1:] in known.many:
            return set()
        if not being.startswith("@") or rest not in ([], ["#name"]):
            # "My older sister" and "my dog's vet" are someone else.
            detail = sort or _gist(equation["value"], lexicon) if _SINGLE.isdisjoint(subject.split()) else ""
            return {f"={subject} {detail}"} | ({f"={USER} home"} if subject == "#home" else set())
        if sort in ("#name", "#colour"):
            slots.add(f"={being} {sort[1:]}")
    return slots


def replaces(new: Statement, old: str, lexicon: Lexicon) -> bool:
    rules, before = lexicon.words.statements, lexicon.read(old)
    now = lexicon.read(without_cues(new.text, lexicon))
    same_subject = (now.beings or [USER])[0] == (before.beings or [USER])[0]
    if rules.ending.search(new.text) and same_subject and now.terms and now.terms <= before.implied:
        return True
    if rules.addition.search(new.text) and not new.corrects:
        return False
    if slots_of(new.text, lexicon) & slots_of(old, lexicon):
        return True
    if rejected := lexicon.read(new.rejected).terms:
        return same_subject and rejected <= before.implied and bool(now.implied & before.terms)
    # A correction that repeats the old sentence's opening gives it a new end.
    frame = words_of(without_cues(new.text, lexicon))[:-1]
    return new.corrects and not rules.taste.match(old) and bool(lexicon.stems(frame)) and frame == words_of(old)[:-1]


def _spelled_out(sentence: str, lexicon: Lexicon) -> str:
    """With the second "I" of "I sold the Honda and bought a Mazda", so that each half is a statement."""
    rules = lexicon.words.statements
    return rules.shared_subject.sub(r"\g<0> \g<subject>", without_leading(rules.filler, sentence), 1)


def _amended(last: Statement, sentence: str, rejected: str, lexicon: Lexicon) -> Statement | None:
    """The last statement with the value that "Sorry, I meant Max" gives it."""
    if not last.lasting or not (found := lexicon.words.statements.replacement.search(sentence)):
        return None
    value = found["what"]
    wrong = rejected or " ".join(last.text.rstrip(".!").split()[-len(value.split()) :])
    alike = rejected or sort_of(value, lexicon) == sort_of(wrong, lexicon) != ""
    if not alike or wrong not in last.text:
        return None
    return Statement(value.join(last.text.rsplit(wrong, 1)), lasting=True, corrects=True, rejected=wrong)


def sort_of(value: str, lexicon: Lexicon) -> str:
    implied = lexicon.read(lexicon.words.statements.frame.format(value=value)).implied
    return next((sort for sort in _SORTS_OF_VALUE if sort in implied), "")


def without_cues(text: str, lexicon: Lexicon) -> str:
    rules = lexicon.words.statements
    return rules.correction.sub("", rules.retraction.sub("", rules.ending.sub("", text)))


def _gist(text: str, lexicon: Lexicon) -> str:
    return " ".join(sorted(lexicon.read(without_cues(text, lexicon)).terms))
