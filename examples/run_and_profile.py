"""Classifies the raw bytes at the start of a file, and prints the costliest layer on the NPU.

usage: python run_and_profile.py MODEL INPUT.bin
"""

import math
import sys

import numpy as np
import tegula

session = tegula.InferenceSession(sys.argv[1], backends=["npu", "cpu"])
(picture,) = session.get_inputs()
values = np.fromfile(sys.argv[2], picture.dtype, math.prod(picture.shape))
feed = {picture.name: values.reshape(picture.shape)}

(scores,) = session.run(None, feed)
print("class", scores.argmax())

layer = max(session.profile(feed)["layers"], key=lambda row: row["running_cycles"])
print(f"{layer['name']} takes {layer['running_cycles']} emulated cycles")
