"""Hugging Face weights of the SmolLM2 family to a 4-bit GGUF file."""

import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  (teaches numpy bfloat16)
import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

Kind = gguf.GGMLQuantizationType
Tensors = Iterable[tuple[str, NDArray[np.float32]]]


def convert(source: Path, target: Path) -> None:
    config = json.loads((source / "config.json").read_bytes())
    writer = decoder_writer(source, target / "model.gguf", config)
    writer.add_chat_template(json.loads((source / "tokenizer_config.json").read_bytes())["chat_template"])
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q4_0)
    add_decoder(writer, config, read_tensors(source), Kind.Q4_0)
    finish(writer)


def read_tensors(source: Path, *prefixes: str) -> Iterator[tuple[str, NDArray[np.float32]]]:
    with safe_open(source / "model.safetensors", "np") as weights:
        for name in weights.keys():  # noqa: SIM118  (not a dict)
            if name.startswith(prefixes or ""):
                yield name, weights.get_tensor(name).astype(np.float32)


def decoder_writer(
    source: Path, file: Path, config: dict[str, Any], respelled: Mapping[str, str] = {}
) -> gguf.GGUFWriter:
    writer = gguf.GGUFWriter(file, "llama")
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    _write_tokenizer(writer, source, config, respelled)
    return writer


def add_decoder(writer: gguf.GGUFWriter, config: dict[str, Any], tensors: Tensors, matrices: Kind) -> None:
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, stored in tensors:
        tensor = stored
        if count := heads.get(name.split(".")[-2]):
            # llama.cpp rotates adjacent pairs; Hugging Face rotates the two halves of a head.
            tensor = tensor.reshape(count, 2, -1, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)
        kind = Kind.F32 if tensor.ndim == 1 else Kind.Q8_0 if "embed_tokens" in name else matrices
        gguf_name = names.get_name(name, try_suffixes=(".weight",))
        writer.add_tensor(str(gguf_name), gguf.quants.quantize(tensor, kind), raw_dtype=kind)


def finish(writer: gguf.GGUFWriter) -> None:
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _write_tokenizer(
    writer: gguf.GGUFWriter, source: Path, config: dict[str, Any], respelled: Mapping[str, str]
) -> None:
    tokenizer = json.loads((source / "tokenizer.json").read_bytes())
    vocabulary = tokenizer["model"]["vocab"] | (special := {t["content"]: t["id"] for t in tokenizer["added_tokens"]})
    tokens = sorted(vocabulary, key=vocabulary.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([respelled.get(token, token) for token in tokens])
    writer.add_token_types([gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in tokens])
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
