#!/usr/bin/env bash
# Runs the conformance suite's OpenCL cases on a device with small work groups, and fails on any report.
set -euo pipefail
command -v oclgrind > /dev/null || exit 77
log=$(mktemp)
trap 'rm -f "$log"' EXIT
oclgrind --data-races --uniform-writes --check-api --max-wgsize 24 --num-threads 1 --log "$log" \
  "$1" --gtest_filter='Conformance/*opencl*' --gtest_brief=1
if grep -m 50 . "$log"; then exit 1; fi

# Oclgrind promises no correctly rounded division or square root, though its own happen to be. So
# what must be exact may execute neither.
oclgrind --inst-counts --num-threads 1 "$1" --gtest_brief=1 \
  --gtest_filter='Conformance/Edges.QuotientsAndRootsAreExact/opencl' > "$log"
grep -q ' - udiv$' "$log"
! grep -E ' - (fdiv|call .*sqrt)' "$log"
