"""One way to call each runtime of language models. As a program, it serves one to `races.py`."""

import json
import os
import re
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

CHUNK = 512  # The most tokens of one run, as llama.cpp has it.
DECODED = 32


class Runtime(Protocol):
    def reset(self) -> None: ...
    def feed(self, tokens: Sequence[int]) -> NDArray[np.float32]:
        """Gives the logits that it has been asked for."""


class Tegula:
    def __init__(self, model: Path, threads: int = 1, **options: Any) -> None:
        import tegula

        state = {"present.*": "past_key_values.*"}
        self.session = tegula.InferenceSession(model, threads=threads, state=state, **options)
        self.names = [each.name for each in self.session.get_inputs()]
        self.length = 0

    def reset(self) -> None:
        self.session.reset_state()
        self.length = 0

    def feed(self, tokens: Sequence[int]) -> NDArray[np.float32]:
        feed = feed_for(tokens, self.length)
        self.length += len(tokens)
        return self.session.run(None, {name: feed[name] for name in self.names})[0]


class GenAi:
    def __init__(self, folder: Path, threads: int, capacity: int) -> None:
        import onnxruntime_genai

        self.library, self.capacity = onnxruntime_genai, capacity
        config = onnxruntime_genai.Config(str(folder))
        options = {"session_options": {"intra_op_num_threads": threads}}
        config.overlay(json.dumps({"model": {"decoder": options}}))
        self.model = onnxruntime_genai.Model(config)

    def reset(self) -> None:
        self.generator = None  # Two would hold two caches.
        how = self.library.GeneratorParams(self.model)
        how.set_search_options(max_length=self.capacity)
        self.generator = self.library.Generator(self.model, how)

    def feed(self, tokens: Sequence[int]) -> NDArray[np.float32]:
        assert self.generator is not None
        self.generator.append_tokens(np.array(tokens, np.int32))
        return np.asarray(self.generator.get_logits())


class Llama:
    def __init__(
        self, file: Path, threads: int, capacity: int, flash: bool, keeps_all: bool = False
    ) -> None:
        import llama_cpp

        self.library, self.keeps_all = llama_cpp, keeps_all
        llama_cpp.llama_backend_init()
        model = llama_cpp.llama_model_load_from_file(
            bytes(file), llama_cpp.llama_model_default_params()
        )
        how = llama_cpp.llama_context_default_params()
        how.n_ctx, how.n_threads, how.n_threads_batch = capacity, threads, threads
        how.flash_attn_type = int(flash)
        self.context = llama_cpp.llama_init_from_model(model, how)
        self.words = llama_cpp.llama_vocab_n_tokens(llama_cpp.llama_model_get_vocab(model))
        self.batch = llama_cpp.llama_batch_init(CHUNK, 0, 1)
        self.length = 0

    def reset(self) -> None:
        self.library.llama_memory_clear(self.library.llama_get_memory(self.context), False)
        self.length = 0

    def feed(self, tokens: Sequence[int]) -> NDArray[np.float32]:
        batch = self.batch
        batch.n_tokens = len(tokens)
        for i, token in enumerate(tokens):
            batch.token[i], batch.pos[i] = token, self.length + i
            batch.n_seq_id[i], batch.seq_id[i][0] = 1, 0
            batch.logits[i] = self.keeps_all or i + 1 == len(tokens)
        self.length += len(tokens)
        if self.library.llama_decode(self.context, batch) != 0:
            raise SystemExit("error: llama.cpp failed")
        shape = (1, len(tokens) if self.keeps_all else 1, self.words)
        return np.ctypeslib.as_array(self.library.llama_get_logits(self.context), shape)


def feed_for(tokens: Sequence[int], past: int) -> dict[str, NDArray[np.int64]]:
    total = past + len(tokens)
    return {
        "input_ids": np.array([tokens], np.int64),
        "attention_mask": np.ones((1, total), np.int64),
        "position_ids": np.arange(past, total)[None],
    }


def resident_bytes(kind: str) -> int:
    return 1024 * int(re.findall(rf"{kind}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def serve(name: str, model: Path, threads: int, length: int) -> None:
    """For each line, prints the seconds of a prefill and of a token, and the peak memory."""
    __import__({"tegula": "tegula", "GenAI": "onnxruntime_genai"}.get(name, "llama_cpp"))
    before = resident_bytes("VmRSS")
    capacity = length + 2 * DECODED
    runtime: Runtime
    if name == "tegula":
        runtime = Tegula(model, threads, last_position=True)
    elif name == "GenAI":
        runtime = GenAi(model, threads, capacity)
    else:
        runtime = Llama(model, threads, capacity, name.endswith("flash"))
    tokens = np.random.default_rng(0).integers(100, 40_000, length + DECODED).tolist()
    for _ in sys.stdin:
        runtime.reset()
        start = time.perf_counter()
        for first in range(0, length, CHUNK):
            runtime.feed(tokens[first : min(first + CHUNK, length)])
        marks = [time.perf_counter()]
        for token in tokens[length:]:
            runtime.feed([token])
            marks.append(time.perf_counter())
        peak = resident_bytes("VmHWM") - before
        print(marks[0] - start, np.median(np.diff(marks)), peak, flush=True)
    os._exit(0)  # GenAI complains of the order in which Python ends.


if __name__ == "__main__":
    serve(sys.argv[1], Path(sys.argv[2]), int(sys.argv[3]), int(sys.argv[4]))
