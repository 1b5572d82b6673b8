#!/usr/bin/env bash
# Writes to dist/ a wheel that carries the system libraries which it needs.
set -euo pipefail
cd "$(dirname "$0")/.."
export PATH=$PWD/build/venv/wheel/bin:$PATH

rm -rf build/wheel/plain dist/tegula-*.whl
pip wheel --quiet --disable-pip-version-check --no-deps --wheel-dir build/wheel/plain \
  --config-settings build-dir=build/wheel/cmake .
auditwheel repair --wheel-dir dist build/wheel/plain/tegula-*.whl
