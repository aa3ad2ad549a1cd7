#include "parsers.hpp"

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

constexpr auto npos = std::string_view::npos;

/// The entries of enable_language(CUDA), of FindCUDAToolkit and of FindCUDA.
constexpr auto nvcc_entries = std::to_array<std::string_view>(
    {"CMAKE_CUDA_COMPILER", "CUDAToolkit_NVCC_EXECUTABLE", "CUDA_NVCC_EXECUTABLE"});

/// What follows the first `mark`, or nothing.
std::string_view after(std::string_view text, std::string_view mark) {
  const std::size_t start = text.find(mark);
  return start == npos ? "" : text.substr(start + mark.size());
}

std::optional<int> leading_number(std::string_view text) {
  return parse_number(text.substr(0, text.find_first_not_of("0123456789")));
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
  for (const std::string& line : split(output, '\n')) {
    if (const auto number = leading_number(after(line, "sm_")); number && line.starts_with("sm_")) {
      capabilities.push_back(*number);
    }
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
    // It may be a list with the compiler's arguments, or Clang, or ENTRY-NOTFOUND.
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
  for (const std::string_view line : lines) {
    // PRIORITY,SEQUENCE,MICROSECONDS,FLAGS;TEXT
    const std::vector<std::string> header = split(line.substr(0, line.find(';')), ',');
    const auto time = header.size() > 3 ? parse_number<std::uint64_t>(header[2]) : std::nullopt;
    if (!time) {
      continue;
    }
    const std::chrono::duration<double, std::micro> since_boot(*time);
    const Seconds age = std::max<Seconds>(uptime - since_boot, {});
    if (!history) {
      history = {.reach = age, .from_boot = header[1] == "0"};
    }
    const std::string_view text = after(line, ";");
    history->mentions_driver = history->mentions_driver || text.starts_with("NVRM:");
    if (const auto xid = parse_xid_line(text)) {
      history->xids.push_back({.xid = xid->xid, .pci = std::string(xid->pci), .age = age});
    }
  }
  return history;
}

NvmlFacts to_nvml_facts(const probe::Reply& reply) {
  NvmlFacts nvml{.failure = reply.failure};
  for (const Message& message : reply.messages) {
    const int status = probe::number_in(message, "status").value_or(nvml.status);
    if (message.kind == "nvml") {
      nvml.status = status;
    } else if (message.kind == "card") {
      nvml.cards.push_back({.status = status,
                            .name = probe::text_in(message, "name"),
                            .pci = probe::text_in(message, "pci"),
                            .mig = probe::flag_in(message, "mig"),
                            .mig_after_reset = probe::flag_in(message, "mig_after_reset"),
                            .mig_instances = probe::number_in(message, "mig_instances")});
    }
  }
  return nvml;
}

std::vector<Runtime> to_runtimes(const probe::Reply& reply) {
  std::vector<Runtime> runtimes;
  for (const Message& message : reply.messages) {
    const int version = probe::number_in(message, "cuda").value_or(0);
    if (message.kind == "built_with") {
      runtimes.push_back({RuntimeSource::cufault, version});
    } else if (message.kind == "runtime") {
      runtimes.push_back({RuntimeSource::loader, version, probe::text_in(message, "file")});
    }
  }
  return runtimes;
}

}  // namespace cufault::doctor
