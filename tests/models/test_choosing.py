import pytest

from indwell.home import cache_folder
from indwell.models.arbiter import Arbiter
from indwell.models.catalogue import Style
from indwell.models.embedded import EmbeddedModel
from indwell.models.language_model import Message
from indwell.models.store import Store

SIDE = {"type": "object", "properties": {"side": {"enum": ["left", "right"]}}, "required": ["side"]}
TOOLS = [{"type": "function", "function": {"name": "turn", "description": "Turn to one side.", "parameters": SIDE}}]


@pytest.mark.models
async def test_the_embedded_model_can_only_choose_what_is_offered_and_keeps_its_cache(tmp_path):
    model = EmbeddedModel(Style(), Arbiter(2), tmp_path, 120)
    await model.start(Store(cache_folder()).fetch("smollm2-360m"))
    try:
        messages = [Message("system", "You are a robot. " * 10), Message("user", "Turn to the left, please.")]
        calls = await model.choose(messages, TOOLS, 'Answer with "asked_for": true.')
        assert calls and all(call.name == "turn" and call.arguments["side"] in ("left", "right") for call in calls)
        await model.next_pieces(messages)
        assert model.reused_tokens > 50
    finally:
        await model.sidecar.close()
