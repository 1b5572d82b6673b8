"""Quantizes a float model from arrays, checks it on the NPU, and splits it.

Usage: quantize_and_split.py MODEL SAMPLES.npy
"""

import sys

import numpy as np
import tegula

model, samples = sys.argv[1], np.load(sys.argv[2])
tegula.compile(model, "model.tgl", backends=["npu", "cpu"], quantize="int8", calibration=samples)
print("matches:", tegula.verify("model.tgl", {0: samples[:1]})["matches"])
manifest = tegula.split("model.tgl", "firmware", {0: samples[:1]})
print("arena:", manifest["arena_bytes"], "bytes")
