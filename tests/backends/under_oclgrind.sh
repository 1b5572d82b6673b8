#!/usr/bin/env bash
# Runs OpenCL cases under Oclgrind, and fails on any report. With a filter as its second argument it
# runs those cases; otherwise the conformance suite, on a device with small work groups.
set -euo pipefail
command -v oclgrind > /dev/null || exit 77
log=$(mktemp)
trap 'rm -f "$log"' EXIT
group_size=$([ $# -gt 1 ] && echo 256 || echo 24)
oclgrind --data-races --uniform-writes --check-api --max-wgsize "$group_size" --num-threads 1 --log "$log" \
  "$1" --gtest_filter="${2:-Conformance/*opencl*}" --gtest_brief=1
if grep -m 50 . "$log"; then exit 1; fi
if [ $# -gt 1 ]; then exit 0; fi

# Oclgrind promises no correctly rounded division or square root, though its own happen to be. So
# what must be exact may execute neither.
oclgrind --inst-counts --num-threads 1 "$1" --gtest_brief=1 \
  --gtest_filter='Conformance/Edges.QuotientsAndRootsAreExact/opencl' > "$log"
grep -q ' - udiv$' "$log"
! grep -E ' - (fdiv|call .*sqrt)' "$log"
