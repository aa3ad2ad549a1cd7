#include "parsers.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>

#include <cufault/base/number.hpp>
#include <cufault/base/text.hpp>
#include <cufault/diagnose/compatibility.hpp>
#include <cufault/errors/xid.hpp>

namespace cufault::doctor {
namespace {

/// The entries of enable_language(CUDA), of FindCUDAToolkit and of FindCUDA.
constexpr auto nvcc_entries = std::to_array<std::string_view>(
    {"CMAKE_CUDA_COMPILER", "CUDAToolkit_NVCC_EXECUTABLE", "CUDA_NVCC_EXECUTABLE"});

/// What follows the first `mark`, or nothing.
std::string_view after(std::string_view text, std::string_view mark) {
  return take_until(text, mark) ? text : "";
}

/// The value on the last line of the form NAME:TYPE=VALUE, which is the one that CMake keeps.
std::string cached_value(std::string_view cache, std::string_view name) {
  const std::string start = concat(name, ':');
  std::string value;
  for (const std::string& line : split(cache, '\n')) {
    if (line.starts_with(start)) {
      value = after(line, "=");
    }
  }
  value.erase(value.find_last_not_of(" \t\r") + 1);
  return value;
}

}  // namespace

int nvcc_version_in(std::string_view output) {
  return leading_version(after(output, "Cuda compilation tools, release "));
}

std::vector<int> capabilities_in(std::string_view output) {
  std::vector<int> capabilities;
  static const RE2 line(R"((?m)^sm_(\d{1,9}))", RE2::Latin1);
  re2::StringPiece rest(output.data(), output.size());
  for (int capability = 0; RE2::FindAndConsume(&rest, line, &capability);) {
    capabilities.push_back(capability);
  }
  std::ranges::sort(capabilities);
  return capabilities;
}

int wheel_runtime_version(std::string_view folder_name) {
  // nvidia_cuda_runtime_cu12-12.8.90.dist-info, and from CUDA 13 on without the _cu12.
  const bool is_runtime =
      folder_name.starts_with("nvidia_cuda_runtime") && folder_name.ends_with(".dist-info");
  return is_runtime ? leading_version(after(folder_name, "-")) : 0;
}

std::vector<CachedNvcc> cached_nvccs_in(std::string_view cache) {
  std::vector<CachedNvcc> compilers;
  for (const std::string_view entry : nvcc_entries) {
    // The value may be a list with the compiler's arguments, or Clang, or ENTRY-NOTFOUND.
    const std::string value = cached_value(cache, entry);
    const std::string path = value.substr(0, value.find(';'));
    if (path.starts_with('/') && path.ends_with("/nvcc")) {
      compilers.push_back({.entry = std::string(entry), .path = path});
    }
  }
  return compilers;
}

std::string cmake_version_in(std::string_view cache) {
  const auto part = [&](const char* name) {
    return parse_number(cached_value(cache, concat("CMAKE_CACHE_", name, "_VERSION"))).value_or(0);
  };
  return concat(part("MAJOR"), '.', part("MINOR"), '.', part("PATCH"));
}

int configured_version_in(std::string_view script) {
  return leading_version(after(script, "set(CMAKE_CUDA_COMPILER_VERSION \""));
}

std::optional<XidHistory> xid_history_in(const std::vector<std::string>& lines, Seconds uptime) {
  std::optional<XidHistory> history;
  // PRIORITY,SEQUENCE,MICROSECONDS,FLAGS;TEXT
  static const RE2 entry(R"((?s)\d+,(\d+),(\d+),[^;]*;(.*))", RE2::Latin1);
  std::uint64_t sequence = 0;
  std::uint64_t microseconds = 0;
  std::string text;
  for (const std::string& line : lines) {
    if (!RE2::FullMatch(line, entry, &sequence, &microseconds, &text)) {
      continue;
    }
    const Seconds age =
        std::max<Seconds>(uptime - std::chrono::duration<double, std::micro>(microseconds), {});
    if (!history) {
      history = {.oldest_age = age, .from_boot = sequence == 0};
    }
    history->mentions_driver = history->mentions_driver || text.starts_with("NVRM:");
    if (const auto xid = parse_xid_line(text)) {
      history->xids.push_back({.xid = xid->xid,
                               .pci = std::string(xid->pci),
                               .age = age,
                               .detail = std::string(xid->detail)});
    }
  }
  return history;
}

}  // namespace cufault::doctor
