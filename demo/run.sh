#!/usr/bin/env bash
# Classifies a picture from the Fashion-MNIST test set on the CPU and on the emulated NPU.
set -euo pipefail
tegula=$1
out=$2
demo=$(dirname "$0")

show() {
  printf '\n$ %s\n' "$*"
  "$@"
}

"$demo/pictures.sh" "$out"
show "$tegula" compile "$demo/fashion_int8.tflite" --backends npu -o "$out/fashion.tgl"
show "$tegula" run "$demo/fashion_int8.tflite" -i "$out/boot.pgm" --labels "$demo/labels.txt" -o "$out/cpu"
show "$tegula" run "$out/fashion.tgl" -i "$out/boot.pgm" --labels "$demo/labels.txt" -o "$out/npu"
show cmp "$out/cpu/output_0.npy" "$out/npu/output_0.npy"
echo "The CPU and the emulated NPU gave the same bytes."
show "$tegula" profile "$out/fashion.tgl"
