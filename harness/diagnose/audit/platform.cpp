#include <cufault/base/flag_values.hpp>
#include <cufault/diagnose/audit.hpp>
#include <cufault/diagnose/compatibility.hpp>
#include <cufault/diagnose/driver_view.hpp>
#include <cufault/model/gpu.hpp>
#include <cufault/system/host.hpp>

#include "interrupt.hpp"

namespace cufault::audit {
namespace {

void take_gpu(const std::string& text, Platform& platform) {
  const std::optional<int> capability = parse_gpu(text);
  if (!capability) {
    refuse_value("--gpu", "one compute capability such as sm_89 or 8.9, or one product such as L4",
                 text);
  }
  platform.capability = *capability;
}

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
  const DriverView view = ask_driver(stop);
  refuse_if_interrupted(stop);
  if (view.gpus.empty()) {
    const bool is_broken = view.state == DriverState::unloadable ||
                           view.state == DriverState::failed ||
                           view.state == DriverState::unanswered;
    throw CommandError(is_broken ? exit_code::unhealthy : exit_code::nothing_tested,
                       concat("there is no GPU here to judge for (", view.trouble.value_or("none"),
                              "): name one, as in --gpu sm_89"));
  }
  platform.capability = view.gpus.front().capability;
  platform.gpu_name = view.gpus.front().name;
  platform.driver = platform.driver.value_or(view.driver_version);
  std::set<int> mentioned{platform.capability};
  for (const VisibleGpu& gpu : view.gpus) {
    if (mentioned.insert(gpu.capability).second) {
      platform.warnings.push_back(concat("This machine's ", gpu.name,
                                         " is not judged: for that, pass --gpu sm_", gpu.capability,
                                         '.'));
    }
  }
}

void warn_of_unknown_gpu(Platform& platform) {
  if (!first_cuda_for(platform.capability)) {
    platform.warnings.push_back(concat("cufault knows no GPU of compute capability ",
                                       capability_text(platform.capability),
                                       ", and applies the general rules."));
  }
}

void refuse_driver_older_than_gpu(const std::string& driver, const Platform& platform) {
  const int first_cuda = first_cuda_for(platform.capability).value_or(0);
  if (platform.driver < first_cuda) {
    throw CommandError(
        exit_code::usage,
        concat("--driver ", driver, " cannot drive a GPU of compute capability ",
               capability_text(platform.capability), ", which needs ", min_driver_text(first_cuda),
               " (CUDA ", cuda_version_text(first_cuda), ')'));
  }
}

}  // namespace

Platform choose_platform(const std::optional<std::string>& gpu,
                         const std::optional<std::string>& driver, const StopFlag& stop) {
  Platform platform;
  if (driver) {
    take_driver(*driver, platform);
  }
  if (gpu) {
    take_gpu(*gpu, platform);
  } else {
    take_local_gpu(stop, platform);
  }
  if (driver) {
    refuse_driver_older_than_gpu(*driver, platform);
  }
  warn_of_unknown_gpu(platform);
  read_jit_variables(own_environment(), platform);
  return platform;
}

}  // namespace cufault::audit
