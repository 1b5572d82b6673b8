"""Checks that the float exports give ONNX Runtime's likeliest tokens, with the cache in place."""

import sys
from pathlib import Path
from typing import Any

import exports
import numpy as np
import onnxruntime
import tegula
from players import feed_for
from tokenizers import Tokenizer

PROMPT = "Translate to German: The house is small, but the garden behind it is wonderful."
STEPS = 24


def continued(session: Any, prompt: list[int], others: dict[str, Any]) -> list[int]:
    """The cache is passed in and out if the session has it among its inputs."""
    inputs = {each.name: each.shape for each in session.get_inputs() if each.name not in others}
    past = {
        name: np.zeros((1, shape[1], 0, 64), np.float32)
        for name, shape in inputs.items()
        if "past" in name
    }
    tokens, new = list(prompt), prompt
    for _ in range(STEPS):
        feed = feed_for(new, len(tokens) - len(new)) | past
        logits, *presents = session.run(None, {name: feed[name] for name in inputs} | others)
        for output, value in zip(session.get_outputs()[1:], presents, strict=True):
            past[output.name.replace("present", "past_key_values")] = value
        tokens += (new := [int(logits[0, -1].argmax())])
    return tokens


def encoded(library: Any, folder: Path, prompt: list[int]) -> dict[str, Any]:
    feed = feed_for(prompt, 0)
    del feed["position_ids"]
    (hidden,) = library.InferenceSession(folder / "encoder_model.onnx").run(None, feed)
    first = library.InferenceSession(folder / "decoder_model.onnx")
    mask = {"encoder_attention_mask": feed["attention_mask"]}
    names = [each.name for each in first.get_outputs() if ".encoder." in each.name]
    values = first.run(
        names, {"input_ids": np.array([[0]]), "encoder_hidden_states": hidden} | mask
    )
    return mask | {
        name.replace("present", "past_key_values"): value
        for name, value in zip(names, values, strict=True)
    }


def check_greedy_tokens() -> None:
    t5 = exports.plain("google/flan-t5-small", "text2text-generation-with-past")
    for folder in (
        exports.genai("fp32"),
        exports.plain(exports.SMOL),
        exports.plain("distilbert/distilgpt2"),
        t5,
    ):
        prompt = Tokenizer.from_file(str(folder / "tokenizer.json")).encode(PROMPT).ids
        file = folder / ("decoder_with_past_model.onnx" if folder == t5 else "model.onnx")
        theirs, ours = (
            encoded(library, t5, prompt) if folder == t5 else {}
            for library in (onnxruntime, tegula)
        )
        prompt = [0] if folder == t5 else prompt
        expected = continued(onnxruntime.InferenceSession(file), prompt, theirs)
        in_place = tegula.InferenceSession(file, state=exports.STATE, last_position=True)
        for session in (tegula.InferenceSession(file), in_place):
            if continued(session, prompt, ours) != expected:
                sys.exit(f"error: {file} gives other tokens than in ONNX Runtime")
        if in_place.cache.why_copied:
            sys.exit(f"error: {file} copies its cache: {in_place.cache.why_copied}")
        print(f"{folder.name}: ONNX Runtime's {STEPS} tokens, with the cache passed and in place")
