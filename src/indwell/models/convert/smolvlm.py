"""Hugging Face weights of SmolVLM to two 8-bit GGUF files: the decoder, and the projector that reads a picture.

llama.cpp's own SmolVLM projector reads even a small picture twice, as a tile and as a whole, and reading is nearly
all of an answer's time. Its LFM2 projector has the same encoder and reads once, so the weights are written as that.
"""

import json
from pathlib import Path
from typing import Any

import gguf
import numpy as np

from indwell.models.convert.llama import Kind, Tensors, add_decoder, decoder_writer, finish, read_tensors

# SmolVLM expects <fake_token_around_image><global-img>, the picture, and <fake_token_around_image>.
# LFM2's projector adds the last two under its own names, and the template adds the first.
_RESPELLED = {"<global-img>": "<|image_start|>", "<fake_token_around_image>": "<|image_end|>"}
_TEMPLATE = (
    "<|im_start|>{% for message in messages %}{% if message.role == 'user' %}"
    "User:<|image_end|>{{ message.content }}<end_of_utterance>\n"
    "{% else %}Assistant: {{ message.content }}<end_of_utterance>\n{% endif %}{% endfor %}"
    "{% if add_generation_prompt %}Assistant:{% endif %}"
)


def convert(source: Path, target: Path) -> None:
    config = json.loads((source / "config.json").read_bytes())
    end = json.loads((source / "generation_config.json").read_bytes())["eos_token_id"]
    text = config["text_config"] | {"eos_token_id": end}
    writer = decoder_writer(source, target / "model.gguf", text, _RESPELLED)
    writer.add_chat_template(_TEMPLATE)
    tensors = read_tensors(source, "model.text_model.", "lm_head.")
    add_decoder(writer, text, ((name.replace("text_model.", ""), each) for name, each in tensors), Kind.Q8_0)
    finish(writer)
    _write_projector(source, target / "mmproj.gguf", config)


def _write_projector(source: Path, file: Path, config: dict[str, Any]) -> None:
    vision, pixels = config["vision_config"], json.loads((source / "preprocessor_config.json").read_bytes())
    writer = gguf.GGUFWriter(file, "clip")
    writer.add_clip_has_vision_encoder(True)
    writer.add_clip_projector_type(gguf.VisionProjectorType.LFM2)
    writer.add_vision_projection_dim(config["text_config"]["hidden_size"])
    writer.add_vision_projector_scale_factor(config["scale_factor"])
    writer.add_vision_image_size(vision["image_size"])
    writer.add_vision_patch_size(vision["patch_size"])
    writer.add_vision_embedding_length(vision["hidden_size"])
    writer.add_vision_feed_forward_length(vision["intermediate_size"])
    writer.add_vision_block_count(vision["num_hidden_layers"])
    writer.add_vision_head_count(vision["num_attention_heads"])
    writer.add_vision_attention_layernorm_eps(vision["layer_norm_eps"])
    writer.add_vision_use_gelu(True)
    writer.add_vision_image_mean(pixels["image_mean"])
    writer.add_vision_image_std(pixels["image_std"])
    for name, tensor in _projector_tensors(source, vision["num_hidden_layers"]):
        is_matrix = tensor.ndim == 2 and not name.startswith(("v.position", "mm.2"))
        kind = Kind.Q8_0 if is_matrix else Kind.F32
        writer.add_tensor(name, gguf.quants.quantize(tensor, kind), raw_dtype=kind)
    finish(writer)


def _projector_tensors(source: Path, layers: int) -> Tensors:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.MMPROJ, layers)
    for name, tensor in read_tensors(source, "model.vision_model."):
        yield str(names.get_name(name, try_suffixes=(".weight", ".bias"))), tensor
    # One linear layer as two with a GELU between them: gelu(x) - gelu(-x) is x.
    [(_, connector)] = read_tensors(source, "model.connector.")
    identity = np.eye(width := len(connector), dtype=np.float32)
    yield "mm.1.weight", np.vstack([connector, -connector])
    yield "mm.1.bias", np.zeros(2 * width, np.float32)
    yield "mm.2.weight", np.hstack([identity, -identity])
    yield "mm.2.bias", np.zeros(width, np.float32)
