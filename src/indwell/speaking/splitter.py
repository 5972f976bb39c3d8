"""Splits a model's text into what is shown, what is spoken, emotions and sentence ends.

Rules are tried in order at the current position. If one could still match once more text arrives, the splitter waits;
every rule ends on a character that it has seen, and is bounded. So the result does not depend on how the text is cut.
"""

from collections.abc import Callable, Collection, Iterator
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
Rules = list[tuple[regex.Pattern[str], Callable[[Match], Iterator[Part]]]]

MAX_SENTENCE_CHARACTERS = 350
_END = "\0"
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー"
_LETTER = rf"[[\p{{L}}\p{{N}}]--[{_UNSPACED}ℹ]]"
_JOINED = rf"{_LETTER}|[\p{{M}}--[\ufe0f\u20e3]]|['’.@/&-]{_LETTER}|(?<=\d)[,:]\d"
_WORD = rf"{_LETTER}(?:{_JOINED}){{0,60}}+"
_THOUGHT = r"(?:think|thinking|thought|reasoning)"
_CLOSERS = r"""["'”’»“)*_」』）]{0,4}+"""
_SPOKEN_SYMBOLS = frozenset(",;:%$€£¥°+=&/×÷，、；：")


@cache
def _compile(pattern: str) -> regex.Pattern[str]:
    return regex.compile(pattern, regex.V1 | regex.DOTALL)


