#!/usr/bin/env bash
# Unpacks Debian's arm64 builds of the named packages into build/arm-root, for the `arm` preset.
# Installing them instead would add an architecture to the whole system.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)/build/arm-root
[[ -f $root/packages && $(< "$root/packages") == "$*" ]] && exit

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$root" "$work/lists/partial"
apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User="$(id -un)"
  -o Dir::State::Lists="$work/lists" -o Dir::State::Status=/dev/null -o Dir::Cache="$work")
cd "$work"
# One unreachable source must not stop a download from the others.
"${apt[@]}" update || true
"${apt[@]}" download "$@"
for file in *.deb; do dpkg-deb --extract "$file" "$root"; done
echo "$*" > "$root/packages"
