from itertools import pairwise

import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

from indwell.languages import load_language
from indwell.speaking import splitter
from indwell.speaking.splitter import MAX_SENTENCE_CHARACTERS, Emotion, SentenceEnd, Splitter, Text


def new_splitter(language="en"):
    return Splitter(load_language(language), ["neutral", "happy", "sad", "curious"], "Wren")


def split(chunks, language="en"):
    machine = new_splitter(language)
    return [part for chunk in chunks for part in machine.feed(chunk)] + machine.finish()


def shown(parts):
    return "".join(part.shown for part in parts if isinstance(part, Text))


def spoken(parts):
    """With ¶ at each sentence end."""
    return "".join("¶" if part == SentenceEnd() else getattr(part, "spoken", "") for part in parts)


def split_every_way(text, language="en"):
    whole = split([text], language)
    assert split(text, language) == whole
    for cut in range(1, len(text)):
        assert split([text[:cut], text[cut:]], language) == whole
    return whole


MARKDOWN = [
    ("**Bold** and *very* nice.", "Bold and very nice."),
    ("***Really*** un**believ**able", "Really unbelievable"),
    ("It is *so **very** good*, **bold *inner* text**", "It is so very good, bold inner text"),
    ("It is _so_ __big__, ~~not~~ snake_case", "It is so big, not snake case"),
    ("*really* good idea", "really good idea"),
    ("*Maybe* I will.", "Maybe I will."),
    ("*sad* songs help", "sad songs help"),
    ("Read *The Long Pause* now.", "Read The Long Pause now."),
    ("**Note:** it works. **Yes.** Go", "Note: it works.¶Yes.¶Go"),
    ("# Title\n\n> Quoted\n\n---\nText", "Title¶Quoted¶Text"),
    ("- one\n  - two\n* three\n+ four\n• five", "one¶two¶three¶four¶five"),
    ("1. Tea\n   1. Green\n   2. Black\n2) Milk", "Tea¶Green¶Black¶Milk"),
    ("### 1. Tea\n**2.** Milk\n**3. Jam**", "Tea¶Milk¶Jam"),
    ("Use:\n```py\nx = 1. # Go\n```\nDone.", "Use:¶Done."),
    ("Use this ```sh\nls. Never closed", "Use this"),
    ("```\n~~~\ncode\n```\nDone\n~~~\ncode\n~~~", "Done"),
    ("Hello~~~ How are you?", "Hello How are you?"),
    ("Run `ls` or `ls -la`.", "Run ls or."),
    ("Here:\n| a | b |\n|---|---|\n| 1 | 2 |\nDone", "Here:¶Done"),
    ("One<br>two <b>three</b>.", "One two three."),
]
LINKS = [
    ("See [the docs](https://a.org/b_(c)) now.", "See the docs now."),
    ("![a cat](cat.png) Cute [https://a.org](https://a.org)", "Cute"),
    ("Go to https://a.org/x?y=1. Then rest", "Go to.¶Then rest"),
    ("Look (www.a.org/A_(b)_c), or <https://a.org> too", "Look, or too"),
    ("Try example.com/a/b today", "Try today"),
    ("Mail bob@example.com. Thanks", "Mail bob@example.com.¶Thanks"),
    ("It is true [1].", "It is true."),
]
EMOJI = [
    ("Hi 😊, you 😊! 👍🏽 So😊good", "Hi, you!¶So good"),
    ("👨‍👩‍👧 Home 🇩🇪 sweet ❤️ home ℹ️ ‼️", "Home sweet home"),
    ("1️⃣ First #️⃣ then 2⃣", "First then"),
    ("Hi :) you :D there <3 :smile: fine ;).", "Hi you there fine."),
]
DIRECTIONS = [
    ("*smiles* Hi. *waves a wing* Bye *winks*.", "Hi.¶Bye."),
    ("*Looks around* Hi. *Waves* Bye. *Looks up* I see", "Hi.¶Bye.¶I see"),
    ("**smiles warmly** Hi", "Hi"),
    ("(waves happily) Hi (laughs), you. (Smiling) Yes", "Hi, you.¶Yes"),
    ("[looks around] Hi", "Hi"),
    ("Hi! *smiles and", "Hi!"),
    ("Paris (the capital) is big. (It is.) Yes", "Paris the capital is big.¶It is.¶Yes"),
]
NUMBERS = [
    ("Pi is 3.14. In 1999. Then", "Pi is 3.14.¶In 1999.¶Then"),
    ("At 3:30 p.m. we go at 5 p.m. Then", "At 3:30 p.m we go at 5 p.m.¶Then"),
    ("$5.50, or €1,000, is 50%.", "5.50 dollars, or 1,000 euros, is 50%."),
    ("Take 5-10 or 5–10.", "Take 5 to 10 or 5 to 10."),
    (".5 or -5°C (-2) or −1", ".5 or -5°C -2 or −1"),
    ("2*3 = 6 and 2 * 3 too", "2 × 3 = 6 and 2 × 3 too"),
    ("42. That is it.", "42.¶That is it."),
]
PUNCTUATION = [
    *((f"lately{dash}jazz", "lately, jazz") for dash in (" — ", "—", " – ", " - ", " -- ", "--", ", — ")),
    ("J. K. Rowling met J.R.R. Tolkien. So did I. Yes", "J K Rowling met J.R.R Tolkien.¶So did I.¶Yes"),
    ("Dr. Who, e.g. Tom. E.g. Sam", "Doctor Who, for example Tom.¶for example Sam"),
    ("The U.S. has pears etc. and more", "The U.S has pears etc, and more"),
    ("hello there. how are you", "hello there.¶how are you"),
    ("Well... maybe. Hmm… Yes?! No", "Well, maybe.¶Hmm…¶Yes?!¶No"),
    ('"Hi!" she said. "It’s well-known." Yes', "Hi, she said.¶It’s well-known.¶Yes"),
    ("你好。今天3.5度！好吗？", "你好。¶今天3.5度！¶好吗？"),
    ("「はい。」そう。안녕. 네.", "はい。¶そう。¶안녕.¶네."),
    ("नमस्ते। ठीक", "नमस्ते।¶ठीक"),
]
GERMAN = [
    ("Am 3. Mai 1990. Gut", "Am 3. Mai 1990.¶Gut"),
    ("1. Mai ist frei.", "1. Mai ist frei."),
    ("So:\n1. Tee\n2. Milch", "So:¶Tee¶Milch"),
    ("Obst, z.B. Äpfel, z. B. Birnen, d. h. viel", "Obst, zum Beispiel Äpfel, zum Beispiel Birnen, das heißt viel"),
    ("„Hallo.“ Am 3.10.1990 „so“, 3,5.", "Hallo.¶Am 3.10.1990 so, 3,5."),
]


