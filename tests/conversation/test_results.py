import pytest

from indwell.conversation.results import MAX_CHARACTERS, read_out
from indwell.languages import load_language

PHRASES = load_language("en").phrases


@pytest.mark.parametrize(
    ("output", "said"),
    [
        ('{"now": {"degrees_celsius": 14, "sky": "rain"}}', "Degrees celsius: 14. Sky: rain."),
        ("It is noon.", "It is noon."),
        ('{"ok": true}', "Done."),
        ('{"ok": true, "count": 0}', "Count: 0."),
        ("", "Done."),
        ('{"ok": false}', "That didn't work."),
        ('{"error": "no such city"}', "That didn't work. No such city."),
    ],
)
def test_a_result_is_read_out_as_it_is(output, said):
    assert read_out(output, PHRASES) == said


@pytest.mark.parametrize("output", ["[" * 5000, "word " * 1500, str(list(range(1000)))])
def test_a_long_result_is_cut_short(output):
    assert 0 < len(read_out(output, PHRASES)) <= MAX_CHARACTERS + 1
