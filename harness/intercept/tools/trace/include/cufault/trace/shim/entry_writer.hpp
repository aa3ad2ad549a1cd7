#pragma once

#include <filesystem>
#include <span>

#include <cufault/shim/log_writer.hpp>
#include <cufault/trace/messages.hpp>

namespace cufault::shim::tracing {

/// Appends to this process's file of entries through a small mapped window. So an entry costs no
/// system call, a crash loses none, and memory does not grow. Not thread-safe.
class EntryWriter {
 public:
  EntryWriter(const ShimLogWriter& log, TraceCounters& counters)
      : log_(&log), counters_(&counters) {}

  void add(const TraceEntry& entry);

 private:
  void move_window();

  const ShimLogWriter* log_;
  TraceCounters* counters_;
  std::filesystem::path path_;
  std::size_t file_bytes_ = 0;
  std::span<TraceEntry> window_;
  std::size_t used_ = 0;
  bool has_failed_ = false;
};

}  // namespace cufault::shim::tracing
