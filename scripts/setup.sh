# shellcheck shell=bash
# Sourced by the other scripts: installs what is missing, after saying so, and configures the build.

set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=$root/.venv

say() { echo "==> $*" >&2; }

die() {
  echo "error: $*" >&2
  exit 2
}

need_packages() {
  if ! command -v dpkg-query >/dev/null; then
    say "This is not Debian or Ubuntu. The build needs your system's counterparts of: $*"
    return
  fi
  local package missing=() sudo=()
  for package in "$@"; do
    if [[ $(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null) != installed ]]; then
      missing+=("$package")
    fi
  done
  ((${#missing[@]} > 0)) || return 0
  if ((EUID != 0)); then
    command -v sudo >/dev/null || die "there is no sudo; as root, run: apt-get install ${missing[*]}"
    sudo=(sudo)
  fi
  say "Installing with apt-get: ${missing[*]}"
  "${sudo[@]}" apt-get update -qq
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# need_wheels NAME installs scripts/requirements/NAME.txt into the checkout's virtual environment.
need_wheels() {
  local list=$root/scripts/requirements/$1.txt
  # One list may include another, so a change to any counts.
  cmp -s <(cat "$root"/scripts/requirements/*.txt) "$venv/$1.txt" && return
  need_packages python3 python3-venv ca-certificates
  say "Installing with pip into $venv: $(grep -v '^#' "$list" | paste -sd ' ')"
  [[ -x $venv/bin/pip ]] || python3 -m venv "$venv"
  "$venv/bin/pip" install --quiet --requirement "$list" >&2 || return
  cat "$root"/scripts/requirements/*.txt >"$venv/$1.txt"
}

# Prints where NVIDIA's wheels put their toolkit.
wheel_toolkit() {
  echo "$("$venv/bin/python" -c 'import site; print(site.getsitepackages()[0])')/nvidia/cu13"
}

# Prints 0 for what is no nvcc.
cuda_major() {
  if [[ $("$1" --version 2>/dev/null) =~ release\ ([0-9]+) ]]; then
    echo "${BASH_REMATCH[1]}"
  else
    echo 0
  fi
}

is_usable_nvcc() { (($(cuda_major "$1") >= 12)); }

# Leaves the compiler's path in CUDACXX.
need_nvcc() {
  if [[ -n ${CUDACXX:-} ]]; then
    is_usable_nvcc "$CUDACXX" || die "CUDACXX=$CUDACXX is not an nvcc of CUDA 12 or later"
    CUDACXX=$(command -v "$CUDACXX")
    return
  fi
  local candidate toolkit
  for candidate in "$(command -v nvcc)" /usr/local/cuda/bin/nvcc; do
    if is_usable_nvcc "$candidate"; then
      export CUDACXX=$candidate
      return
    fi
  done
  say "There is no nvcc of CUDA 12 or later, so NVIDIA's toolkit wheels are used"
  need_wheels toolkit
  toolkit=$(wheel_toolkit)
  # nvcc and CMake look for these two, which a wheel cannot hold because they are links.
  ln -sfn lib "$toolkit/lib64"
  ln -sf libcudart.so.13 "$toolkit/lib/libcudart.so"
  export CUDACXX=$toolkit/bin/nvcc
}

# link_cuobjdump BUILD puts a link where that folder's `cufault audit` looks. It is not packaged.
link_cuobjdump() {
  local program
  program=$(dirname "$(realpath "$CUDACXX")")/cuobjdump
  if [[ ! -x $program ]]; then
    if ! need_wheels cuobjdump; then
      say "There is no cuobjdump. Only cufault audit needs it"
      return
    fi
    program=$(wheel_toolkit)/bin/cuobjdump
  fi
  mkdir -p "$1/libexec/cufault"
  ln -sfn "$program" "$1/libexec/cufault/cuobjdump"
}

need_build_packages() {
  need_packages build-essential cmake ninja-build pkg-config \
    libbenchmark-dev libcli11-dev libfmt-dev libpugixml-dev libre2-dev nlohmann-json3-dev \
    libarchive-dev libpng-dev libdw-dev libbz2-dev liblzma-dev libzstd-dev nettle-dev zlib1g-dev
}

# configure PRESET [CMAKE OPTION...]
configure() {
  need_build_packages
  need_nvcc
  # CMake reads CUDAARCHS only for a new build folder.
  (cd "$root" && cmake --log-level=WARNING --preset "$@" \
    ${CUDAARCHS:+"-DCMAKE_CUDA_ARCHITECTURES=$CUDAARCHS"} >&2)
  case $1 in
    sanitize) link_cuobjdump "$root/build/sanitize" ;;
    *) link_cuobjdump "$root/build" ;;
  esac
}

configure_with_tests() {
  need_packages git jq unzip libgmock-dev libgtest-dev librapidcheck-dev prometheus-cpp-dev
  need_wheels test
  configure "$1" "-DPython3_EXECUTABLE=$venv/bin/python" ${CI:+-DCUFAULT_WARNINGS_AS_ERRORS=ON}
}

# A machine that never had a driver is someone's laptop. One that has a driver and no GPU has lost
# it, and a CI container may have been started without its GPU: both must fail.
allow_no_gpu_if_no_driver() {
  if [[ -z ${CUFAULT_ALLOW_NO_GPU:-} && -z ${CI:-} && ! -e /dev/nvidiactl ]] &&
    ! command -v nvidia-smi >/dev/null; then
    export CUFAULT_ALLOW_NO_GPU=1
    say "This machine has no NVIDIA driver: what needs a GPU will be skipped, not tested"
  fi
}