@pytest.mark.parametrize(
    ("language", "text", "said"),
    [("en", *case) for case in MARKDOWN + LINKS + EMOJI + DIRECTIONS + NUMBERS + PUNCTUATION]
    + [("de", *case) for case in GERMAN],
)
def test_all_is_shown_and_only_words_are_spoken(language, text, said):
    parts = split_every_way(text, language)
    assert (shown(parts), spoken(parts)) == (text, said + "¶")
    assert not any(isinstance(part, Emotion) for part in parts)


TAGS = [
    *("[happy] ", "[Happy]", "[[happy]] ", "[ happy ]\n", "(happy) ", "{happy} ", "<happy>", "<happy/> ", "*happy* "),
    *("[emotion: happy] ", "<emotion>happy</emotion> ", "[happy ", "[happy\n", "**[happy]** ", "[happy, excited] "),
    *("Emotion: happy\n", "Wren: [happy] ", "[happy] Wren: "),
]
UNWANTED = [
    *("<think>Hm. [sad] *x*</think>", "<THINK>\n```\n</THINK>\n\n", "[THINK]Hm[/THINK] ", "</think>", "[thinking] "),
    *("Wren: ", "**Wren:** ", "**wren**: ", "Assistant:\n", "<think></think>Wren: ", "[excited] ", " \r\n\0"),
]


@pytest.mark.parametrize(
    ("text", "left", "said", "emotions"),
    [
        *((f"{tag}Hi there.", "Hi there.", "Hi there.¶", ["happy"]) for tag in TAGS),
        *((f"{start}Hi there.", "Hi there.", "Hi there.¶", []) for start in UNWANTED),
        ("<happy>Hi.</happy> [sad] Oh [curious].\n", "Hi. Oh.", "Hi.¶Oh.¶", ["happy", "sad", "curious"]),
        ("Hi.[sad]Oh [excited]you<think>x</think>two", "Hi. Oh you two", "Hi.¶Oh you two¶", ["sad"]),
        ("[happy](smiles) Hi", "(smiles) Hi", "Hi¶", ["happy"]),
        ("[happy](https://a.org)", "[happy](https://a.org)", "happy¶", []),
        ("Wren is me. Wren: a bird<|im_end|>", "Wren is me. Wren: a bird", "Wren is me.¶Wren: a bird¶", []),
        ("Hi. <think>Never closed. Hm", "Hi.", "Hi.¶", []),
        ("Hi\n- ", "Hi\n-", "Hi¶", []),
        ("*sad*", "", "", ["sad"]),
        ("", "", "", []),
    ],
)
def test_tags_thoughts_and_prefixes_are_lifted_out(text, left, said, emotions):
    parts = split_every_way(text)
    assert (shown(parts), spoken(parts)) == (left, said)
    assert [part.name for part in parts if isinstance(part, Emotion)] == emotions


