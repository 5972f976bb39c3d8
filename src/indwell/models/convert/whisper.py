"""Hugging Face Whisper weights to an int8 CTranslate2 model."""

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import WhisperSpec
from numpy.typing import NDArray
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from indwell.models.convert.whisper_decoder import convert_decoder


class _Weights:
    """Copies named tensors into the layers of a CTranslate2 specification."""

    def __init__(self, path: Path) -> None:
        self._tensors = load_file(path)

    def get(self, name: str) -> NDArray[np.float32]:
        return self._tensors[f"model.{name}"].astype(np.float32)

    def norm(self, spec: Any, name: str) -> None:
        spec.gamma, spec.beta = self.get(f"{name}.weight"), self.get(f"{name}.bias")

    def linear(self, spec: Any, *names: str) -> None:
        """Fill one layer from several, fused row-wise. Key projections have no bias of their own."""
        weights = [self.get(f"{name}.weight") for name in names]
        biases = [
            np.zeros(len(weight), np.float32) if name.endswith("k_proj") else self.get(f"{name}.bias")
            for name, weight in zip(names, weights, strict=True)
        ]
        spec.weight, spec.bias = np.concatenate(weights), np.concatenate(biases)

    def attention(self, spec: Any, name: str, fused: tuple[str, ...]) -> None:
        self.norm(spec.layer_norm, f"{name}_layer_norm")
        for linear, group in zip(spec.linear, (*fused, "out"), strict=True):
            self.linear(linear, *(f"{name}.{part}_proj" for part in group.split()))

    def stack(self, spec: Any, side: str) -> None:
        spec.position_encodings.encodings = self.get(f"{side}.embed_positions.weight")
        self.norm(spec.layer_norm, f"{side}.layer_norm")
        for index, layer in enumerate(spec.layer):
            name = f"{side}.layers.{index}"
            self.attention(layer.self_attention, f"{name}.self_attn", ("q k v",))
            if side == "decoder":
                self.attention(layer.attention, f"{name}.encoder_attn", ("q", "k v"))
            self.norm(layer.ffn.layer_norm, f"{name}.final_layer_norm")
            self.linear(layer.ffn.linear_0, f"{name}.fc1")
            self.linear(layer.ffn.linear_1, f"{name}.fc2")


def convert(source: Path, target: Path) -> None:
    config = json.loads((source / "config.json").read_bytes())
    generation = json.loads((source / "generation_config.json").read_bytes())
    weights = _Weights(source / "model.safetensors")
    spec = WhisperSpec(
        config["encoder_layers"],
        config["encoder_attention_heads"],
        config["decoder_layers"],
        config["decoder_attention_heads"],
    )
    weights.stack(spec.encoder, "encoder")
    weights.linear(spec.encoder.conv1, "encoder.conv1")
    weights.linear(spec.encoder.conv2, "encoder.conv2")
    weights.stack(spec.decoder, "decoder")
    spec.decoder.embeddings.weight = spec.decoder.projection.weight = weights.get("decoder.embed_tokens.weight")

    tokenizer = Tokenizer.from_file(str(source / "tokenizer.json"))
    spec.register_vocabulary([tokenizer.id_to_token(index) for index in range(config["vocab_size"])])
    spec.config.suppress_ids = generation["suppress_tokens"]
    spec.config.suppress_ids_begin = generation["begin_suppress_tokens"]
    spec.config.lang_ids = sorted(generation["lang_to_id"].values())
    spec.config.alignment_heads = generation["alignment_heads"]
    spec.validate()
    spec.optimize("int8")
    spec.save(str(target))
    shutil.copy(source / "tokenizer.json", target)
    convert_decoder(weights.get, config["decoder_layers"], target)
