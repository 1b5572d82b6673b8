"""Chats with a language model, and streams its answers.

    pip install tokenizers jinja2 huggingface_hub
    python chat.py FOLDER_OR_REPOSITORY [--file onnx/model_q4.onnx]

The model is an ONNX export with `past_key_values`, or a package of one, beside its tokenizer.
"""

import argparse
import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import tegula
from huggingface_hub import snapshot_download
from jinja2.sandbox import ImmutableSandboxedEnvironment
from tokenizers import Tokenizer
from tokenizers.decoders import DecodeStream

CHUNK = 512  # A prompt goes in so many tokens at a time, which bounds the memory.
PLAIN_TEXT = "{% for message in messages %}{{ message.content }}{% endfor %}"


def continuation(session: tegula.InferenceSession, new: list[int]) -> Iterator[int]:
    """The likeliest token, over and over, until the cache is full."""
    names = {each.name for each in session.get_inputs()}
    while (length := session.cache.length) + len(new) <= session.cache.limit:
        chunk, new = new[:CHUNK], new[CHUNK:]
        total = length + len(chunk)
        feed = {
            "input_ids": np.array([chunk]),
            "attention_mask": np.ones((1, total), np.int64),
            "position_ids": np.arange(length, total)[None],
        }
        (logits,) = session.run(["logits"], {name: feed[name] for name in names})
        if not new:
            new = [int(logits.argmax())]
            yield new[0]
    sys.exit("\nerror: the conversation has filled the cache")


def main() -> None:
    parser = argparse.ArgumentParser(description="Chats with a language model.")
    parser.add_argument("model", help="a folder, or a repository on the Hugging Face hub")
    parser.add_argument("--file", default="model.onnx", help="in that folder")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--max-tokens", type=int, default=256)
    given = parser.parse_args()
    folder = Path(given.model)
    if not folder.is_dir():
        wanted = ["tokenizer*", "*.jinja", given.file + "*"]
        folder = Path(snapshot_download(given.model, allow_patterns=wanted))

    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    config = json.loads((folder / "tokenizer_config.json").read_bytes())
    own = folder / "chat_template.jinja"
    text = own.read_text("utf-8") if own.exists() else config.get("chat_template") or PLAIN_TEXT
    template = ImmutableSandboxedEnvironment(trim_blocks=True, lstrip_blocks=True).from_string(text)
    ends = {id for id, token in tokenizer.get_added_tokens_decoder().items() if token.special}
    session = tegula.InferenceSession(
        folder / given.file,
        threads=given.threads,
        state={"present.*": "past_key_values.*"},
        last_position=True,
    )

    messages: list[dict[str, str]] = []
    seen: list[int] = []
    for line in filter(str.strip, sys.stdin):
        messages.append({"role": "user", "content": line.strip()})
        prompt = template.render(config, messages=messages, add_generation_prompt=True)
        tokens = tokenizer.encode(prompt, add_special_tokens=False).ids
        # What the cache shares with the new prompt is not computed again.
        kept, most = 0, min(session.cache.length, len(seen), len(tokens) - 1)
        while kept < most and seen[kept] == tokens[kept]:
            kept += 1
        session.truncate_cache(kept)
        stream, seen, answer = DecodeStream(skip_special_tokens=True), list(tokens), ""
        for token in continuation(session, tokens[kept:]):
            if token in ends or len(seen) == len(tokens) + given.max_tokens:
                break
            seen.append(token)
            answer += (piece := stream.step(tokenizer, token) or "")
            print(piece, end="", flush=True)
        print()
        messages.append({"role": "assistant", "content": answer})


if __name__ == "__main__":
    main()
