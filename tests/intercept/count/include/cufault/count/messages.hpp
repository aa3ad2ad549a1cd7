#pragma once

#include <cstdint>

namespace cufault {

struct CountSettings {
  static constexpr const char* key = "count";
  static void fields(auto& /*field*/, auto& /*self*/) {}
};

struct CountCounters {
  std::uint64_t launches = 0;

  static constexpr const char* key = "count";
};

}  // namespace cufault
