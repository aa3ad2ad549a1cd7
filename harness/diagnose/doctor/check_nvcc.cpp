#include <algorithm>
#include <filesystem>

#include <cufault/base/text.hpp>
#include <cufault/diagnose/compatibility.hpp>
#include <cufault/model/gpu.hpp>

#include "checks.hpp"

namespace cufault::doctor {
namespace {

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
  return {.status = Status::problem,
          .kind = "lacks_gpu",
          .text = concat(describe(nvcc), " cannot build machine code for the ", gpu.name,
                         ", of compute capability ", capability_text(gpu.capability)),
          .cause = concat("It knows ", capability_text(nvcc.capabilities.front()), " to ",
                          capability_text(nvcc.capabilities.back()), '.'),
          .remedy = "Install a toolkit that knows this GPU, and put its nvcc first on PATH."};
}

Check check_first(const Nvcc& first, const Facts& facts) {
  if (first.version == 0) {
    return {.status = Status::unknown,
            .kind = "no_version",
            .text = first.path + " is first on PATH, and does not give its version",
            .commands = {shell_command({first.path, "--version"})}};
  }
  const Nvcc* const best = best_nvcc(facts, /*on_path=*/false);
  if (const VisibleGpu* const gpu = unsupported_gpu(first, facts)) {
    const Check check = lacks_gpu(first, *gpu);
    return best == nullptr ? check : with_switch_to(*best, check);
  }
  if (const Nvcc* const later = best_nvcc(facts, /*on_path=*/true);
      later != nullptr && later->version > first.version) {
    const auto choice = std::ranges::find_if(
        facts.nvccs, [&](const Nvcc& each) { return is_named(each) && each.file == first.file; });
    const std::string text = concat(describe(first), " is on PATH before ", describe(*later));
    if (choice != facts.nvccs.end()) {
      return {Status::note, "older_chosen",
              concat(text, "; ", name_of(choice->source), " names it too")};
    }
    return with_switch_to(*later, {Status::problem, "older_first", text,
                                   "Builds take the older, and may mix it with the newer "
                                   "toolkit's headers and libraries."});
  }
  if (best != nullptr && best->version > first.version) {
    return {Status::note, "newer_installed",
            concat(describe(first), "; ", describe(*best), " is newer, and not on PATH")};
  }
  return {Status::ok, "first", describe(first)};
}

Check describe_gone(const Nvcc& named, const Nvcc* first) {
  const std::string variable(name_of(named.source));
  if (named.source == NvccSource::cudacxx) {
    return {.status = Status::problem,
            .kind = "named_missing",
            .text = concat(variable, " names ", named.path, ", which is no program"),
            .remedy = "Name an nvcc that exists, or let CMake take the one on PATH.",
            .commands = {"unset " + variable}};
  }
  // Only builds read the variable, and a machine with no nvcc on PATH may not build at all.
  const std::string toolkit = std::filesystem::path(named.path).parent_path().parent_path();
  return {.status = first == nullptr ? Status::note : Status::problem,
          .kind = "named_missing",
          .text = concat(variable, " names ", toolkit, ", which is no folder"),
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
    return describe_gone(named, first);
  }
  if (const VisibleGpu* const gpu = unsupported_gpu(named, facts);
      gpu != nullptr && &named == default_nvcc(facts)) {
    return cmake_nvcc_lacks_gpu(named, *gpu, facts);
  }
  if (first != nullptr && first->version != 0 && named.version != 0 &&
      named.version != first->version) {
    return Check{Status::note, "named_other",
                 concat(name_of(named.source), " leads to another, ", describe(named),
                        ", so a build that reads it gets that one")};
  }
  return std::nullopt;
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

}  // namespace cufault::doctor
