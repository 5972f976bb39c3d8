"""Splits a model's text into what is shown, what is spoken, emotions and sentence ends.

Rules are tried in order at the current position. If one could still match once more text arrives, the splitter waits;
every rule ends on a character that it has seen, and is bounded. So the result does not depend on how the text is cut.
`regex` prefers a short whole match to a longer partial one, so no rule may succeed by backing away from the text's end.
"""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cache

import regex

from indwell.languages import Language, words_of


@dataclass(frozen=True)
class Text:
    shown: str
    spoken: str = ""


@dataclass(frozen=True)
class Emotion:
    name: str


@dataclass(frozen=True)
class SentenceEnd:
    pass


Part = Text | Emotion | SentenceEnd
Match = regex.Match[str]
Handler = Callable[[Match], Iterator[Part]]
Rules = list[tuple[regex.Pattern[str], Handler]]

MAX_SENTENCE_CHARACTERS = 350
_END = "\0"
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー"
_LETTER = rf"[[\p{{L}}\p{{N}}]--[{_UNSPACED}ℹ]]"
_JOINED = rf"{_LETTER}|[\p{{M}}--[\ufe0f\u20e3]]|['’.@/&-]{_LETTER}|(?<=\d)[,:]\d"
_WORD = rf"{_LETTER}(?:{_JOINED}){{0,60}}+"
_THOUGHT = r"(?:think|thinking|thought|reasoning)"
_LABEL = r"(?:(?:emotion|mood|feeling) ?[:=] ?)"
_PAUSE = r"(?:[,;:!?…，、；：。！？।]|\.(?!\d))"
_CLOSERS = r"""["'”’»“)*_」』）]{0,4}+"""
_SPOKEN_SYMBOLS = frozenset(",;:%$€£¥°+=&/×÷，、；：")


@cache
def _compile(pattern: str) -> regex.Pattern[str]:
    return regex.compile(pattern, regex.V1 | regex.DOTALL)


def _rules(*pairs: tuple[str, Handler]) -> Rules:
    return [(_compile(pattern), handle) for pattern, handle in pairs]


def _any_of(words: Iterable[str]) -> str:
    return "|".join(map(regex.escape, sorted(words))) or "(?!)"


