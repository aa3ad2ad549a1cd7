#include "device.hpp"

#include <algorithm>

#include <cufault/model/exit_code.hpp>
#include <cufault/model/text.hpp>
#include <cufault/runner/target.hpp>
#include <cufault/system/host.hpp>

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
    throw Refusal(exit_code::usage,
                  concat("--device ", device, " is not a visible GPU (", count,
                         " visible, counted from 0; nvidia-smi -L lists their UUIDs)"));
  }
  return "";  // There is no GPU at all, which the run goes on to report.
}

std::vector<std::string> all_devices(const std::filesystem::path& suite, const Target& target,
                                     const StopFlag& stop) {
  Variables inherited = own_environment();
  const SuiteClient client(suite_at(suite),
                           {.inherited = inherited, .placement = driver_variables(target)}, stop);
  auto count = static_cast<std::size_t>(client.examine_gpu(RequestKind::probe).facts.device_count);
  // A process sees only the first MIG instance, however many are listed.
  const std::vector<std::string> listed = split(inherited["CUDA_VISIBLE_DEVICES"], ',');
  if (count > 0 &&
      std::ranges::all_of(listed, [](const auto& id) { return id.starts_with("MIG-"); })) {
    count = std::max(count, listed.size());
  }
  std::vector<std::string> devices{"0"};
  while (devices.size() < count) {
    devices.push_back(concat(devices.size()));
  }
  return devices;
}

}  // namespace cufault
