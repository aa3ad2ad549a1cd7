#include <array>

#include <cufault/system/library.hpp>
#include <cufault/system/nvml.hpp>

// Not every toolkit has nvml.h, so the few declarations that are needed are repeated here.

namespace cufault {
namespace {

using namespace nvml_status;

constexpr unsigned attach_no_gpu = 2;        // NVML_INIT_FLAG_NO_ATTACH
constexpr unsigned long long xid_event = 8;  // nvmlEventTypeXidCriticalError

/// nvmlEventData_t.
struct Event {
  void* device;
  unsigned long long type;
  unsigned long long xid;
  unsigned gpu_instance;
  unsigned compute_instance;
};

/// nvmlPciInfo_t.
struct PciInfo {
  std::array<char, 16> address;  ///< With a domain of four digits, as CUDA gives it.
  std::array<unsigned, 5> numbers;
  std::array<char, 32> long_address;
};

/// nvmlMemory_t.
struct Memory {
  unsigned long long total;
  unsigned long long free;
  unsigned long long used;
};

/// nvmlUtilization_t.
struct Utilization {
  unsigned gpu;
  unsigned memory;
};

template <class... Arguments>
int call(const char* name, Arguments... arguments) {
  auto* const function = find_function<int(Arguments...)>("libnvidia-ml.so.1", name);
  return function == nullptr ? function_not_found : function(arguments...);
}

std::optional<int> count_mig_instances(void* device) {
  unsigned slots = 0;
  if (call("nvmlDeviceGetMaxMigDeviceCount", device, &slots) != success) {
    return std::nullopt;
  }
  int count = 0;
  for (unsigned slot = 0; slot < slots; ++slot) {
    void* instance = nullptr;
    const int status = call("nvmlDeviceGetMigDeviceHandleByIndex", device, slot, &instance);
    if (status != success && status != not_found) {
      return std::nullopt;
    }
    count += status == success ? 1 : 0;
  }
  return count;
}

std::optional<std::uint64_t> count_ecc_errors(void* device, bool uncorrected) {
  constexpr unsigned since_driver_loaded = 0;  // NVML_VOLATILE_ECC
  unsigned long long count = 0;
  const int status = call("nvmlDeviceGetTotalEccErrors", device, uncorrected ? 1U : 0U,
                          since_driver_loaded, &count);
  return status == success ? std::optional<std::uint64_t>(count) : std::nullopt;
}

NvmlCard card_at(unsigned index) {
  void* device = nullptr;
  NvmlCard card{.status = call("nvmlDeviceGetHandleByIndex_v2", index, &device)};
  if (card.status != success) {
    return card;
  }
  constexpr unsigned max_length = 96;
  if (std::array<char, max_length + 1> name{};
      call("nvmlDeviceGetName", device, name.data(), max_length) == success) {
    card.name = name.data();
  }
  if (PciInfo pci{}; call("nvmlDeviceGetPciInfo_v3", device, &pci) == success) {
    card.pci = pci.address.data();
  }
  unsigned current = 0;
  unsigned pending = 0;
  if (const int status = call("nvmlDeviceGetMigMode", device, &current, &pending);
      status == success || status == not_supported) {
    card.mig = current != 0;
    card.mig_after_reset = pending != 0;
  }
  if (current != 0) {
    card.mig_instances = count_mig_instances(device);
  }
  return card;
}

}  // namespace

int list_nvml_cards(const std::function<void(const NvmlCard&)>& visit) {
  if (const int status = call("nvmlInit_v2"); status != success) {
    return status;
  }
  unsigned count = 0;
  const int status = call("nvmlDeviceGetCount_v2", &count);
  for (unsigned index = 0; index < count; ++index) {
    visit(card_at(index));
  }
  call("nvmlShutdown");
  return status;
}

std::optional<std::string> nvidia_driver_version() {
  if (call("nvmlInitWithFlags", attach_no_gpu) != success) {
    return std::nullopt;
  }
  constexpr unsigned max_length = 96;
  std::array<char, max_length> version{};
  const bool known = call("nvmlSystemGetDriverVersion", version.data(), max_length) == success;
  call("nvmlShutdown");
  return known ? std::optional<std::string>(version.data()) : std::nullopt;
}

std::size_t nvidia_gpu_count() {
  unsigned count = 0;
  if (call("nvmlInit_v2") == success) {
    call("nvmlDeviceGetCount_v2", &count);
    call("nvmlShutdown");
  }
  return count;
}

NvmlDevice::NvmlDevice(const std::string& pci) : started_(call("nvmlInit_v2") == success) {
  if (started_ && call("nvmlDeviceGetHandleByPciBusId_v2", pci.c_str(), &device_) != success) {
    device_ = nullptr;
  }
}

NvmlDevice::~NvmlDevice() {
  if (events_ != nullptr) {
    call("nvmlEventSetFree", events_);
  }
  if (started_) {
    call("nvmlShutdown");
  }
}

std::optional<NvmlReadings> NvmlDevice::readings() const {
  if (device_ == nullptr) {
    return std::nullopt;
  }
  NvmlReadings now{.corrected_ecc_errors = count_ecc_errors(device_, /*uncorrected=*/false),
                   .uncorrected_ecc_errors = count_ecc_errors(device_, /*uncorrected=*/true)};
  constexpr unsigned die_sensor = 0;  // NVML_TEMPERATURE_GPU
  if (unsigned celsius = 0;
      call("nvmlDeviceGetTemperature", device_, die_sensor, &celsius) == success) {
    now.celsius = celsius;
  }
  if (Memory memory{}; call("nvmlDeviceGetMemoryInfo", device_, &memory) == success) {
    now.used_bytes = memory.used;
    now.total_bytes = memory.total;
  }
  if (Utilization busy{}; call("nvmlDeviceGetUtilizationRates", device_, &busy) == success) {
    now.busy_percent = busy.gpu;
    now.memory_busy_percent = busy.memory;
  }
  return now;
}

bool NvmlDevice::subscribe_to_xids() {
  return device_ != nullptr && call("nvmlEventSetCreate", &events_) == success &&
         call("nvmlDeviceRegisterEvents", device_, xid_event, events_) == success;
}

NvmlDevice::XidEvent NvmlDevice::next_xid(std::chrono::milliseconds timeout) const {
  Event event{};
  const int status =
      call("nvmlEventSetWait_v2", events_, &event, static_cast<unsigned>(timeout.count()));
  if (status == success && event.type == xid_event) {
    return {.xid = static_cast<int>(event.xid)};
  }
  return {.lost = status != success && status != timed_out};
}

std::optional<bool> NvmlDevice::mode(const char* function) const {
  if (device_ == nullptr) {
    return std::nullopt;
  }
  unsigned current = 0;
  unsigned pending = 0;
  const int status = call(function, device_, &current, &pending);
  return status == success || status == not_supported ? std::optional(current != 0) : std::nullopt;
}

}  // namespace cufault
