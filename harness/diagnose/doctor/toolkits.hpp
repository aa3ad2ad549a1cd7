#pragma once

#include <algorithm>
#include <string>

#include <cufault/base/text.hpp>
#include <cufault/diagnose/compatibility.hpp>
#include <cufault/diagnose/doctor_facts.hpp>
#include <cufault/model/gpu.hpp>

// What the checks of runtimes, of nvcc and of CMake's caches share.

namespace cufault::doctor {

inline bool is_too_new(int version, const Facts& facts) {
  const int driver = facts.driver.driver_version;
  return driver != 0 && is_beyond_driver(version, driver);
}

inline const Nvcc* first_from(NvccSource source, const Facts& facts) {
  const auto found = std::ranges::find(facts.nvccs, source, &Nvcc::source);
  return found == facts.nvccs.end() ? nullptr : &*found;
}

/// The one that a new CMake build would take.
inline const Nvcc* usual_nvcc(const Facts& facts) {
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
