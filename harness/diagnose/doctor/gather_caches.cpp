#include <re2/re2.h>

#include <algorithm>
#include <stdexcept>

#include <cufault/system/input_file.hpp>

#include "gather.hpp"
#include "parsers.hpp"

// A cache may come with a stranger's repository, so nothing that it names is run.

namespace cufault::doctor {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_mebibytes = 16;

bool is_file(const fs::path& path) {
  std::error_code unreadable;
  return fs::is_regular_file(path, unreadable);
}

bool has_name_of_build(const fs::path& folder) {
  static const RE2 name("(?is)out|.*build.*", RE2::Latin1);
  return RE2::FullMatch(folder.filename().string(), name);
}

int configured_version(const fs::path& folder, const std::string& cache) {
  const fs::path script =
      folder / "CMakeFiles" / cmake_version_in(cache) / "CMakeCUDACompiler.cmake";
  return is_file(script) ? configured_version_in(read_text(script, max_mebibytes)) : 0;
}

}  // namespace

std::vector<fs::path> find_build_folders(const fs::path& top) {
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
        std::ranges::copy_if(entries_of(folder), std::back_inserter(below), has_name_of_build);
      } else if (depth < max_depth && !is_build && has_name_of_build(folder)) {
        std::ranges::copy(entries_of(folder), std::back_inserter(below));
      }
    }
    level = std::move(below);
  }
  return found;
}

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

}  // namespace cufault::doctor
