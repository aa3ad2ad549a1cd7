#include <filesystem>
#include <map>
#include <string>
#include <system_error>

#include <cufault/system/mps.hpp>

namespace cufault {

std::filesystem::path mps_control_pipe(const std::map<std::string, std::string>& environment) {
  const auto named = environment.find(mps_variable);
  return (named == environment.end() ? "/tmp/nvidia-mps" : named->second) + "/control";
}

bool finds_mps_daemon(const std::map<std::string, std::string>& environment) {
  std::error_code unreadable;
  return std::filesystem::exists(mps_control_pipe(environment), unreadable);
}

}  // namespace cufault
