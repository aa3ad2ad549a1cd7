#include "device.hpp"

#include <algorithm>

#include <cufault/base/exit_code.hpp>
#include <cufault/base/text.hpp>
#include <cufault/machine/target.hpp>
#include <cufault/system/host.hpp>
#include <cufault/system/nvml.hpp>

namespace cufault {

std::string select_device(const std::string& device, const Suite& suite,
                          const ChildSettings& settings, const StopFlag& stop) {
  const Variables& inherited = settings.inherited;
  const auto look_at = [&](const std::optional<std::string>& visible) {
    ChildSettings narrowed = settings;
    if (visible) {
      narrowed.placement["CUDA_VISIBLE_DEVICES"] = *visible;
    }
    return SuiteClient(suite, narrowed, stop).examine_gpu(RequestKind::probe);
  };
  if (const auto named = visible_device(device, inherited)) {
    if (look_at(named).state != GpuState::absent) {
      return *named;
    }
  } else {
    // The inherited list may hold by its index the GPU that was asked for by its UUID.
    for (const std::string& entry : split(inherited.at("CUDA_VISIBLE_DEVICES"), ',')) {
      if (look_at(entry).facts.uuid.starts_with(device)) {
        return entry;
      }
    }
  }
  const int count = look_at(std::nullopt).facts.device_count;
  if (count > 0) {
    throw CommandError(exit_code::usage,
                       concat("--device ", device, " is not a visible GPU (", count,
                              " visible, counted from 0; nvidia-smi -L lists their UUIDs)"));
  }
  return "";  // There is no GPU at all, which the run goes on to report.
}

std::size_t count_devices(const std::filesystem::path& suite, const Target& target,
                          const StopFlag& stop) {
  const Variables inherited = own_environment();
  std::size_t count = 0;
  // CUDA's own count stops at a GPU that is gone, is 0 if one is broken, and has one MIG instance.
  if (const auto listed = inherited.find("CUDA_VISIBLE_DEVICES"); listed != inherited.end()) {
    count = split(listed->second, ',').size();
  } else {
    const SuiteClient client(suite_at(suite),
                             {.inherited = inherited, .placement = driver_variables(target)}, stop);
    const GpuStatus all = client.examine_gpu(RequestKind::probe);
    count = all.state == GpuState::unhealthy ? nvidia_gpu_count()
                                             : static_cast<std::size_t>(all.facts.device_count);
  }
  return std::max<std::size_t>(count, 1);
}

}  // namespace cufault
