#!/usr/bin/env bash
# Runs the conformance suite's OpenCL cases with each candidate kernel forced in turn, on the device
# and under Oclgrind. The arguments are the test program, and how many to run at once.
set -euo pipefail
TEGULA_CACHE_DIR=$(mktemp -d)
export TEGULA_CACHE_DIR
trap 'rm -rf "$TEGULA_CACHE_DIR"' EXIT
# shellcheck disable=SC2016
"$1" --gtest_list_tests --gtest_filter='OpenCl/Candidates.*' | sed -n 's|^  [A-Za-z]*/\([a-z0-9_]*\).*|\1|p' |
  sed 's/__/,/g; s/_/-/g' | grep . | xargs -P "$2" -I {} env TEGULA_OPENCL_KERNELS={} bash -c '
    log=$("$0" --gtest_filter="$2" --gtest_brief=1 2>&1 && "$1" "$0" "$2" 2>&1) || { echo "$log"; echo "{} fails"; exit 1; }
    echo "{} passes"' "$1" "$(dirname "$0")/under_oclgrind.sh" 'Conformance/*opencl*'
