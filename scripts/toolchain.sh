# shellcheck shell=bash
# Sourced by scripts/package, after setup.sh: assembles what cmake/portable-toolchain.cmake uses.
# shellcheck disable=SC2154 # setup.sh sets $root.

toolchain=$root/build/toolchain
triple=$(uname -m)-conda-linux-gnu

# The glibc is RHEL 8's. The rest are Ubuntu 22.04's, and the oldest that the source supports.
install_compiler() {
  command -v micromamba >/dev/null ||
    die "a portable package needs micromamba on PATH, to fetch a compiler for glibc 2.28." \
      "For a tarball that needs this system's glibc, run: cmake --build build --target package"
  local platform=linux-64
  [[ $triple == x86_64-* ]] || platform=linux-$(uname -m)
  local packages=("sysroot_$platform=2.28" "gxx_impl_$platform=11.4" cmake=3.22
    benchmark=1.6.1 fmt=8.1.1 nlohmann_json=3.10.5)
  say "Installing with micromamba into $toolchain: ${packages[*]}"
  micromamba create --yes --quiet --prefix "$toolchain" --override-channels --channel conda-forge \
    "${packages[@]}" >&2
  # All that these specs add to GCC's own is a run path into this folder.
  rm "$toolchain/lib/gcc/$triple"/*/specs
}

# conda-forge has RE2 and pugixml only as shared libraries, so the static ones are this system's.
# They are copied, since /usr/include also has the headers of this system's glibc.
copy_static_libraries() {
  local packages=(libcli11-dev libpugixml-dev libre2-dev prometheus-cpp-dev
    libarchive-dev nettle-dev libpng-dev libdw-dev libelf-dev libbz2-dev liblzma-dev libzstd-dev zlib1g-dev)
  command -v dpkg-query >/dev/null || die "a portable package is built on Debian 12"
  need_packages "${packages[@]}"
  local file
  mkdir "$toolchain/static"
  while read -r file; do
    [[ ! -f $file ]] || cp --dereference --parents "$file" "$toolchain/static"
  done < <(dpkg-query --listfiles "${packages[@]}" |
    grep -E '^/usr/(include|share/cmake)/|\.(a|pc)$')

  # cufault::metrics needs only the headers. Debian's own file also looks for curl and a web server.
  local config=$toolchain/static/usr/share/cmake/prometheus-cpp/prometheus-cpp-config.cmake
  mkdir "${config%/*}"
  cat >"$config" <<'EOF'
add_library(prometheus-cpp::core INTERFACE IMPORTED)
get_filename_component(headers "${CMAKE_CURRENT_LIST_DIR}/../../../include" ABSOLUTE)
target_include_directories(prometheus-cpp::core INTERFACE "${headers}")
EOF
}

# Or a newer system would fail only at the end of the build.
check_static_libraries() {
  "$toolchain/bin/$triple-g++" -x c++ - -x none -o "$toolchain/static/link-test" -static-libstdc++ \
    -Wl,--whole-archive "$toolchain"/static/usr/lib/*/lib{re2,pugixml}.a \
    -Wl,--no-whole-archive -pthread <<<'int main() {}' ||
    die "this system's static libraries need more than glibc 2.28 and GCC 11. Build on Debian 12"
}

# Google Benchmark is a shared library, so the benchmarks cannot link the C++ runtime statically.
copy_cxx_runtime() {
  local library
  mkdir "$toolchain/runtime"
  for library in libstdc++.so.6 libgcc_s.so.1; do
    "$toolchain/bin/$triple-strip" --strip-debug -o "$toolchain/runtime/$library" \
      "$toolchain/$triple/lib/$library"
  done
}

# copy_notice CONDA_PACKAGE NAME. conda leaves a package's licence in its cache.
copy_notice() {
  local unpacked
  unpacked=$(jq -r .extracted_package_dir "$toolchain/conda-meta/$1"-[0-9]*.json)
  cat "$unpacked"/info/licenses/* >"$toolchain/notices/$2.txt"
}

copy_notices() {
  need_packages jq
  mkdir "$toolchain/notices"
  copy_notice benchmark libbenchmark-dev
  copy_notice fmt libfmt-dev
  copy_notice nlohmann_json nlohmann-json3-dev
  cp "$toolchain/share/licenses/gcc/RUNTIME.LIBRARY.EXCEPTION" \
    "$toolchain/notices/gcc-exception.txt"
}

need_toolchain() {
  cmp -s "${BASH_SOURCE[0]}" "$toolchain/recipe" && return
  rm -rf "$toolchain"
  install_compiler
  copy_static_libraries
  check_static_libraries
  copy_cxx_runtime
  copy_notices
  cp "${BASH_SOURCE[0]}" "$toolchain/recipe"
}
