#include <algorithm>
#include <filesystem>

#include <cufault/base/text.hpp>
#include <cufault/diagnose/compatibility.hpp>
#include <cufault/model/gpu.hpp>

#include "checks.hpp"

// The toolkits that programs are built with and run on: the topics nvcc, runtime and cmake.

namespace cufault::doctor {
namespace {

bool is_too_new(int version, const Facts& facts) {
  const int driver = facts.driver.driver_version;
  return driver != 0 && is_beyond_driver(version, driver);
}

const Nvcc* first_from(NvccSource source, const Facts& facts) {
  const auto found = std::ranges::find(facts.nvccs, source, &Nvcc::source);
  return found == facts.nvccs.end() ? nullptr : &*found;
}

/// The nvcc that a new CMake build would use.
const Nvcc* default_nvcc(const Facts& facts) {
  for (const NvccSource source : {NvccSource::cudacxx, NvccSource::path, NvccSource::cuda_path}) {
    if (const Nvcc* const nvcc = first_from(source, facts);
        nvcc != nullptr && !nvcc->file.empty()) {
      return nvcc;
    }
  }
  return nullptr;
}

std::string with_version(const std::string& path, int version) {
  return version == 0 ? path : concat(path, " (", cuda_version_text(version), ')');
}

std::string describe(const Nvcc& nvcc) { return with_version(nvcc.path, nvcc.version); }

bool builds_for(const Nvcc& nvcc, const VisibleGpu& gpu) {
  return nvcc.capabilities.empty() || std::ranges::any_of(nvcc.capabilities, [&](int capability) {
           return cubin_fits(capability, gpu.capability);
         });
}

const VisibleGpu* unsupported_gpu(const Nvcc& nvcc, const Facts& facts) {
  const auto found = std::ranges::find_if(
      facts.driver.gpus, [&](const VisibleGpu& gpu) { return !builds_for(nvcc, gpu); });
  return found == facts.driver.gpus.end() ? nullptr : &*found;
}

/// The newest nvcc that supports the driver and the GPUs, on PATH or anywhere.
const Nvcc* best_nvcc(const Facts& facts, bool on_path) {
  const Nvcc* best = nullptr;
  for (const Nvcc& nvcc : facts.nvccs) {
    const bool suits = !is_too_new(nvcc.version, facts) && unsupported_gpu(nvcc, facts) == nullptr;
    if (suits && (!on_path || nvcc.source == NvccSource::path) &&
        nvcc.version > (best == nullptr ? 0 : best->version)) {
      best = &nvcc;
    }
  }
  return best;
}

Check with_switch_to(const Nvcc& nvcc, Check check) {
  const std::string folder = std::filesystem::path(nvcc.path).parent_path();
  check.remedy =
      concat("Put ", describe(nvcc), " first, and configure existing builds from scratch.");
  check.commands = {concat("export PATH=", shell_command({folder}), ":\"$PATH\"")};
  return check;
}

bool is_named(const Nvcc& nvcc) {
  return nvcc.source != NvccSource::path && nvcc.source != NvccSource::installed;
}

Check lacks_gpu(const Nvcc& nvcc, const VisibleGpu& gpu) {
  return {Status::problem, "lacks_gpu",
          concat(describe(nvcc), " cannot build machine code for the ", gpu.name,
                 ", of compute capability ", capability_text(gpu.capability)),
          concat("It knows ", capability_text(nvcc.capabilities.front()), " to ",
                 capability_text(nvcc.capabilities.back()), '.')};
}

/// Returns a check if nvcc did not give its version, or the targets that a GPU is compared with.
std::optional<Check> check_answers(const Nvcc& nvcc, const Facts& facts) {
  const bool has_version = nvcc.version != 0;
  if (has_version && (!nvcc.capabilities.empty() || facts.driver.gpus.empty())) {
    return std::nullopt;
  }
  return Check{
      .status = Status::incomplete,
      .kind = has_version ? "no_targets" : "no_version",
      .text = describe(nvcc) + (has_version ? " does not list the GPUs that it builds for"
                                            : " does not give its version"),
      .commands = {shell_command({nvcc.path, has_version ? "--list-gpu-code" : "--version"})}};
}

Check check_first(const Nvcc& first, const Facts& facts) {
  const Nvcc* const best = best_nvcc(facts, /*on_path=*/false);
  if (const VisibleGpu* const gpu = unsupported_gpu(first, facts)) {
    const Check check = lacks_gpu(first, *gpu);
    return best == nullptr ? check : with_switch_to(*best, check);
  }
  if (const Nvcc* const later = best_nvcc(facts, /*on_path=*/true);
      later != nullptr && first.version != 0 && later->version > first.version) {
    const auto choice = std::ranges::find_if(
        facts.nvccs, [&](const Nvcc& each) { return is_named(each) && each.file == first.file; });
    const std::string text = concat(describe(first), " is on PATH before ", describe(*later));
    if (choice != facts.nvccs.end()) {
      return check_answers(first, facts)
          .value_or(Check{Status::note, "older_chosen",
                          concat(text, "; ", name_of(choice->source), " names it too")});
    }
    return with_switch_to(*later, {Status::problem, "older_first", text});
  }
  if (const auto unanswered = check_answers(first, facts)) {
    return *unanswered;
  }
  if (best != nullptr && best->version > first.version) {
    return {Status::note, "newer_installed",
            concat(describe(first), "; ", describe(*best), " is newer, and not on PATH")};
  }
  return {Status::ok, "first", describe(first)};
}

Check describe_missing_nvcc(const Nvcc& named, const Nvcc* first) {
  const std::string variable(name_of(named.source));
  if (named.source == NvccSource::cudacxx) {
    return {.status = Status::problem,
            .kind = "named_missing",
            .text = concat(variable, " names ", named.path, ", which is not a program"),
            .remedy = "Name an nvcc that exists, or let CMake take the one on PATH.",
            .commands = {"unset " + variable}};
  }
  // Only builds read the variable, and a machine with no nvcc on PATH may not build at all.
  const std::string toolkit = std::filesystem::path(named.path).parent_path().parent_path();
  return {.status = first == nullptr ? Status::note : Status::problem,
          .kind = "named_missing",
          .text = concat(variable, " names ", toolkit, ", which is not a folder"),
          .remedy = "Name a toolkit that exists, or let builds take the nvcc on PATH.",
          .commands = {"unset " + variable}};
}

Check cmake_nvcc_lacks_gpu(const Nvcc& named, const VisibleGpu& gpu, const Facts& facts) {
  Check check = lacks_gpu(named, gpu);
  check.cause += concat(" CMake takes it because of ", name_of(named.source), '.');
  check.remedy = "Install a toolkit that knows this GPU, and name its nvcc in CUDACXX.";
  if (const Nvcc* const best = best_nvcc(facts, /*on_path=*/false)) {
    check.remedy =
        concat("Name ", describe(*best), " instead, and configure existing builds from scratch.");
    check.commands = {"export CUDACXX=" + shell_command({best->path})};
  }
  return check;
}

std::optional<Check> check_named(const Nvcc& named, const Nvcc* first, const Facts& facts) {
  if (named.file.empty()) {
    return describe_missing_nvcc(named, first);
  }
  if (const VisibleGpu* const gpu = unsupported_gpu(named, facts);
      gpu != nullptr && &named == default_nvcc(facts)) {
    return cmake_nvcc_lacks_gpu(named, *gpu, facts);
  }
  if (&named == default_nvcc(facts) && (first == nullptr || first->file != named.file)) {
    if (auto unanswered = check_answers(named, facts)) {
      return unanswered;
    }
  }
  if (first != nullptr && first->version != 0 && named.version != 0 &&
      named.version != first->version) {
    return Check{Status::note, "named_other",
                 concat(name_of(named.source), " leads to another, ", describe(named),
                        ", so a build that reads it gets that one")};
  }
  return std::nullopt;
}

std::string describe(const Runtime& runtime) {
  const std::string version = cuda_version_text(runtime.version);
  switch (runtime.source) {
    case RuntimeSource::loader: return concat(version, " in ", runtime.path);
    case RuntimeSource::python:
      return concat(version, " among Python's packages in ", runtime.path);
    case RuntimeSource::nvcc: return concat(version, " in what ", runtime.path, " builds");
    case RuntimeSource::cufault: break;
  }
  return version + " in cufault's own suites";
}

Check check_runtime(const Runtime& runtime, const std::vector<Runtime>& all, const Facts& facts) {
  const int driver = facts.driver.driver_version;
  const std::string text = describe(runtime);
  if (driver == 0) {
    return facts.driver.gpus.empty()
               ? Check{Status::unknown, "not_compared", text + ", and no driver to compare it with"}
               : Check{Status::incomplete, "no_driver_version",
                       text + ", and the driver does not give its version"};
  }
  if (runtime.version <= driver) {
    return {Status::ok, "supported", text};
  }
  const std::string limit = cuda_version_text(driver);
  if (!is_too_new(runtime.version, facts)) {
    return {Status::note, "newer_minor",
            concat(text, " is newer than the driver's ", limit,
                   ": it runs, but its PTX and the newest calls do not")};
  }
  // Where two major versions are installed, each program loads the one that it was built for.
  const bool has_other = std::ranges::any_of(all, [&](const Runtime& other) {
    return other.source == runtime.source && !is_too_new(other.version, facts);
  });
  const std::string needed = min_driver_text(version_number(major_of(runtime.version)));
  Check check{
      .status = has_other ? Status::note : Status::problem,
      .kind = "too_new",
      .text = concat(text, " does not start on a driver for CUDA up to ", limit),
      .remedy = concat("Upgrade to ", needed, ", or use a toolkit and packages for CUDA ", limit,
                       ". A data-centre GPU can also take NVIDIA's cuda-compat package."),
      .cases = {"init/driver_older_than_runtime"}};
  if (runtime.source == RuntimeSource::cufault) {
    check.status = Status::note;  // The machine is fine, and other programs run.
    check.remedy = concat("To run its cases here, build cufault with CUDA ", major_of(driver), '.');
    check.cases.clear();
  }
  return check;
}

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

Checks check_nvcc(const Facts& facts) {
  const Nvcc* const first = first_from(NvccSource::path, facts);
  const Nvcc* const best = best_nvcc(facts, /*on_path=*/false);
  Checks checks{first == nullptr
                    ? Check{Status::note, "none",
                            concat("none on PATH, which matters only for building",
                                   best == nullptr ? "" : "; there is " + describe(*best))}
                    : check_first(*first, facts)};
  for (const Nvcc& nvcc : facts.nvccs) {
    if (auto check = is_named(nvcc) ? check_named(nvcc, first, facts) : std::nullopt) {
      checks.push_back(std::move(*check));
    }
  }
  return checks;
}

Checks check_runtimes(const Facts& facts) {
  std::vector<Runtime> runtimes = facts.runtimes;
  if (const Nvcc* const nvcc = default_nvcc(facts); nvcc != nullptr && nvcc->version != 0) {
    runtimes.push_back({RuntimeSource::nvcc, nvcc->version, nvcc->path});
  }
  std::ranges::stable_sort(runtimes, {}, &Runtime::source);
  Checks checks;
  for (const Runtime& runtime : runtimes) {
    checks.push_back(check_runtime(runtime, runtimes, facts));
  }
  if (facts.runtimes_failure) {
    checks.push_back({Status::incomplete, "unanswered",
                      "the process that loaded the runtimes " + *facts.runtimes_failure});
  }
  return checks.empty() ? Checks{{Status::unknown, "none", "none was found"}} : checks;
}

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
