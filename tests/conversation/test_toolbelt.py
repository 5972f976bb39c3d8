import pytest

from indwell.conversation.toolbelt import Toolbelt
from indwell.languages import load_language

NAMES = ["get_current_weather", "getTime", "turn_on_lights", "turn_off_lights", "set_timer", "delete_file", "123"]
BELT = Toolbelt(tuple({"function": {"name": name}} for name in NAMES))


@pytest.mark.parametrize(
    ("message", "name"),
    [
        ("What's the weather in Oslo?", "get_current_weather"),
        ("Tell me the time.", "getTime"),
        ("Wren, could you please turn the light off?", "turn_off_lights"),
        ("Set a timer for ten minutes.", "set_timer"),
        ("The weather is lovely.", None),
        ("Don't turn on the lights.", None),
        ("How do I delete a file?", None),
        ("She told me to turn on the lights.", None),
        ("?", None),
    ],
)
def test_a_small_model_is_shown_only_the_tool_that_is_asked_for(message, name):
    shown = BELT.named_in(message, load_language("en"), "Wren")
    assert [tool["function"]["name"] for tool in shown] == ([name] if name else [])
