#pragma once

#include <array>
#include <utility>

#include <cufault/launcher/shim_folder.hpp>
#include <cufault/model/environment.hpp>
#include <cufault/system/host.hpp>

namespace cufault {

/// Of the shim's variables, those that a suite needs.
inline constexpr std::array preloading{"LD_PRELOAD", "ASAN_OPTIONS"};

/// The case with the shim added to whatever it preloads itself.
inline CaseInfo with_shim(CaseInfo info, Role role, Detector detector, const ShimFolder& folder) {
  Variables unchanged = variables_for(info, role, detector);
  unchanged.merge(own_environment());
  Variables changed = folder.variables(std::move(unchanged));
  for (const char* const name : preloading) {
    info.environment[name] = changed[name];
    info.faulty_environment.erase(name);
  }
  return info;
}

}  // namespace cufault