@pytest.mark.parametrize("before", ["", "[happy] ", "Well, ", "Yes. ", "Yes\n- ", "*smiles* ", "5 "])
def test_a_word_is_released_by_the_one_character_after_it(before):
    words = ["I", "Wren", "Assistant", "Emotion", "Feeling", "Happy", "It's", "Http", "Dr", "Über", "X-ray", "好"]
    for word, after in [(word, after) for word in words for after in " ,!?;\n"] + [("12", " "), ("e", " ")]:
        machine = new_splitter()
        said = spoken([part for character in before + word + after for part in machine.feed(character)])
        assert said.rstrip(",;¶").endswith(word), (word, after)


@pytest.mark.parametrize("unit", ["word ", "好", "x", "a+", "%"])
def test_an_endless_sentence_is_cut_and_nothing_is_lost(unit):
    text = "So " + unit * 900
    sentences = spoken(split([text])).split("¶")
    assert max(map(len, sentences)) < 2.2 * MAX_SENTENCE_CHARACTERS
    assert sum(map(str.isalpha, "".join(sentences))) == sum(map(str.isalpha, text))


def test_an_address_of_any_length_is_not_spoken():
    assert spoken(split(f"See https://a.org/{'path/' * 200} now")) == "See now¶"


FRAGMENTS = [
    *"*_`~#|[](){}<>\\.,:;!?…—–-/@&'\"$%=\n\0 。好1ISaz",
    *("  ", " ", "**", "```", "~~~", "](", "://", "https://", "www.", "a.org", "<think>", "</think>", "<|", "|>"),
    *("[happy]", "happy", "sad", "emotion: ", "<emotion>", "Wren:", "smiles", "Hello", "you ", "Dr", "e.g", "z. B"),
    *("1. ", "3.5", "- ", ":)", "😊", "👨‍👩‍👧", "🇩🇪", "1️⃣", "❤️", "ℹ", "👍🏽", "ß", "İ", "\u0301"),
]
TEXTS = st.lists(st.sampled_from(FRAGMENTS), min_size=4, max_size=40).map("".join) | st.text()
LANGUAGES = st.sampled_from(["en", "de"])


@given(TEXTS, st.sets(st.integers(0, 80)), LANGUAGES)
def test_any_text_gives_the_same_parts_however_it_is_cut(text, cuts, language):
    chunks = [text[start:end] for start, end in pairwise([0, *sorted(cuts), None])]
    assert split(chunks, language) == split(text, language) == split([text], language)


@given(TEXTS, LANGUAGES)
def test_speech_is_tidy_sentences_without_markup_or_emoji(text, language):
    parts = split([text], language)
    *sentences, unended = spoken(parts).split("¶")
    assert not unended
    for sentence in sentences:
        assert not regex.search(r"[*_`~#|\[\](){}<>\\\0\n\p{Extended_Pictographic}\p{RI}\u200d\ufe0f\u20e3]", sentence)
        assert not regex.search(r"^$|^ | $|  | [,!?]", sentence)
    assert shown(parts) == shown(parts).strip()
    assert "\0" not in shown(parts)


@pytest.mark.parametrize(
    ("start", "unit"),
    [("", unit) for unit in ("*", "[a ", "(a ", "<a ", "*a ", "`a\n", ".", " ", "a", "ab.", "1,", "#", "[sad]")]
    + [("Wren", "*"), ("https://", "a."), ("[a](", "(bbb)"), ("<think>", "</"), ("```", "a"), ("a.", " "), ("|", "a")],
)
def test_work_grows_in_step_with_the_text(start, unit, monkeypatch):
    """Each attempt at a rule is charged for all the text that it could read."""
    work, real_compile = 0, splitter._compile

    class Counted:
        def __init__(self, pattern):
            self.pattern = real_compile(pattern)

        def __getattr__(self, name):
            return getattr(self.pattern, name)

        def match(self, text, position=0, **options):
            nonlocal work
            work += 1 + len(text) - position
            return self.pattern.match(text, position, **options)

    monkeypatch.setattr(splitter, "_compile", Counted)
    machine, totals = new_splitter(), []
    machine.feed(start)
    for _ in range(3):
        for character in unit * (600 // len(unit)):
            machine.feed(character)
        totals.append(work)
    _, second, third = (after - before for before, after in pairwise([0, *totals]))
    assert 0 < third < 1.2 * second
