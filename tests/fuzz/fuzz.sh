#!/usr/bin/env bash
# fuzz.sh READER [libFuzzer's flags]: fuzzes one reader, with a corpus that lasts in build/fuzz.
set -euo pipefail
cd "$(dirname "$0")/../.."
reader=$1
shift
folder=${TEGULA_FUZZ_DIR:-build/fuzz}/$reader
mkdir -p "$folder/corpus"

# With this many edges, the entropic schedule would take four fifths of the time.
# An import may take a few seconds within its limits, and sanitizers make that minutes.
if build/sanitize/bin/tegula_fuzz --reader="$reader" --seeds="$folder/corpus" -entropic=0 \
  -timeout=300 -rss_limit_mb=4096 -artifact_prefix="$folder/" "$@" "$folder/corpus" \
  2> "$folder/log"; then
  echo "$reader: $(tail -n 1 "$folder/log")"
else
  tail -n 60 "$folder/log" | cut -c 1-300
  echo "$reader: a finding; repeat it with build/sanitize/bin/tegula_fuzz --reader=$reader FILE"
  exit 1
fi
