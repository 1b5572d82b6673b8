"""Writes the published weights in the formats of llama.cpp and whisper.cpp."""

import json
import struct
from pathlib import Path
from typing import Any

import numpy as np
from exports import SMOL, WHISPER, made, published
from numpy.typing import NDArray

WHISPER_NAMES = (
    ("model.", ""),
    ("layers.", "blocks."),
    ("self_attn_layer_norm", "attn_ln"),
    ("encoder_attn_layer_norm", "cross_attn_ln"),
    ("final_layer_norm", "mlp_ln"),
    ("self_attn", "attn"),
    ("encoder_attn", "cross_attn"),
    ("q_proj", "query"),
    ("k_proj", "key"),
    ("v_proj", "value"),
    ("out_proj", "out"),
    ("fc1", "mlp.0"),
    ("fc2", "mlp.2"),
    ("embed_positions.weight", "positional_embedding"),
    ("embed_tokens", "token_embedding"),
    ("encoder.layer_norm", "encoder.ln_post"),
    ("decoder.layer_norm", "decoder.ln"),
)


def read(repository: str) -> tuple[dict[str, Any], dict[str, NDArray[np.float32]]]:
    from safetensors.torch import load_file

    folder = published(repository)
    weights = {k: v.float().numpy() for k, v in load_file(folder / "model.safetensors").items()}
    return json.loads((folder / "config.json").read_bytes()), weights


def write_llama(to: Path) -> None:
    """With no tokenizer, since the race has ids."""
    import gguf

    config, weights = read(SMOL)
    out = gguf.GGUFWriter(to, "llama")
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    out.add_block_count(config["num_hidden_layers"])
    out.add_context_length(config["max_position_embeddings"])
    out.add_embedding_length(config["hidden_size"])
    out.add_feed_forward_length(config["intermediate_size"])
    out.add_head_count(heads["q_proj"])
    out.add_head_count_kv(heads["k_proj"])
    out.add_layer_norm_rms_eps(config["rms_norm_eps"])
    out.add_rope_freq_base(config["rope_theta"])
    out.add_vocab_size(config["vocab_size"])
    out.add_tokenizer_model("none")
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, values in weights.items():
        # llama.cpp rotates neighbours, where the model rotates halves.
        if count := heads.get(name.split(".")[-2]):
            values = (
                values.reshape(count, 2, -1, values.shape[1]).swapaxes(1, 2).reshape(values.shape)
            )
        out.add_tensor(names.get_name(name, try_suffixes=(".weight",)), values)
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()


def llama_file(kind: str) -> Path:
    import llama_cpp

    def make(to: Path) -> None:
        write_llama(floats := to.with_name("floats.gguf"))
        how = llama_cpp.llama_model_quantize_default_params()
        how.ftype = getattr(llama_cpp, f"LLAMA_FTYPE_MOSTLY_{kind}")
        if llama_cpp.llama_model_quantize(bytes(floats), bytes(to), how) != 0:
            raise SystemExit("error: llama.cpp could not quantize the model")

    return made(f"smol_{kind}.gguf", make)


def write_whisper(to: Path, filters: NDArray[np.float32]) -> None:
    """In Q8_0."""
    import gguf
    from tokenizers import Tokenizer

    config, weights = read(WHISPER)
    sizes = [config["vocab_size"]]
    for side, length in (("encoder", "max_source_positions"), ("decoder", "max_target_positions")):
        sizes += [
            config[key] for key in (length, "d_model", f"{side}_attention_heads", f"{side}_layers")
        ]
    q8_0_of_version_2 = 2007
    tokenizer = Tokenizer.from_file(str(published(WHISPER) / "tokenizer.json"))
    words = [tokenizer.decode([i]).encode() for i in range(tokenizer.token_to_id("<|endoftext|>"))]
    with to.open("wb") as out:
        out.write(
            b"lmgg" + struct.pack("13i", *sizes, len(filters), q8_0_of_version_2, *filters.shape)
        )
        out.write(filters.tobytes() + struct.pack("i", len(words)))
        out.writelines(struct.pack("i", len(word)) + word for word in words)
        for name, values in weights.items():
            for old, new in WHISPER_NAMES:
                name = name.replace(old, new)
            if "conv" in name and values.ndim == 1:
                values = values[:, None]
            is_matrix = values.ndim > 1 and name.endswith("weight")
            kind = gguf.GGMLQuantizationType[
                "F32" if not is_matrix else "F16" if "conv" in name else "Q8_0"
            ]
            head = (values.ndim, len(name), kind.value, *values.shape[::-1])
            out.write(struct.pack(f"{len(head)}i", *head) + name.encode())
            out.write(gguf.quantize(values, kind).tobytes())
