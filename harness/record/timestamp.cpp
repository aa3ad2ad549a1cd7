#include <ctime>
#include <iomanip>

#include <cufault/base/text.hpp>
#include <cufault/record/timestamp.hpp>

namespace cufault {

std::string utc_timestamp(std::chrono::system_clock::time_point time) {
  return utc_timestamp(std::chrono::floor<std::chrono::seconds>(time));
}

std::string utc_timestamp(std::chrono::sys_seconds time) {
  const std::time_t seconds = time.time_since_epoch().count();
  std::tm fields{};
  gmtime_r(&seconds, &fields);
  return concat(std::put_time(&fields, "%Y-%m-%dT%H:%M:%SZ"));
}

}  // namespace cufault
