#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include <cufault/system/descriptor.hpp>

#include "check_queue.hpp"

namespace cufault::shim {

/// Has the driver write a light core dump at a fault, which costs nothing until then.
///
/// The dump changes how a fault ends. The GPU stops while it is written, then runs on, and the
/// context fails only some 20 ms later. So a wait for the faulty kernel succeeds, and the caller
/// must ask has_dump() after every wait. A wait for a faulty store even returns before the dump
/// begins, unless another kernel follows it, as the fence's check does.
class CoreDumpWatch {
 public:
  explicit CoreDumpWatch(CheckQueue& checks) : checks_(&checks) {}

  /// Call once the driver has started, and before it has a context.
  void arm(const std::filesystem::path& run_folder);

  [[nodiscard]] bool is_armed() const { return is_armed_; }

  /// Whether the driver has begun to write it.
  [[nodiscard]] bool has_dump() const;

  /// Waits until the fault has ended a context, by when the dump is whole. Returns the error.
  CUresult wait_for_error(StreamTable& streams) const;

  /// The dump's bytes, which are then deleted. Empty if there is none.
  [[nodiscard]] std::string take_dump() const;

  /// Saves a module where the host half can read it, and returns the path.
  [[nodiscard]] std::string save_image(std::string_view image) const;

  /// The launches that had finished when the GPU stopped, or else by now.
  std::set<std::uint64_t> finished_launches();

 private:
  void await_dump(const Descriptor& watch);

  CheckQueue* checks_;
  std::atomic<bool> is_armed_{false};
  std::filesystem::path file_;
  std::mutex mutex_;
  std::optional<std::set<std::uint64_t>> finished_at_fault_;
};

}  // namespace cufault::shim
