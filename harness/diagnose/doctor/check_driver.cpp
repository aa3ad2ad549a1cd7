#include <algorithm>
#include <compare>

#include <cufault/base/number.hpp>
#include <cufault/base/text.hpp>
#include <cufault/errors/error_codes.hpp>
#include <cufault/model/gpu.hpp>

#include "checks.hpp"

namespace cufault::doctor {
namespace {

constexpr const char* container_advice =
    "Start a container with its GPUs, as by docker run --gpus all, and with compute among its "
    "NVIDIA_DRIVER_CAPABILITIES. Outside a container, install the driver's libraries.";

/// {580, 65, 6} for "580.65.06", so that releases compare as numbers.
std::vector<int> release_numbers(const std::string& release) {
  std::vector<int> numbers;
  for (const std::string& part : split(release, '.')) {
    numbers.push_back(parse_number(part).value_or(0));
  }
  return numbers;
}

/// libcuda's release against the kernel module's. Unordered if either is unknown.
std::partial_ordering compare_libcuda(const Facts& facts) {
  const auto release = libcuda_version(facts.driver.libcuda);
  return release && facts.kernel_module
             ? std::partial_ordering(release_numbers(*release) <=>
                                     release_numbers(facts.kernel_module->version))
             : std::partial_ordering::unordered;
}

std::string versions_text(const Facts& facts) {
  const auto& module = facts.kernel_module;
  const int version = facts.driver.driver_version;
  return concat("kernel module ",
                module ? concat(module->version, module->open ? " (open)" : "") : "not seen",
                ", libcuda ", libcuda_version(facts.driver.libcuda).value_or("of unknown release"),
                version == 0 ? "" : ", for CUDA up to " + cuda_version_text(version));
}

bool initialises(const DriverView& driver) {
  return driver.state == DriverState::ready || driver.state == DriverState::no_device;
}

/// The fallback driver, if it initialises.
const FallbackDriver* working_fallback(const Facts& facts) {
  const auto& fallback = facts.loader.fallback;
  return fallback && initialises(fallback->driver) ? &*fallback : nullptr;
}

Check compare_releases(const Facts& facts) {
  const std::string versions = versions_text(facts);
  const std::partial_ordering order = compare_libcuda(facts);
  if (std::is_gt(order)) {
    return {Status::ok, "forward_compatible", versions + "; forward compatibility is in use"};
  }
  if (std::is_lt(order)) {
    return {Status::note, "older_libcuda", versions + "; libcuda is older, but initialises"};
  }
  return std::is_eq(order)
             ? Check{Status::ok, "matched", versions}
             : Check{Status::unknown, "not_compared", versions + "; the two cannot be compared"};
}

/// Under forward compatibility the releases differ, and the driver may fail for another reason.
bool fails_by_mismatch(const Facts& facts) {
  return facts.driver.error == error_code::driver_mismatch ||
         facts.driver.error == error_code::compatibility_unsupported ||
         facts.nvml.status == nvml_status::version_mismatch;
}

Check describe_failure(const Facts& facts) {
  Check check{Status::unhealthy, "failed",
              concat(facts.driver.failure.value_or(""), ": ", versions_text(facts))};
  const auto order =
      fails_by_mismatch(facts) ? compare_libcuda(facts) : std::partial_ordering::unordered;
  if (working_fallback(facts) != nullptr) {
    check.cause = "The loader finds the wrong libcuda.so.1.";
    check.remedy = "See libcuda, below.";
  } else if (std::is_gt(order)) {
    check.kind = "mismatch";
    check.cause =
        "libcuda is newer than the module that is loaded. The driver was upgraded since the boot, "
        "or this is a forward-compatibility library that this GPU or module does not support.";
    check.remedy = "After an upgrade, reboot. Otherwise remove the cuda-compat package.";
  } else if (std::is_lt(order)) {
    check.kind = "mismatch";
    check.cause = concat(facts.driver.libcuda, " is left from an earlier driver.");
    check.remedy = "Remove it or the package that brought it, and rebuild the loader's cache.";
    check.commands = {"sudo ldconfig"};
  }
  return explained_by(facts.driver.error, std::move(check));
}

Check describe_missing(const Facts& facts) {
  if (!facts.kernel_module && facts.nvml.cards.empty()) {
    return {.status = Status::no_gpu,
            .kind = "missing",
            .text = "no NVIDIA driver is installed: there is no kernel module and no libcuda.so.1",
            .remedy =
                "If this machine has an NVIDIA GPU, install its driver. The CUDA toolkit "
                "does not bring one."};
  }
  // A container that was given no GPU still sees the host's module.
  return {.status = facts.nvml.cards.empty() ? Status::no_gpu : Status::problem,
          .kind = "no_library",
          .text = "the kernel module is loaded, but the loader finds no libcuda.so.1",
          .remedy = container_advice};
}

Check describe_driver(const Facts& facts) {
  const DriverView& driver = facts.driver;
  switch (driver.state) {
    case DriverState::ready:
    case DriverState::no_device: return compare_releases(facts);
    case DriverState::missing: return describe_missing(facts);
    case DriverState::failed: return check_device_list(facts).value_or(describe_failure(facts));
    case DriverState::unanswered:
      return {.status = Status::unhealthy,
              .kind = "unanswered",
              .text = driver.failure.value_or(""),
              .remedy =
                  "If it ran out of time on a node of many GPUs, try a longer --timeout. "
                  "Otherwise look for the cause in the kernel log, and reboot.",
              .commands = {explain_kernel_log}};
    case DriverState::stub:
    case DriverState::unloadable: break;
  }
  return {Status::unknown, "not_compared",
          concat("kernel module ", facts.kernel_module ? facts.kernel_module->version : "not seen",
                 ", and no real libcuda to compare it with")};
}

Check check_bad_library(const Facts& facts) {
  const DriverView& driver = facts.driver;
  if (driver.state == DriverState::stub) {
    // A build machine may have only the stub.
    const auto& fallback = facts.loader.fallback;
    const bool hides_driver =
        !facts.nvml.cards.empty() || (fallback && fallback->driver.state != DriverState::missing &&
                                      fallback->driver.state != DriverState::stub);
    return explained_by(error_code::stub_library,
                        {hides_driver ? Status::problem : Status::no_gpu, "stub",
                         concat(driver.found_as, " is the toolkit's stub, not a driver")});
  }
  if (driver.state == DriverState::unloadable) {
    return {.status = Status::problem,
            .kind = "unloadable",
            .text = driver.failure.value_or(""),
            .cause =
                "It is damaged or is no driver. An image that was saved from a container "
                "with GPUs has an empty file in the driver's place.",
            .remedy = "Remove the file, or reinstall the driver's libraries."};
  }
  return {.status = Status::problem,
          .kind = "stale",
          .text = concat(driver.libcuda, " comes first, and does not start"),
          .cause =
              "It is left from another driver, or from a forward-compatibility package that "
              "does not suit this one."};
}

Check with_fallback_remedy(const FallbackDriver& fallback, Check check) {
  std::vector<std::string> variables;
  for (const auto& [name, value] : fallback.changed) {
    variables.push_back(name);
    check.commands.push_back(value.empty() ? "unset " + name
                                           : concat("export ", name, '=', shell_command({value})));
  }
  std::vector<std::string> entries = fallback.removed_entries;
  std::ranges::replace(entries, "", "the empty entry");
  check.remedy = concat("Take ", join(entries, ", "), " off ", join(variables, " and "),
                        ". The loader then finds ", fallback.driver.libcuda, ", which starts.");
  return check;
}

}  // namespace

Checks check_driver(const Facts& facts) {
  Checks checks{describe_driver(facts)};
  if (!initialises(facts.driver)) {
    return checks;
  }
  if (facts.nvml.status == nvml_status::version_mismatch) {
    checks.push_back({.status = Status::problem,
                      .kind = "nvml_mismatch",
                      .text = "NVML does not match the kernel module, so nvidia-smi and NCCL fail",
                      .cause = "The driver was upgraded since the boot, or a libnvidia-ml.so.1 is "
                               "left from another.",
                      .remedy = "Reboot after an upgrade. Otherwise remove the stale library.",
                      .commands = {"ldconfig -p | grep libnvidia-ml"}});
  } else if (facts.nvml.failure) {
    checks.push_back({.status = Status::unhealthy,
                      .kind = "nvml_unanswered",
                      .text = "the process that asked NVML " + *facts.nvml.failure,
                      .remedy = "See whether nvidia-smi does the same. If so, look for the cause "
                                "in the kernel log, and reboot.",
                      .commands = {explain_kernel_log}});
  }
  return checks;
}

Checks check_libcuda(const Facts& facts) {
  const DriverView& driver = facts.driver;
  if (const FallbackDriver* const fallback = working_fallback(facts)) {
    return {with_fallback_remedy(*fallback, check_bad_library(facts))};
  }
  if (driver.state == DriverState::stub || driver.state == DriverState::unloadable) {
    return {check_bad_library(facts)};
  }
  if (driver.libcuda.empty()) {
    return {{Status::unknown, "not_loaded", "none was loaded"}};
  }
  if (!initialises(driver)) {
    return {{Status::unknown, "not_started", driver.libcuda + " is loaded, and does not start"}};
  }
  const std::vector<std::string>& later = facts.loader.shadowed;
  Checks checks{{Status::ok, "loaded",
                 concat(driver.libcuda, later.empty() ? "" : ", ahead of ", first_few(later))}};
  if (!facts.loader.bare_stub.empty()) {
    checks.push_back(
        {.status = Status::note,
         .kind = "bare_stub",
         .text = concat("a program that opens libcuda.so, without the .1, gets the stub ",
                        facts.loader.bare_stub),
         .remedy =
             "Stubs are for linking: put their folder on LIBRARY_PATH, not LD_LIBRARY_PATH."});
  }
  return checks;
}

}  // namespace cufault::doctor
