#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <vector>

#include <cufault/recovery/event.hpp>
#include <cufault/recovery/monitor.hpp>

#include "snapshot/kept_array.hpp"

namespace cufault::recovery {

class XidMonitor;

using KeptArrays = std::vector<std::shared_ptr<detail::KeptArray>>;

/// Decides which errors get a snapshot, and enforces the deadline. It is thread-safe.
class Snapshotter {
 public:
  explicit Snapshotter(SnapshotOptions options);

  /// Subscribes to the Xids of `device`, the current device, before any error happens.
  void prepare(int device);

  /// Takes a snapshot at the first error of each class, and returns the event that reports it.
  std::optional<Event> take(const Failure& failure, std::vector<Operation> operations,
                            KeptArrays arrays);

 private:
  SnapshotOptions options_;
  std::mutex mutex_;
  std::map<int, std::shared_ptr<XidMonitor>> xid_monitors_;  ///< By device.
  std::set<ErrorClass> taken_;
};

}  // namespace cufault::recovery
