// Finds build folders, and reads their CMake caches.

#include <re2/re2.h>

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <iterator>
#include <stdexcept>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include <cufault/diagnose/doctor_facts.hpp>
#include <cufault/system/input_file.hpp>

#include "files.hpp"
#include "gather.hpp"
#include "parsers.hpp"

namespace cufault::doctor {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_mebibytes = 16;

bool is_file(const fs::path& path) {
  std::error_code unreadable;
  return fs::is_regular_file(path, unreadable);
}

int configured_version(const fs::path& folder, const std::string& cache) {
  const fs::path script =
      folder / "CMakeFiles" / cmake_version_in(cache) / "CMakeCUDACompiler.cmake";
  return is_file(script) ? configured_version_in(read_text(script, max_mebibytes)) : 0;
}

}  // namespace

CmakeCache gather_cache(const fs::path& folder) {
  CmakeCache cache{.folder = folder};
  try {
    const std::string text = read_text(folder / cmake_cache_name, max_mebibytes);
    cache.compilers = cached_nvccs_in(text);
    for (CachedNvcc& compiler : cache.compilers) {
      compiler.file = program_file(compiler.path);
      if (compiler.entry == "CMAKE_CUDA_COMPILER") {
        compiler.configured_version = configured_version(folder, text);
      }
    }
  } catch (const std::runtime_error& error) {
    cache.unreadable = error.what();
  }
  return cache;
}

std::vector<fs::path> find_build_folders(const fs::path& top) {
  constexpr const char* build_name = "(?is)out|.*build.*";
  constexpr int max_depth = 3;
  std::vector<fs::path> found;
  std::vector<fs::path> level{top};
  for (int depth = 0; depth <= max_depth; ++depth) {
    std::vector<fs::path> below;
    for (const fs::path& folder : level) {
      const bool is_build = is_file(folder / cmake_cache_name);
      if (is_build) {
        found.push_back(folder.lexically_normal());
      }
      if (depth == 0) {
        std::ranges::copy(entries_of(folder, build_name), std::back_inserter(below));
      } else if (depth < max_depth && !is_build &&
                 RE2::FullMatch(folder.filename().string(), RE2(build_name, RE2::Latin1))) {
        std::ranges::copy(entries_of(folder, ".*"), std::back_inserter(below));
      }
    }
    level = std::move(below);
  }
  return found;
}

}  // namespace cufault::doctor
