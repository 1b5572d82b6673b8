#!/usr/bin/env bash
# Writes to dist/ a wheel that carries the system libraries which it needs.
set -euo pipefail
cd "$(dirname "$0")/.."
export PATH=$PWD/build/venv/wheel/bin:$PATH
export CC=${CC:-cc} CXX=${CXX:-c++}  # As the release build calls them, for ccache.

rm -rf build/wheel/plain dist/tegula-*.whl
pip wheel --quiet --disable-pip-version-check --no-deps --wheel-dir build/wheel/plain \
  --config-settings build-dir=build/wheel-objects .
auditwheel repair --wheel-dir dist build/wheel/plain/tegula-*.whl
