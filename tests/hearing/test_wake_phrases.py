import pytest

from indwell.hearing.wake.phrases import after_phrase, without_name
from indwell.languages import load_language


@pytest.mark.parametrize(
    ("text", "rest"),
    [
        ("Wren.", ""),
        ("Hey, Ren!", ""),
        ("Wren what time is it?", "What time is it?"),
        ("Okay so Ren can you help?", "Can you help?"),
        ("When, what time is it?", "What time is it?"),
        ("When what time is it?", "What time is it?"),
        ("Wren, is it raining?", "Is it raining?"),
        ("What time is it, Wren?", "What time is it?"),
        ("Good night Ren.", "Good night."),
        ("When is dinner?", None),
        ("Hey, when can you come?", None),
        ("When?", None),
        ("Fine, but, when?", None),
        ("Rent is due.", None),
        ("We have to pay rent.", None),
        ("Wren is a bird.", None),
        ("Wren's voice is nice.", None),
        ("I saw a wren.", None),
        ("I told Wren about it.", None),
        ("", None),
        ("...", None),
    ],
)
def test_the_name_counts_when_it_is_said_to_the_character(text, rest):
    assert without_name(text, "Wren", load_language("en"), ended=True) == rest


@pytest.mark.parametrize(
    ("text", "name", "code", "rest"),
    [
        ("Captain Ballast, how are you?", "Captain Ballast", "en", "How are you?"),
        ("How are you, Balast?", "Captain Ballast", "en", "How are you?"),
        ("Mary Anne, sit.", "Mary-Anne", "en", "Sit."),
        ("The weather is fine.", "The Doctor", "en", None),
        ("Hello.", "☃", "en", None),
        ("Du, Ren, wie spät ist es?", "Wren", "de", "Wie spät ist es?"),
        ("Wenn es regnet, bleiben wir.", "Wren", "de", None),
    ],
)
def test_other_names_and_languages(text, name, code, rest):
    assert without_name(text, name, load_language(code), ended=True) == rest


@pytest.mark.parametrize("text", ["Wren", "Thanks Wren"])
def test_unfinished_speech_may_yet_turn_out_to_be_about_the_character(text):
    assert without_name(text, "Wren", load_language("en"), ended=False) is None


@pytest.mark.parametrize(
    ("text", "fired", "rest"),
    [
        ("Hey, Javis.", True, ""),
        ("a secret. Hey Jarvis, what time is it?", True, "What time is it?"),
        ("Hey Javi is it raining?", True, "Is it raining?"),
        ("A jar vis, sit.", True, "Sit."),
        ("Hey Travis, who is Jarvis?", True, "Who is Jarvis?"),
        ("Nothing like it.", True, None),
        ("Hey Jarvis, sit.", False, "Sit."),
        ("Hey Marvin, sit.", False, None),
        ("I said hey Jarvis twice.", False, None),
    ],
)
def test_the_phrase_is_cut_off_with_all_before_it(text, fired, rest):
    assert after_phrase(text, "Hey Jarvis", fired=fired) == rest
