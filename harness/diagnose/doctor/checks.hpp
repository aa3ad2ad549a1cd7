#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include <cufault/base/text.hpp>
#include <cufault/diagnose/compatibility.hpp>
#include <cufault/diagnose/doctor.hpp>
#include <cufault/diagnose/doctor_facts.hpp>
#include <cufault/model/gpu.hpp>

// Each topic has a function that returns at least one check. examine() sets the checks' topic.

namespace cufault::doctor {

using Checks = std::vector<Check>;

inline constexpr const char* explain_kernel_log = "sudo dmesg | cufault explain";

Checks check_gpus(const Facts& facts);
Checks check_driver(const Facts& facts);
Checks check_libcuda(const Facts& facts);
Checks check_runtimes(const Facts& facts);
Checks check_nvcc(const Facts& facts);
Checks check_caches(const Facts& facts);
Checks check_mps(const Facts& facts);
Checks check_mig(const Facts& facts);
Checks check_peers(const Facts& facts);
Checks check_xids(const Facts& facts, Seconds recent);

/// Returns a check if CUDA_VISIBLE_DEVICES is why the driver failed.
std::optional<Check> check_device_list(const Facts& facts);

/// Fills in the error table's cause, remedy and cases where the check has none.
Check explained_by(int error, Check check);

/// As explained_by(), from the Xid table.
Check explained_by_xid(int xid, Check check);

/// The GPUs that NVML could reach.
std::vector<NvmlCard> reachable_cards(const Facts& facts);

inline bool is_too_new(int version, const Facts& facts) {
  const int driver = facts.driver.driver_version;
  return driver != 0 && is_beyond_driver(version, driver);
}

inline const Nvcc* first_from(NvccSource source, const Facts& facts) {
  const auto found = std::ranges::find(facts.nvccs, source, &Nvcc::source);
  return found == facts.nvccs.end() ? nullptr : &*found;
}

/// The nvcc that a new CMake build would use.
inline const Nvcc* default_nvcc(const Facts& facts) {
  for (const NvccSource source : {NvccSource::cudacxx, NvccSource::path, NvccSource::cuda_path}) {
    if (const Nvcc* const nvcc = first_from(source, facts);
        nvcc != nullptr && !nvcc->file.empty()) {
      return nvcc;
    }
  }
  return nullptr;
}

inline std::string with_version(const std::string& path, int version) {
  return version == 0 ? path : concat(path, " (", cuda_version_text(version), ')');
}

inline std::string describe(const Nvcc& nvcc) { return with_version(nvcc.path, nvcc.version); }

}  // namespace cufault::doctor
