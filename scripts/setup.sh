#!/usr/bin/env bash
# Installs what is missing for each named job: one of those at the end, or a file of requirements/.
set -euo pipefail
cd "$(dirname "$0")/.."

build_packages=(
  g++ cmake ninja-build pkg-config ccache flatbuffers-compiler libflatbuffers-dev libcli11-dev
  libexpected-dev libfmt-dev nlohmann-json3-dev libstb-dev libxxhash-dev
  libprotozero-dev libpugixml-dev opencl-c-headers libgtest-dev libgmock-dev libcpu-features-dev
  libfp16-dev libcsv-dev libminizip-dev libsndfile1-dev libtiff-dev libwebp-dev libyaml-cpp-dev
  libutf8proc-dev
)

# Those of them that are not headers alone, or whose CMake files name their own folder.
arm_packages=(
  libfmt-dev libfmt9 libgmock-dev libgtest-dev libpugixml-dev
  libpugixml1v5 libstb-dev libstb0 libxxhash-dev libxxhash0 libcli11-dev libexpected-dev
  nlohmann-json3-dev libprotozero-dev opencl-c-headers libcpu-features-dev libfp16-dev
  libcsv-dev libcsv3 libminizip-dev libminizip1 libsndfile1-dev libsndfile1 libwebp-dev libwebp7
  libyaml-cpp-dev libyaml-cpp0.7 libtiff-dev libtiff6 libutf8proc-dev libutf8proc2
  # What libtiff loads.
  libdeflate0 libjbig0 libjpeg62-turbo liblerc4 liblzma5 libzstd1 zlib1g
)

install_packages() {
  if ! command -v apt-get > /dev/null; then
    echo "note: this is not Debian or Ubuntu; install the equivalents of: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2> /dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ((EUID != 0)); then
    if ! command -v sudo > /dev/null; then
      echo "error: packages are missing; as root, run: apt-get install ${missing[*]}" >&2
      exit 1
    fi
    as_root=(sudo)
  fi
  echo "installing ${missing[*]}"
  # A new machine is often still updating itself, and `update` cannot wait for that lock.
  local failure
  for _ in {1..120}; do
    failure=$("${as_root[@]}" env LC_ALL=C apt-get update -qq 2>&1) && break
    # One unreachable source must not stop an install from the others.
    [[ $failure == *"Could not get lock"* ]] || { echo "$failure" >&2 && break; }
    sleep 5
  done
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get -o DPkg::Lock::Timeout=600 install -y -qq --no-install-recommends "${missing[@]}" > /dev/null
}

# Each job has an environment of its own, since the peers need conflicting versions of NumPy.
install_python() {
  local wanted=requirements/$1.txt folder=build/venv/$1
  cmp -s "$wanted" "$folder/requirements.txt" && return
  install_packages python3 python3-venv
  python3 -m venv --clear "$folder"
  "$folder/bin/pip" install --quiet --disable-pip-version-check -r "$wanted"
  cp "$wanted" "$folder/requirements.txt"
}

# Installing it instead would change how this machine starts.
unpack_kernel() (
  [[ -d build/pc-kernel/boot ]] && exit
  mkdir -p build/pc-kernel
  cd build/pc-kernel
  apt-get -qq -o APT::Sandbox::User="$(id -un)" download \
    "$(apt-cache depends linux-image-cloud-amd64 | sed -n 's/^ *Depends: //p')"
  dpkg-deb --fsys-tarfile ./*.deb | tar --extract ./boot
  rm ./*.deb
)

for job in "$@"; do
  case $job in
    build) install_packages "${build_packages[@]}" ;;
    arm)
      install_packages g++-aarch64-linux-gnu qemu-user
      scripts/arm_root.sh "${arm_packages[@]}"
      ;;
    pc)
      install_packages bochs bochs-term bochsbios vgabios isolinux syslinux-common genisoimage cpio
      unpack_kernel
      ;;
    sanitize) install_packages clang-14 libclang-rt-14-dev lld-14 llvm-14 ;;
    boards)
      install_packages make gcc-arm-none-eabi qemu-system-arm gcc-riscv64-unknown-elf qemu-system-misc \
        arduino-builder arduino-core-avr simavr
      ;;
    browser) install_packages chromium ;;
    opencl) install_packages ocl-icd-libopencl1 pocl-opencl-icd oclgrind ;;
    test-text) install_packages sqlite3-doc ;;
    time) install_packages time ;;
    mca) install_packages g++-aarch64-linux-gnu llvm-19 ;;
    clblast) install_packages libclblast1 ;;
    dataset) install_packages dataset-fashion-mnist ;;
    python-headers) install_packages python3-dev ;;
    python) install_packages python3-dev && install_python python ;;
    lint) install_packages git clang-format-14 clang-tidy-14 && install_python lint ;;
    *) install_python "$job" ;;
  esac
done
