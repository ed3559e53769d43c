# shellcheck shell=bash
# What the commands in this folder share. Sourcing it moves to the repository's root.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

# Installs those of these Debian packages that are missing.
install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This system has no dpkg, so these Debian packages are taken to be there in some form: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}"
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

install_build_packages() {
  install_packages g++ cmake ninja-build antlr4 libantlr4-runtime-dev libavcodec-dev libavformat-dev \
    libboost-context-dev libcli11-dev libdeflate-dev libedit-dev libexif-dev libfmt-dev libgif-dev libhwy-dev \
    libjpeg-dev libonnx-dev libopencv-dev libopenexr-dev libopenjp2-7-dev libopenmpi-dev libpagmo-dev libpng-dev \
    libprotobuf-dev libswscale-dev libtbb-dev libtiff-dev libtomlplusplus-dev libutfcpp-dev libwebp-dev libxcb1-dev \
    libzip-dev nlohmann-json3-dev openmpi-bin pkg-config python3-matplotlib
  [[ $(uname -m) != x86_64 ]] || install_packages libxbyak-dev
}

install_test_packages() {
  install_packages doctest-dev libonnx-testdata pybind11-dev python3-dev python3-ipykernel python3-nbclient \
    python3-numpy python3-onnx python3-pexpect python3-pil python3-pytest python3-scipy python3-tifffile ffmpeg time \
    xdotool xvfb
}

# configure FOLDER [CMAKE OPTION...]. A folder that exists keeps its generator.
configure() {
  CMAKE_GENERATOR=Ninja cmake -S . -B "$1" --log-level=WARNING "${@:2}"
}

# Configures build/ without asking for the tests' packages, unless it is set up already.
configure_for_use() {
  if [[ -f build/build.ninja || -f build/Makefile ]]; then configure build; else configure build -DCNUM_TESTS=OFF; fi
}

# build FOLDER [CMAKE --build OPTION...]
build() {
  cmake --build "$1" --parallel "$(nproc)" "${@:2}"
}
