"""Transcribes a recording with Whisper, and streams the text.

    pip install tokenizers soundfile soxr huggingface_hub
    python transcribe.py FOLDER_OR_REPOSITORY RECORDING [--language en]

The folder has Optimum's export: encoder_model, decoder_model and decoder_with_past_model, each as
.onnx, or as .tgl once it is quantized.
"""

import argparse
import json
import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile
import soxr
import tegula
from huggingface_hub import snapshot_download
from numpy.typing import NDArray
from tokenizers import Tokenizer
from tokenizers.decoders import DecodeStream

RATE, WINDOW, HOP, SAMPLES = 16_000, 400, 160, 30 * 16_000
MOST_TOKENS = 224
PARTS = ("encoder_model", "decoder_model", "decoder_with_past_model")
Floats = NDArray[np.float32]


def mel_filters(count: int) -> Floats:
    """Triangles of equal area, evenly spread on a scale that is logarithmic above 1 kHz."""
    mels = np.linspace(0, 15 + 27 * np.log(8) / np.log(6.4), count + 2)
    edges = np.where(mels < 15, mels * 200 / 3, 1000 * 6.4 ** ((mels - 15) / 27))
    hertz = np.fft.rfftfreq(WINDOW, 1 / RATE)
    corners = [edges[i : i + 3] for i in range(count)]
    return np.array([np.interp(hertz, c, [0, 2 / (c[2] - c[0]), 0]) for c in corners], np.float32)


def file_of(folder: Path, part: str) -> Path:
    places = [folder / f"{part}.tgl", folder / "onnx" / f"{part}.onnx"]
    return next(filter(Path.exists, places), folder / f"{part}.onnx")


class Whisper:
    def __init__(self, folder: Path, threads: int, language: str = "en") -> None:
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.config = json.loads((folder / "generation_config.json").read_bytes())
        marks = ["startoftranscript", language, "transcribe", "notimestamps"]
        marks = marks if self.config.get("is_multilingual", True) else marks[::3]
        self.prompt = [self.tokenizer.token_to_id(f"<|{mark}|>") for mark in marks]
        if None in self.prompt:
            raise SystemExit(f"error: the model has no language '{language}'")

        files = [file_of(folder, part) for part in PARTS]
        state = {"present.*": "past_key_values.*"}
        models = [tegula.Model(files[0]), tegula.Model(files[1])]
        models.append(tegula.Model(files[2], state=state, last_position=True))
        self.filters = mel_filters(models[0].get_inputs()[0].shape[1])
        # The first decoder only makes the keys and values of the sound. Nothing is copied between
        # the three.
        self.encoder, self.first, self.decoder = (
            tegula.Context(m, threads=threads) for m in models
        )
        self.first.chain("encoder_hidden_states", self.encoder, 0)
        self.first.write("input_ids", [self.prompt[:1]])
        for each in models[2].get_inputs():
            if ".encoder." in each.name:
                made = each.name.replace("past_key_values", "present")
                self.decoder.chain(each.name, self.first, made)

    def features(self, sound: Floats) -> Floats:
        padded = np.pad(np.pad(sound, (0, SAMPLES - len(sound))), WINDOW // 2, "reflect")
        frames = np.lib.stride_tricks.sliding_window_view(padded, WINDOW)[:SAMPLES:HOP]
        power = np.abs(np.fft.rfft(frames * np.hanning(WINDOW + 1)[:-1].astype(np.float32))) ** 2
        levels = np.log10(np.maximum(self.filters @ power.T, 1e-10))
        return np.asarray((np.maximum(levels, levels.max() - 8)[None] + 4) / 4, np.float32)

    def tokens(self, features: Floats) -> Iterator[int]:
        self.encoder.write(0, features)
        self.encoder.run()
        self.first.run()
        self.decoder.reset_state()
        new, end = self.prompt, self.tokenizer.token_to_id("<|endoftext|>")
        for _ in range(MOST_TOKENS):
            self.decoder.write("input_ids", [new])
            self.decoder.run()
            logits = self.decoder.read("logits").ravel()
            logits[self.config.get("suppress_tokens", [])] = -np.inf
            new = [int(logits[: end + 1].argmax())]
            if new == [end]:
                return
            yield new[0]


def main() -> None:
    parser = argparse.ArgumentParser(description="Transcribes a recording with Whisper.")
    parser.add_argument("model", help="a folder, or a repository on the Hugging Face hub")
    parser.add_argument("recording")
    parser.add_argument("--language", default="en")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    given = parser.parse_args()
    folder = Path(given.model)
    if not folder.is_dir():
        wanted = ["*.json", *(f"*{part}.onnx*" for part in PARTS)]
        folder = Path(snapshot_download(given.model, allow_patterns=wanted))

    whisper = Whisper(folder, given.threads, given.language)
    channels, rate = soundfile.read(given.recording, dtype="float32", always_2d=True)
    sound = soxr.resample(channels.mean(axis=1), rate, RATE)
    for first in range(0, len(sound), SAMPLES):
        stream = DecodeStream(skip_special_tokens=True)
        for token in whisper.tokens(whisper.features(sound[first : first + SAMPLES])):
            print(stream.step(whisper.tokenizer, token) or "", end="", flush=True)
    print()


if __name__ == "__main__":
    main()
