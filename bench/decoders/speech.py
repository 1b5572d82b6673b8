"""Times Whisper-tiny on synthesized sentences, beside whisper.cpp, CTranslate2 and ONNX Runtime."""

import re
import shutil
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

import exports
import numpy as np
import onnxruntime
import soxr
import tegula
from ggml_files import write_whisper
from huggingface_hub import hf_hub_download
from transcribe import PARTS, RATE, Floats, Whisper

SENTENCES = (
    "The train to the coast leaves at a quarter past nine, so please be at the station early.",
    "She planted tomatoes, beans and sweet peppers along the southern wall of the garden.",
    "A small computer can understand speech without sending anything over the network.",
    "When the storm had passed, the fishermen went down to the harbor to look at their boats.",
    "Remember to water the plants, lock the back door, and turn off the kitchen light.",
    "The museum has opened a new room for maps, clocks and other old instruments.",
)
Transcriber = Callable[[Floats], str]


def synthesize(to: Path) -> None:
    from piper import PiperVoice, SynthesisConfig

    name = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
    voice = PiperVoice.load(
        *(hf_hub_download("rhasspy/piper-voices", name + end) for end in ("", ".json"))
    )
    steady = SynthesisConfig(noise_scale=0, noise_w_scale=0)  # So that every machine gets the same.
    sounds = [
        np.concatenate([part.audio_float_array for part in voice.synthesize(text, steady)])
        for text in SENTENCES
    ]
    np.savez(to, *(soxr.resample(sound, voice.config.sample_rate, RATE) for sound in sounds))


def quantize_for_tegula(to: Path) -> None:
    shutil.copytree(exports.plain_whisper(), to, ignore=shutil.ignore_patterns("*.onnx"))
    for part in PARTS:
        tegula.compile(exports.plain_whisper() / f"{part}.onnx", to / f"{part}.tgl", quantize="w8")


def quantize_for_onnx_runtime(to: Path) -> None:
    from onnxruntime.quantization import quantize_dynamic

    to.mkdir()
    for name in (f"{part}.onnx" for part in PARTS):
        quantize_dynamic(exports.plain_whisper() / name, to / name, op_types_to_quantize=["MatMul"])


def of_tegula(whisper: Whisper) -> Transcriber:
    return lambda sound: str(
        whisper.tokenizer.decode(list(whisper.tokens(whisper.features(sound))))
    )


def of_onnx_runtime(folder: Path, whisper: Whisper, threads: int) -> Transcriber:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    encoder, first, later = (
        onnxruntime.InferenceSession(folder / f"{part}.onnx", options) for part in PARTS
    )
    end = whisper.tokenizer.token_to_id("<|endoftext|>")

    def transcribe(sound: Floats) -> str:
        (hidden,) = encoder.run(None, {"input_features": whisper.features(sound)})
        session, past = first, {}
        feed = {"input_ids": np.array([whisper.prompt]), "encoder_hidden_states": hidden}
        tokens: list[int] = []
        while tokens[-1:] != [end] and len(tokens) < 224:
            logits, *presents = session.run(None, feed)
            for output, value in zip(session.get_outputs()[1:], presents, strict=True):
                past[output.name.replace("present", "past_key_values")] = value
            logits[0, -1, whisper.config["suppress_tokens"]] = -np.inf
            tokens.append(int(logits[0, -1, : end + 1].argmax()))
            session, feed = later, {"input_ids": np.array([tokens[-1:]]), **past}
        return str(whisper.tokenizer.decode(tokens))

    return transcribe


def of_ctranslate2(whisper: Whisper, threads: int) -> Transcriber:
    import ctranslate2

    source = str(exports.published(exports.WHISPER))
    folder = exports.made(
        "whisper_ct2",
        lambda to: ctranslate2.converters.TransformersConverter(source).convert(
            str(to), quantization="int8"
        ),
    )
    model = ctranslate2.models.Whisper(str(folder), compute_type="int8", intra_threads=threads)

    def transcribe(sound: Floats) -> str:
        features = ctranslate2.StorageView.from_array(whisper.features(sound))
        (result,) = model.generate(features, [whisper.prompt], beam_size=1)
        return str(whisper.tokenizer.decode(result.sequences_ids[0]))

    return transcribe


def of_whisper_cpp(whisper: Whisper, threads: int) -> Transcriber:
    from pywhispercpp.model import Model

    file = exports.made("whisper_q8_0.bin", lambda to: write_whisper(to, whisper.filters))
    how = {"language": "en", "no_timestamps": True, "temperature_inc": 0, "print_progress": False}
    model = Model(str(file), redirect_whispercpp_logs_to=None, n_threads=threads, **how)
    return lambda sound: "".join(segment.text for segment in model.transcribe(sound))


def words_of(text: str) -> list[str]:
    return re.findall(r"[\w']+", text.lower())


def print_speech() -> None:
    sounds = list(np.load(exports.made("sentences.npz", synthesize)).values())
    own = exports.made("whisper_w8", quantize_for_tegula)
    dynamic = exports.made("whisper_dynamic", quantize_for_onnx_runtime)
    exact = of_onnx_runtime(exports.plain_whisper(), Whisper(own, 1), 2)
    expected = [exact(sound) for sound in sounds]
    in_float = of_tegula(Whisper(exports.plain_whisper(), 2))
    if [in_float(sound) for sound in sounds] != expected:
        sys.exit("error: in float, tegula and ONNX Runtime transcribe differently")
    print("| threads | runtime | ms per sentence | ratio | with the float model's words |")
    print("|--:|---|--:|--:|--:|")
    for threads in (1, 2):
        whisper = Whisper(own, threads)
        runtimes = {
            "tegula, w8": of_tegula(whisper),
            "whisper.cpp, Q8_0": of_whisper_cpp(whisper, threads),
            "CTranslate2, int8": of_ctranslate2(whisper, threads),
            "ONNX Runtime, int8": of_onnx_runtime(dynamic, whisper, threads),
        }
        times: dict[str, list[float]] = {title: [] for title in runtimes}
        same = dict.fromkeys(runtimes, 0)
        for transcribe in runtimes.values():
            transcribe(sounds[0])
        for sound, text in 2 * list(zip(sounds, expected, strict=True)):
            for title, transcribe in runtimes.items():
                time.sleep(0.2)  # Another runtime's threads may still be spinning.
                start = time.perf_counter()
                same[title] += words_of(transcribe(sound)) == words_of(text)
                times[title].append(time.perf_counter() - start)
        for title, seconds in times.items():
            ratio = statistics.median(np.divide(seconds, times["tegula, w8"]))
            shown = f"{1000 * statistics.median(seconds):.0f} | {ratio:.2f}"
            shown += f" | {same[title] // 2} of {len(sounds)}"
            print(f"| {threads} | {title} | {shown} |", flush=True)
