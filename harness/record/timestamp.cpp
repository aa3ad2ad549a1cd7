#include <fmt/chrono.h>

#include <cufault/record/timestamp.hpp>

namespace cufault {

std::string utc_timestamp(std::chrono::system_clock::time_point time) {
  return fmt::format("{:%Y-%m-%dT%H:%M:%S}",
                     fmt::gmtime(std::chrono::system_clock::to_time_t(time)));
}

}  // namespace cufault
