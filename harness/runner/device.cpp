#include "device.hpp"

#include <cufault/model/exit_code.hpp>
#include <cufault/model/text.hpp>

namespace cufault {

std::string select_device(const std::string& device, const Suite& suite, const Variables& inherited,
                          const StopFlag& stop) {
  const auto look_at = [&](const std::optional<std::string>& visible) {
    return SuiteClient(suite, {.inherited = inherited, .visible_devices = visible}, stop)
        .examine_gpu(RequestKind::probe);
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

}  // namespace cufault
