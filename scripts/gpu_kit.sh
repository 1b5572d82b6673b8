#!/usr/bin/env bash
# Gathers what check_gpu.py needs into a folder that can be copied to a machine with a GPU.
# The arguments are the build's folder and the new one.
set -euo pipefail
rm -rf "$2"
mkdir -p "$2"/{bin,lib}
for program in tegula tegula_conformance_tests tegula_gpu_models; do
  strip -o "$2/bin/$program" "$1/bin/$program"
done
# The C and C++ runtimes stay the machine's own, since its driver loads them too.
ldd "$2"/bin/* | awk '/=>/ {print $3}' | grep -Ev '/lib(c|m|stdc\+\+|gcc_s)\.so' | sort -u | xargs cp -L -t "$2/lib"
cp -r --parents tests/data/operators tests/data/onnx demo/fashion_int8.tflite "$2"
cp scripts/check_gpu.py "$2"
du -sh "$2"