class Splitter:
    def __init__(self, language: Language, emotions: Collection[str], speaker: str) -> None:
        self._language = language
        self._emotions = {name.lower(): name for name in emotions}
        self._pending = ""
        self._after = "\n"
        """The last character consumed."""
        self._line_start = True
        self._word = ""
        """The word just consumed, if nothing has followed it."""
        self._sentence = 0
        """Characters spoken in this sentence."""
        self._list_number = 0
        self._shown_any = False
        self._held_space = ""
        self._hid = False
        """Whether something was taken out since the last text shown."""
        self._gap = False
        """Whether the next word spoken needs a space before it."""
        self._last_spoken = ""
        self._build_rules(speaker)
        self._mode = self._prose

    def feed(self, text: str) -> list[Part]:
        self._pending += text.replace(_END, "").replace("\r", "")
        return list(self._scan(final=False))

    def finish(self) -> list[Part]:
        self._pending += _END
        return [*self._scan(final=True), *self._end_sentence()]

    def _build_rules(self, speaker: str) -> None:
        names = _any_of(self._emotions)
        self._opening = _rules(
            (rf"(?i)\*{{0,2}}(?:{regex.escape(speaker)}|assistant)\*{{0,2}}:\*{{0,2}}+(?=.)", self._hide)
        )
        self._line_starts = _rules(
            (r"\|", self._enter(lambda: self._table_row)),
            (r"~~~", self._fence),
            (rf"(?i)(?:emotion|mood): ?({names})\.?+(?=[\n\0]| (?-i:\p{{Lu}}))", self._emotion),
            (r"(?:#{1,6} )?(?:\*\*)?([0-9]{1,2})[.)](?:\*\*)? ", self._numbered),
            (r"(?:#{1,6}|[-*+•>]) ", self._show),
        )
        self._prose = self._tag_rules(names) + self._markup_rules() + self._speech_rules()
        self._table_row = _rules((r"\n", self._newline), (r".", self._show))
        self._thought = _rules(
            (rf"(?i)[<\[]/{_THOUGHT}[>\]]", self._enter(lambda: self._prose, self._hide)), (r".", self._hide)
        )
        self._address = _rules(
            (rf"""(?=[.,;:!?)>*"”]{{0,6}}+[\s\0]|[，。！？{_UNSPACED}])""", self._leave_address), (r".", self._show)
        )

    def _tag_rules(self, names: str) -> Rules:
        more_names = r"(?:[,/] ?\p{L}{2,20}+){0,3}"
        no_link = r"(?=[^(]|\([\p{L} ]{1,40}+\))"
        return _rules(
            # "[thinking]" is far more often a pose than the start of a block.
            (rf"(?i)<{_THOUGHT}>|\[think\]", self._enter(lambda: self._thought, self._hide)),
            (rf"(?i)<\|[^\n|]{{0,30}}+\|>|[<\[]/(?:{_THOUGHT}|emotion|{names})[>\]]", self._hide),
            (rf"(?i)(?:\[\[?|[({{<]) ?{_LABEL}?({names}){more_names} ?/?(?:\]\]?+|[)}}>]){no_link}", self._emotion),
            (rf"(?i)(?:<emotion>|\[{_LABEL}?)({names})(?=[<\n\0]| (?-i:\p{{Lu}}))", self._emotion),
            (rf"(?i)\*\*?\[({names})\]\*\*?+(?=.)", self._emotion),
            (rf"(?i)\[{_LABEL}?\p{{L}}{{2,20}}+\]{no_link}", self._hide),
        )

    def _markup_rules(self) -> Rules:
        target = r"[^()\s]{1,500}+(?:\([^()\s]{0,80}+\)[^()\s]{0,80}+)?"
        address = r"(?i)https?://|www\.|(?:[a-z0-9-]{2,40}+\.){1,3}[a-z]{2,6}+/"
        following = r"(?= ?+(?P<next>[^I]|I.))"
        return _rules(
            (r"```", self._fence),
            (rf"(!?)\[([^\]\n]{{0,120}}+)\]\({target}\)", self._link),
            (r"\[[^\]\n]{0,240}+\]", self._show),
            (address, self._enter(lambda: self._address, self._show)),
            (r"</?\p{L}[^<>\n]{0,60}+>", self._show_between_words),
            (r"`([^`\n]{1,120}+)`", self._inline_code),
            (rf"\*\*(?:{_any_of(self._language.stage_words)})(?: [^*\n]{{1,60}}+)?\*\*", self._show_between_words),
            (r"\*\*|__", self._show),
            (rf"(?<![\p{{L}}\p{{N}}])([*_])(\p{{L}}[^*_\n\0]{{0,240}}+)(?:\1|(?=[\n\0])){following}", self._aside),
            (rf"(\()(\p{{L}}[^()\n]{{0,120}}+)\){following}", self._aside),
            (r"(?<=\s)(?:(?:[:;]-?[)(DP]|<3)(?=[\s\0.,!?])|:[a-z_]{2,30}+:)", self._show),
            (r"[0-9#*]\ufe0f?\u20e3", self._show_between_words),
        )

    def _speech_rules(self) -> Rules:
        spaced = _any_of(short.replace(".", ". ") for short in self._language.abbreviations if "." in short)
        sign = r"(?:(?<=[\s(*])[-−.](?=\d))?"
        return _rules(
            (r"\n", self._newline),
            (r"(?<=\d)(?:\*| \* )(?=\d)", lambda match: self._emit(match[0], " × ")),
            (r"\s", self._space),
            (rf"(?i)(?:{spaced})(?=\.)", self._say_word),
            (
                r"([$€£¥])(\d(?:[.,]?\d){0,14}+(?: \p{L}{1,4}illi(?:on|arde)(?:e?n)?+)?+)(?=[^.,\p{L}]|[.,].)",
                self._money,
            ),
            (r"(?<![\d-])(\d{1,4}+)[-–](\d{1,4}+)(?=[^\p{L}-])", self._range),
            (rf"{sign}{_WORD}(?=[^'’.@/&,:-]|(?<!\d)[,:]|..)|[{_UNSPACED}]", self._say_word),
            (rf"([。！？।]{{1,4}}+){_CLOSERS}(?=.)", self._full_stop),
            (rf"([.!?…]{{1,8}}+){_CLOSERS}(?= {{0,4}}+(.))", self._stop),
            (r"(?<=\d)–(?=\d)", lambda match: self._emit(match[0], "-")),
            (r"[—–]|--|(?<= )-(?=\s)", lambda match: self._emit(match[0], ", ")),
            (r".", self._symbol),
        )

    def _scan(self, *, final: bool) -> Iterator[Part]:
        # The consumed character stays in front, for rules that look behind.
        self._text, self._position = self._after + self._pending, 1
        while self._position < len(self._text) - final:
            rules = self._mode
            if rules is self._prose and self._line_start:
                rules = (self._line_starts if self._shown_any else self._opening + self._line_starts) + rules
            attempts = (
                (pattern.match(self._text, self._position, partial=not final), handle) for pattern, handle in rules
            )
            # Each mode's last rule takes any character.
            match, handle = next((match, handle) for match, handle in attempts if match)
            if match.partial:
                break
            self._position = match.end()
            self._previous_word, self._word = self._word, ""
            yield from handle(match)
        self._after, self._pending = self._text[self._position - 1], self._text[self._position :]

    def _emit(self, shown: str, spoken: str = "") -> Iterator[Part]:
        shown, spoken = self._spaced_for_showing(shown), self._spaced_for_speaking(spoken)
        self._sentence += len(spoken)
        if shown or spoken:
            yield Text(shown, spoken)
        if self._sentence > 2 * MAX_SENTENCE_CHARACTERS:
            yield from self._end_sentence()

    def _spaced_for_showing(self, shown: str) -> str:
        """White space is held until something follows it, so a reply neither starts nor ends with any."""
        hid, self._hid = self._hid, False
        if hid and (shown.isspace() or _compile(_PAUSE).match(shown)):
            self._held_space = self._held_space.rstrip(" ")
        elif hid and _compile(_LETTER).match(shown):
            self._held_space = self._held_space or " "
        if shown.isspace():
            self._held_space += shown
            return ""
        shown = (self._held_space if self._shown_any else "") + shown
        trimmed = shown.rstrip()
        self._held_space, self._shown_any, self._line_start = shown[len(trimmed) :], True, False
        return trimmed

    def _spaced_for_speaking(self, spoken: str) -> str:
        """A space waits for the next word, so that punctuation joins the last one whatever was left out between."""
        core = spoken.strip()
        can_open = any(character.isalnum() or character in "$€£¥" for character in core)
        if not (self._sentence or can_open) or core == self._last_spoken == ",":
            core = ""
        if not core:
            self._gap = self._gap or spoken.endswith(" ")
            return ""
        gap, is_pause = self._gap or spoken.startswith(" "), _compile(_PAUSE).match(core)
        self._gap, self._last_spoken = spoken.endswith(" ") or bool(gap and is_pause), core
        return f" {core}" if gap and self._sentence and not is_pause else core

    def _end_sentence(self) -> Iterator[Part]:
        if self._sentence:
            self._sentence = 0
            yield SentenceEnd()

    def _enter(self, mode: Callable[[], Rules], handle: Handler | None = None) -> Handler:
        def enter(match: Match) -> Iterator[Part]:
            self._mode = mode()
            return (handle or self._show_apart)(match)

        return enter

    def _fence(self, match: Match) -> Iterator[Part]:
        """Only the mark that opened a block closes it."""
        self._mode = _rules((match[0], self._enter(lambda: self._prose)), (r".", self._show))
        return self._show_apart(match)

    def _leave_address(self, match: Match) -> Iterator[Part]:
        self._mode = self._prose
        return iter(())

    def _show(self, match: Match) -> Iterator[Part]:
        return self._emit(match[0])

    def _show_between_words(self, match: Match) -> Iterator[Part]:
        return self._emit(match[0], " ")

    def _show_apart(self, match: Match) -> Iterator[Part]:
        yield from self._end_sentence()
        yield from self._emit(match[0])

    def _hide(self, match: Match) -> Iterator[Part]:
        self._hid = self._gap = True
        return iter(())

    def _emotion(self, match: Match, group: int = 1) -> Iterator[Part]:
        yield from self._hide(match)
        # `regex` takes a few more letters to be the same than `lower` does.
        if name := self._emotions.get(match[group].lower()):
            yield Emotion(name)

    def _newline(self, match: Match) -> Iterator[Part]:
        self._mode, self._line_start = self._prose, True
        yield from self._emit("\n")
        yield from self._end_sentence()

    def _space(self, match: Match) -> Iterator[Part]:
        yield from self._emit(match[0], " ")
        if self._sentence > MAX_SENTENCE_CHARACTERS:
            yield from self._end_sentence()

    def _numbered(self, match: Match) -> Iterator[Part]:
        """Lists count from one; any other number at the start of a line is an answer."""
        if 1 <= int(match[1]) <= self._list_number + 1:
            self._list_number = int(match[1])
            may_be_date = self._language.ordinal_dot and not self._shown_any and match[0] == "1. "
            if not may_be_date:
                return self._show(match)
        self._position, self._word = match.end(1), match[1]
        return self._emit(self._text[match.start() : match.end(1)], match[1])

    def _link(self, match: Match) -> Iterator[Part]:
        is_address = regex.search(r"://|www\.", match[2])
        return self._emit(match[0], "" if match[1] or is_address else " ".join(_compile(_WORD).findall(match[2])))

    def _inline_code(self, match: Match) -> Iterator[Part]:
        return self._emit(match[0], match[1] if _compile(f"{_LETTER}+").fullmatch(match[1]) else "")

    def _aside(self, match: Match) -> Iterator[Part]:
        """Starred or bracketed words: a stage direction, or else emphasis, whose inside is read like any text."""
        if not self._sentence and match[2].lower() in self._emotions and not match["next"].islower():
            return self._emotion(match, 2)
        if self._is_direction(match):
            return self._show_between_words(match)
        self._position = match.end(1)
        return self._emit(match[1], " " if match[1] == "(" else "")

    def _is_direction(self, match: Match) -> bool:
        """It names a known gesture, or it stands before a sentence and is no part of it."""
        inside, following = match[2], match["next"]
        words = words_of(inside)
        if not self._language.stage_words.isdisjoint(words[: 1 if inside.istitle() else 3]):
            return True
        if self._sentence or following.islower() or _compile(_PAUSE).match(following):
            return False
        if inside[0].islower():
            return True
        # "I" has a capital anywhere, so it does not show that a sentence starts: "*Maybe* I will".
        starts_sentence = following[0].isupper() and (following.isalpha() or len(words) > 1)
        return starts_sentence and inside[-1].isalpha()

    def _in_full(self, word: str) -> str | None:
        short, known = word.replace(" ", ""), self._language.abbreviations
        return known.get(short) or known.get(short[:1].lower() + short[1:])

    def _say_word(self, match: Match) -> Iterator[Part]:
        self._word = match[0]
        dotted = self._text[self._position : self._position + 1] == "."
        return self._emit(match[0], (dotted and self._in_full(match[0])) or match[0])

    def _money(self, match: Match) -> Iterator[Part]:
        return self._emit(match[0], f"{match[2]} {self._language.currencies[match[1]]}")

    def _range(self, match: Match) -> Iterator[Part]:
        """Anything else, such as a telephone number, does not count upward in like steps."""
        is_range = int(match[1]) < int(match[2]) and len(match[2]) <= max(3, len(match[1]))
        return self._emit(match[0], f"{match[1]} {self._language.range_word} {match[2]}" if is_range else match[0])

    def _full_stop(self, match: Match) -> Iterator[Part]:
        yield from self._emit(match[0], match[1])
        yield from self._end_sentence()

    def _stop(self, match: Match) -> Iterator[Part]:
        word, following = self._previous_word, match[2]
        if match[0] == "." and following not in "\n\0":
            is_initial = regex.fullmatch(r"(?:\p{Lu}\.)*\p{Lu}", word) and word != "I"
            if is_initial or self._in_full(word):
                return self._emit(".")
            if self._language.ordinal_dot and word.isdigit() and len(word) < 3:
                return self._emit(".", ".")
            if following.isdigit() and self._text[self._position] != " ":
                return self._emit(".", ".")
            if following.islower() and "." in word:
                return self._emit(".")
            # A short word may be an abbreviation that is not listed; a longer one ends a sentence, capital or not.
            if len(word) > 3:
                return self._full_stop(match)
        return self._emit(match[0], ", ") if following.islower() else self._full_stop(match)

    def _symbol(self, match: Match) -> Iterator[Part]:
        symbol = match[0]
        return self._emit(symbol, symbol if symbol in _SPOKEN_SYMBOLS else "" if symbol in "*\"'’”)`" else " ")
