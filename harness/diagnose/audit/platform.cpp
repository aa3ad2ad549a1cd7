#include <re2/re2.h>

#include <optional>
#include <set>
#include <string>
#include <string_view>

#include <cufault/base/exit_code.hpp>
#include <cufault/base/flag_values.hpp>
#include <cufault/base/text.hpp>
#include <cufault/diagnose/audit.hpp>
#include <cufault/diagnose/audit_rules.hpp>
#include <cufault/diagnose/compatibility.hpp>
#include <cufault/model/gpu.hpp>
#include <cufault/system/host.hpp>

#include "../probe/client.hpp"

namespace cufault::audit {
namespace {

constexpr int oldest_cuda = version_number(9);
/// Far above any CUDA, and below any branch that has lost a digit, as 58 for 580.
constexpr int implausible_cuda = version_number(30);

void take_driver(const std::string& text, Platform& platform) {
  const std::optional<DriverVersion> driver = parse_driver(text);
  if (!driver) {
    refuse_value("--driver", "a version such as 535 or 535.104.05, or its CUDA, such as 12.2",
                 text);
  }
  platform.driver = driver->cuda;
  if (driver->is_lower_bound) {
    platform.warnings.push_back(concat("Driver ", text, " is newer than any that cufault knows, ",
                                       "and is taken for CUDA ", cuda_version_text(driver->cuda),
                                       ". Give --driver the CUDA version that nvidia-smi shows."));
  }
}

void take_local_gpu(const StopFlag& stop, Platform& platform) {
  using doctor::DriverState;
  const auto view =
      probe::ask("driver", own_environment(), doctor::default_driver_timeout, stop).driver;
  throw_if_interrupted(stop);
  if (view.gpus.empty()) {
    const bool is_broken = view.state == DriverState::unloadable ||
                           view.state == DriverState::failed ||
                           view.state == DriverState::unanswered;
    throw CommandError(is_broken ? exit_code::unhealthy : exit_code::nothing_tested,
                       concat("there is no GPU here to judge for (", view.failure.value_or("none"),
                              "): name one, as in --gpu sm_89"));
  }
  platform.capability = view.gpus.front().capability;
  platform.gpu_name = view.gpus.front().name;
  platform.driver = platform.driver.value_or(view.driver_version);
  std::set<int> mentioned{platform.capability};
  for (const doctor::VisibleGpu& gpu : view.gpus) {
    if (mentioned.insert(gpu.capability).second) {
      platform.warnings.push_back(concat("This machine's ", gpu.name,
                                         " is not judged: for that, pass --gpu sm_", gpu.capability,
                                         '.'));
    }
  }
}

}  // namespace

std::optional<DriverVersion> parse_driver(std::string_view text) {
  static const RE2 branch_form(R"([Rr]?(\d{3})(?:\.\d+){0,2})", RE2::Latin1);
  static const RE2 cuda_form(R"((?i)(?:cuda[ -]?)?(\d{1,2}(?:\.\d{1,2}(?:\.\d+)?)?))", RE2::Latin1);
  static const RE2 api_form(R"((\d{1,2}0\d0))", RE2::Latin1);
  const std::string given(text);
  int number = 0;
  std::string version;
  if (RE2::FullMatch(given, branch_form, &number)) {
    const std::optional<int> cuda = cuda_for_branch(number);
    return cuda ? std::optional(DriverVersion{*cuda, number > newest_known_branch()})
                : std::nullopt;
  }
  if (RE2::FullMatch(given, cuda_form, &version)) {
    number = leading_version(version + ".0");  // The minor version may be left out.
  } else if (!RE2::FullMatch(given, api_form, &number)) {
    return std::nullopt;
  }
  return number >= oldest_cuda && number < implausible_cuda
             ? std::optional(DriverVersion{.cuda = number})
             : std::nullopt;
}

Platform choose_platform(const std::optional<std::string>& gpu,
                         const std::optional<std::string>& driver, const StopFlag& stop) {
  Platform platform;
  if (driver) {
    take_driver(*driver, platform);
  }
  if (!gpu) {
    take_local_gpu(stop, platform);
  } else if (const std::optional<int> capability = parse_gpu(*gpu)) {
    platform.capability = *capability;
  } else {
    refuse_value("--gpu", "one compute capability such as sm_89 or 8.9, or one product such as L4",
                 *gpu);
  }
  const std::string kind = "GPU of compute capability " + capability_text(platform.capability);
  if (const std::optional<int> first_cuda = first_cuda_for(platform.capability); !first_cuda) {
    platform.warnings.push_back("cufault knows no " + kind + ", and applies the general rules.");
  } else if (driver && platform.driver < first_cuda) {
    throw CommandError(exit_code::usage, concat("--driver ", *driver, " cannot drive a ", kind,
                                                ", which needs ", min_driver_text(*first_cuda),
                                                " (CUDA ", cuda_version_text(*first_cuda), ')'));
  }
  if (const auto last = last_driver_for(platform.capability);
      driver && last && platform.driver > last) {
    throw CommandError(
        exit_code::usage,
        concat("--driver ", *driver, " cannot drive a ", kind, ": the last that can is ",
               branch_for_cuda(*last).value_or(0), " (CUDA ", cuda_version_text(*last), ')'));
  }
  Variables environment = own_environment();
  platform.jit_disabled = environment["CUDA_DISABLE_PTX_JIT"] == "1";
  platform.jit_forced = environment["CUDA_FORCE_PTX_JIT"] == "1";
  return platform;
}

}  // namespace cufault::audit