class Splitter:
    def __init__(self, language: Language, emotions: Collection[str], speaker: str) -> None:
        self._language = language
        self._emotions = emotions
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
        self._build_rules(speaker)
        self._mode = self._prose

    def feed(self, text: str) -> list[Part]:
        self._pending += text.replace(_END, "").replace("\r", "")
        return list(self._scan(final=False))

    def finish(self) -> list[Part]:
        self._pending += _END
        return [*self._scan(final=True), *self._end_sentence()]

    def _build_rules(self, speaker: str) -> None:
        def rules(*pairs: tuple[str, Callable[[Match], Iterator[Part]]]) -> Rules:
            return [(_compile(pattern), handle) for pattern, handle in pairs]

        names = "|".join(map(regex.escape, self._emotions)) or "(?!)"
        label = r"(?:(?:emotion|mood|feeling) ?[:=] ?)"
        self._opening = rules((rf"(?i)\**(?:{regex.escape(speaker)}|assistant)\**:\**+(?=.)", self._hide))
        self._line_starts = rules(
            (r"\|", self._enter(lambda: self._table_row)),
            (r"(?:#{1,6}|[-*+•>]) ", self._show),
            (r"(\d{1,2})[.)] ", self._numbered),
        )
        self._prose = rules(
            (r"\n", self._newline),
            (r"\s", self._space),
            (r"```|~~~", self._enter(lambda: self._code)),
            (rf"(?i)[<\[]{_THOUGHT}[>\]]", self._enter(lambda: self._thought, shown=False)),
            (rf"(?i)<\|[^\n|]{{0,30}}+\|>|[<\[]/(?:{_THOUGHT}|emotion|{names})[>\]]", self._hide),
            (rf"(?i)(?:\[\[?|[({{<]) ?{label}?({names}) ?/?(?:\]\]?+|[)}}>])(?=[^(])", self._emotion),
            (rf"(?i)(?:<emotion>|\[{label}?)({names})(?=[<\n\0]| (?-i:\p{{Lu}}))", self._emotion),
            (r"(!?)\[([^\]\n]{0,120}+)\]\((?:[^()\s]|\([^()\s]{0,80}+\)){1,500}+\)", self._link),
            (rf"(?i)\[{label}?\p{{L}}{{2,20}}+\](?=.)", self._hide),
            (r"\[[^\]\n]{0,120}+\]", self._show),
            (r"(?i)(?:https?://|www\.)(?:[^\s\0.,!?)>]|[.,!?][^\s\0]){1,500}+(?=.)", self._show),
            (r"</?\p{L}[^<>\n]{0,60}+>", self._show),
            (r"`([^`\n]{1,120}+)`", self._inline_code),
            (r"\*\*|__", self._show),
            (r"(?<![\p{L}\p{N}])([*_])(\p{L}[^*_\n]{0,120}+)(?:\1|(?=[\n\0]))", self._aside),
            (r"(\()(\p{L}[^()\n]{0,60}+)\)", self._aside),
            (r"(?<=\s)[:;]-?[)(DP](?=[\s\0])", self._show),
            (rf"(?:(?<=\s)-(?=\d))?{_WORD}(?=[^'’.@/&,:-]|(?<!\d)[,:]|..)|[{_UNSPACED}]", self._say_word),
            (rf"([。！？]{{1,4}}+){_CLOSERS}(?=.)", self._full_stop),
            (rf"([.!?…]{{1,8}}+){_CLOSERS}(?= {{0,4}}+(.))", self._stop),
            (r".", self._symbol),
        )
        self._code = rules((r"```|~~~", self._enter(lambda: self._prose)), (r".", self._show))
        self._table_row = rules((r"\n", self._newline), (r".", self._show))
        self._thought = rules(
            (rf"(?i)[<\[]/{_THOUGHT}[>\]]", self._enter(lambda: self._prose, shown=False)), (r".", self._hide)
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
        """White space is held until something follows it, so a reply neither starts nor ends with any."""
        if shown.isspace():
            self._held_space += shown
            shown = ""
        else:
            shown = (self._held_space if self._shown_any else "") + shown
            self._held_space, self._shown_any, self._line_start = "", True, False
        if not self._sentence and not any(character.isalnum() or character in "$€£¥" for character in spoken):
            spoken = ""
        self._sentence += len(spoken)
        if shown or spoken:
            yield Text(shown, spoken)

    def _end_sentence(self) -> Iterator[Part]:
        if self._sentence:
            self._sentence = 0
            yield SentenceEnd()

    def _enter(self, mode: Callable[[], Rules], *, shown: bool = True) -> Callable[[Match], Iterator[Part]]:
        def enter(match: Match) -> Iterator[Part]:
            self._mode = mode()
            if shown:
                yield from self._end_sentence()
                yield from self._emit(match[0])

        return enter

    def _show(self, match: Match) -> Iterator[Part]:
        return self._emit(match[0])

    def _hide(self, match: Match) -> Iterator[Part]:
        self._held_space = self._held_space.rstrip(" ")
        return iter(())

    def _emotion(self, match: Match) -> Iterator[Part]:
        if self._text[self._position] == " ":
            self._hide(match)
        yield Emotion(match[1].lower())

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
        if int(match[1]) in (1, self._list_number + 1):
            self._list_number = int(match[1])
            return self._show(match)
        self._position = match.end(1)
        self._word = match[1]
        return self._emit(match[1], match[1])

    def _link(self, match: Match) -> Iterator[Part]:
        is_address = regex.search(r"://|www\.", match[2])
        return self._emit(match[0], "" if match[1] or is_address else " ".join(_compile(_WORD).findall(match[2])))

    def _inline_code(self, match: Match) -> Iterator[Part]:
        return self._emit(match[0], match[1] if match[1].isalnum() else "")

    def _aside(self, match: Match) -> Iterator[Part]:
        """Starred or bracketed words: a stage direction, or else emphasis, whose inside is read like any text."""
        mark, inside = match[1], match[2]
        words = words_of(inside)
        stands_alone = not self._sentence and mark != "("
        if stands_alone and inside.lower() in self._emotions:
            yield from self._emotion(_compile(r"(.+)").fullmatch(inside) or match)
        elif (stands_alone and inside[0].islower()) or not self._language.stage_words.isdisjoint(words[:3]):
            yield from self._show(match)
        else:
            self._position = match.end(1)
            yield from self._emit(mark)

    def _say_word(self, match: Match) -> Iterator[Part]:
        self._word = match[0]
        dotted = self._text[self._position : self._position + 1] == "."
        yield from self._emit(match[0], self._language.abbreviations.get(match[0], match[0]) if dotted else match[0])
        if self._sentence > 2 * MAX_SENTENCE_CHARACTERS:
            yield from self._end_sentence()

    def _full_stop(self, match: Match) -> Iterator[Part]:
        yield from self._emit(match[0], match[1])
        yield from self._end_sentence()

    def _stop(self, match: Match) -> Iterator[Part]:
        word, following = self._previous_word, match[2]
        if match[0] == "." and following not in "\n\0":
            is_initial = regex.fullmatch(r"(?:\p{Lu}\.)*\p{Lu}", word) and word != "I"
            if is_initial or word in self._language.abbreviations:
                return self._emit(".")
            if self._language.ordinal_dot and word.isdigit() and len(word) < 3:
                return self._emit(".", ".")
            if following.isdigit() and self._text[self._position] != " ":
                return self._emit(".", ".")
        if following.islower():
            return self._emit(match[0], "" if match[0] == "." else ",")
        return self._full_stop(match)

    def _symbol(self, match: Match) -> Iterator[Part]:
        symbol, before = match[0], self._text[match.start() - 1]
        if symbol in "—–" or (symbol == "-" and before == " "):
            return self._emit(symbol, "-" if before.isdigit() else ", ")
        return self._emit(symbol, symbol if symbol in _SPOKEN_SYMBOLS else "" if symbol in "*\"'’”)`" else " ")
