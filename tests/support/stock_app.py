"""What the Reachy Mini conversation app declares and answers, as far as a server can tell."""

import io
import json
from base64 import b64encode

from PIL import Image


def tool(name, **properties):
    return {
        "type": "function",
        "name": name,
        "description": name,
        "parameters": {"type": "object", "properties": properties},
    }


def one_of(*values):
    return {"type": "string", "enum": list(values)}


TOOLS = [
    tool("move_head", direction=one_of("left", "right", "up", "down", "front")),
    tool("play_emotion", emotion=one_of("happy", "sad", "surprised", "yes", "no")),
    tool("dance", move=one_of("simple_nod", "dizzy_spin")),
    tool("stop_dance", dummy={"type": "boolean"}),
    tool("head_tracking", enabled={"type": "boolean"}),
    tool("camera", question={"type": "string"}),
    tool("remember", fact={"type": "string"}),
    tool("pollen_robotics_reachy_mini_weather_tool__get_weather", place={"type": "string"}),
]


def output(call, **result):
    return {"type": "function_call_output", "call_id": call.call_id, "output": json.dumps(result)}


def picture(colour="red", size=(640, 480), kind="JPEG"):
    Image.new("RGB", size, colour).save(file := io.BytesIO(), kind)
    return file.getvalue()


def image_item(data, *text):
    image = {"type": "input_image", "image_url": f"data:image/jpeg;base64,{b64encode(data).decode()}"}
    return {"type": "message", "role": "user", "content": [image, *({"type": "input_text", "text": t} for t in text)]}
