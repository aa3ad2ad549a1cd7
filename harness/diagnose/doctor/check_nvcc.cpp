#include <algorithm>
#include <filesystem>
#include <optional>
#include <string>
#include <utility>

#include <cufault/base/text.hpp>
#include <cufault/diagnose/doctor.hpp>

#include "checks.hpp"
#include "toolkits.hpp"

namespace cufault::doctor {
namespace {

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
