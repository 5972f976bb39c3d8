from pathlib import Path

import pytest

from indwell.seeing.questions import asks_to_see, mentions_screen

LABELLED = Path(__file__).with_name("questions.txt").read_text(encoding="utf-8").splitlines()[1:]


def test_only_requests_to_look_open_a_camera():
    assert [line for line in LABELLED if bool(asks_to_see(line[2:])) != line.startswith("+")] == []


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("WHAT DO YOU SEE", "en"),
        ("what’s on my screen", "en"),
        ("I moved you. What do you see, Ballast?", "en"),
        ("Was siehst du?", "de"),
        ("", None),
        ("A long letter. " * 30 + "What do you see?", None),
    ],
)
def test_the_language_is_given(text, code):
    assert asks_to_see(text) == code


def test_a_question_can_choose_the_shared_screen():
    assert [mentions_screen(text) for text in ("Was ist auf dem Bildschirm?", "What am I holding?")] == [True, False]
