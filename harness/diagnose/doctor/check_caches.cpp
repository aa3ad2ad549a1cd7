#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include <cufault/base/text.hpp>
#include <cufault/diagnose/doctor.hpp>
#include <cufault/model/gpu.hpp>

#include "checks.hpp"
#include "toolkits.hpp"

namespace cufault::doctor {
namespace {

/// The caller puts the cache entry's name before the text.
Check check_cached(const CachedNvcc& cached, const Facts& facts) {
  if (cached.file.empty()) {
    return {Status::problem, "gone", cached.path + ", which is no longer there"};
  }
  // The current version is known only if PATH or a variable leads to the same file.
  const auto known = std::ranges::find(facts.nvccs, cached.file, &Nvcc::file);
  const int present = known == facts.nvccs.end() ? 0 : known->version;
  if (present != 0 && cached.configured_version != 0 && present != cached.configured_version) {
    return {Status::problem, "replaced",
            concat(with_version(cached.path, present), ", which was ",
                   cuda_version_text(cached.configured_version), " when it was configured")};
  }
  const int version = present != 0 ? present : cached.configured_version;
  const std::string text = with_version(cached.path, version);
  const Nvcc* const usual = default_nvcc(facts);
  if (usual == nullptr || usual->file == cached.file) {
    return {Status::ok, "same", text};
  }
  const std::string both =
      concat(text, ", while ", name_of(usual->source), " gives ", describe(*usual));
  return version != 0 && version == usual->version ? Check{Status::ok, "same_version", both}
                                                   : Check{Status::problem, "other", both};
}

/// The worst check among the cache's entries.
Check check_cache(const CmakeCache& cache, const Facts& facts) {
  const std::string file = (cache.folder / cmake_cache_name).lexically_normal();
  if (cache.unreadable) {
    return {Status::incomplete, "unreadable", concat(file, ": ", *cache.unreadable)};
  }
  std::optional<Check> worst;
  for (const CachedNvcc& cached : cache.compilers) {
    Check check = check_cached(cached, facts);
    if (!worst || check.status > worst->status) {
      check.text = concat(file, ": ", cached.entry, " is ", check.text);
      worst = std::move(check);
    }
  }
  if (worst && worst->status == Status::problem) {
    worst->cause = "CMake keeps the compiler that it first found, whatever PATH says later.";
    worst->remedy =
        "Unless that is intended, remove the cache and configure again with your options.";
    worst->commands = {
        shell_command({"rm", "-r", "--", file, (cache.folder / "CMakeFiles").lexically_normal()})};
  }
  return worst.value_or(Check{Status::ok, "no_nvcc", file + " names no nvcc"});
}

}  // namespace

Checks check_caches(const Facts& facts) {
  if (facts.caches.empty()) {
    return {{Status::note, "none", "no CMakeCache.txt under this folder; --build-dir names one"}};
  }
  Checks checks;
  for (const CmakeCache& cache : facts.caches) {
    checks.push_back(check_cache(cache, facts));
  }
  return checks;
}

}  // namespace cufault::doctor
