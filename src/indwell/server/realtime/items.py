"""A client's items as entries of the conversation."""

import asyncio
from collections.abc import Sequence

from indwell.audio import HEARING_RATE, MAX_UTTERANCE_S, Sound, from_pcm
from indwell.conversation import events
from indwell.conversation.history import Entry, ToolUse, new_id
from indwell.conversation.prompt import checked_message
from indwell.conversation.service import Conversation
from indwell.conversation.turn import hear_recording
from indwell.errors import BadInput
from indwell.seeing.images import bounded
from indwell.server.realtime import requests


def named(entries: Sequence[Entry], item_id: str) -> Entry:
    if entry := next((entry for entry in reversed(entries) if entry.id == item_id), None):
        return entry
    raise BadInput("The conversation has no item with that id.", code="conversation_item_not_found")


def awaiting(entries: Sequence[Entry], call_id: str) -> ToolUse:
    use = next((entry.tool for entry in reversed(entries) if entry.tool and entry.tool.id == call_id), None)
    if not use or use.output is not None:
        cause = "has had its result already" if use else "is not in the conversation"
        raise BadInput(f"The call '{call_id}' {cause}. Send one result for each call.", code="invalid_tool_call_id")
    return use


def call_entry(item: requests.FunctionCall) -> Entry:
    use = ToolUse(item.name, item.arguments, item.call_id or new_id("call"))
    return Entry("assistant", "", item.id or new_id("item"), tool=use)


def output_entry(item: requests.FunctionOutput, use: ToolUse) -> Entry:
    use.output = item.output
    return Entry("system", "", item.id or new_id("item"), tool=use)


async def message_entry(item: requests.Message, conversation: Conversation, rate: int) -> Entry | events.Heard:
    """One with audio comes as what was heard."""
    entry = Entry(item.role, item.text, item.id or new_id("item"))
    if images := [part.image_url or b"" for part in item.content if part.type == "input_image"]:
        if len(images) > 1 or item.role != "user":
            raise BadInput("An image must be the user's, and an item holds one at most.", code="invalid_image")
        entry.image = await asyncio.to_thread(bounded, images[0])
    if pcm := b"".join(part.sound for part in item.content):
        sound = Sound(from_pcm(pcm), rate)
        if sound.seconds > MAX_UTTERANCE_S or item.role != "user":
            raise BadInput(f"Audio must be the user's, and at most {MAX_UTTERANCE_S // 60} minutes long.")
        heard = await hear_recording(conversation, Sound(sound.at(HEARING_RATE), HEARING_RATE))
        entry.text = checked_message(f"{entry.text} {heard.text}")
        return events.Heard(entry, heard.language, sound.seconds)
    entry.text = "" if entry.image and not entry.text.strip() else checked_message(entry.text)
    return entry


async def entries_for(items: Sequence[requests.Item], conversation: Conversation, rate: int) -> list[Entry]:
    """A response's own input. The conversation is only read."""
    parts = [part for item in items if isinstance(item, requests.Message) for part in item.content]
    if sum(part.type == "input_image" for part in parts) > 1:
        raise BadInput("A response looks at one image at most.", code="invalid_image")
    entries: list[Entry] = []
    for item in items:
        match item:
            case requests.Reference():
                entries.append(named(conversation.history.entries, item.id))
            case requests.FunctionCall():
                entries.append(call_entry(item))
            case requests.FunctionOutput():
                use = awaiting(entries, item.call_id)
                entries.append(output_entry(item, ToolUse(use.name, use.arguments, use.id)))
            case requests.Message():
                made = await message_entry(item, conversation, rate)
                entries.append(made.entry if isinstance(made, events.Heard) else made)
    return entries
