#pragma once

#include <cstdint>
#include <cstring>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include <cufault/intercept/call_site.hpp>
#include <cufault/intercept/payload.hpp>
#include <cufault/model/gpu.hpp>

// What the shim tells cufault. It is written as it happens, so a crash loses none of it.

namespace cufault {

/// A payload's `site` member is logged beside its fields, so that the launcher can symbolize every
/// entry without knowing its type.
template <class T>
concept HasSite = std::same_as<decltype(T::site), CallSite>;

/// A struct of std::uint64_t with a `key`. All of a run's processes map the same copy, which starts
/// as zeros, so a count holds across them.
template <class T>
concept SharedCounters = std::is_trivially_copyable_v<T> && requires { T::key; };

struct LogEntry {
  Message message{};
  CallSite site{};

  bool operator==(const LogEntry&) const = default;
};

/// Something that the shim was asked to do, and could not. It makes the run unhealthy.
struct ShimError {
  std::string text{};

  static constexpr const char* key = "error";
  static void fields(auto& field, auto& self) { field("text", self.text); }
};

struct LogCounters {
  std::uint64_t lost_entries = 0;  ///< Entries that could not be written.

  static constexpr const char* key = "log";
};

struct ShimLog {
  /// How many entries of one type a tool should write, where there could be any number.
  static constexpr std::size_t max_entries = 100;

  std::optional<GpuFacts> gpu{};  ///< The first GPU used, or else why there was none.
  std::vector<LogEntry> entries{};
  std::vector<std::string> errors{};                   ///< Each distinct ShimError.
  std::map<std::string, std::string> counter_files{};  ///< Their bytes, by key.

  /// The entries of that type, in the order of writing. Throws ProtocolError.
  template <Payload T>
  [[nodiscard]] std::vector<T> all() const {
    std::vector<T> found;
    for (const LogEntry& entry : entries) {
      if (entry.message.kind == T::key) {
        found.push_back(from_message<T>(entry.message));
        if constexpr (HasSite<T>) {
          found.back().site = entry.site;
        }
      }
    }
    return found;
  }

  template <SharedCounters T>
  [[nodiscard]] T counters() const {
    T values{};
    if (const auto file = counter_files.find(T::key);
        file != counter_files.end() && file->second.size() == sizeof values) {
      std::memcpy(static_cast<void*>(&values), file->second.data(), sizeof values);
    }
    return values;
  }
};

std::string log_line(const LogEntry& entry);

template <Payload T>
std::string log_line(const T& value) {
  if constexpr (HasSite<T>) {
    return log_line(LogEntry{to_message(value), value.site});
  } else {
    return log_line(LogEntry{to_message(value)});
  }
}

/// Reads everything but the counters. The text starts with protocol::hello(). Throws ProtocolError.
ShimLog read_shim_log(std::string_view text);

}  // namespace cufault
