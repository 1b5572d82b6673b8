#!/usr/bin/env bash
# Writes Fashion-MNIST's first test picture, an ankle boot, and its first training pictures.
set -euo pipefail
out=$1
dataset=/usr/share/datasets/fashion-mnist

if [[ ! -d $dataset ]]; then
  echo "error: the demo needs $dataset, from github.com/zalandoresearch/fashion-mnist" >&2
  exit 1
fi

# A set has a 16-byte header, and then 784 bytes for each picture.
unpack() {
  head -c $((16 + 784 * $2)) < <(gzip -dc "$dataset/$1-images-idx3-ubyte.gz") > "$out/set"
}

picture() {
  printf 'P5 28 28 255\n'
  head -c $((16 + 784 * $1)) "$out/set" | tail -c 784
}

mkdir -p "$out/pictures"
unpack t10k 1
picture 1 > "$out/boot.pgm"
unpack train 100
for number in {1..100}; do
  picture "$number" > "$out/pictures/$number.pgm"
done
rm "$out/set"
