#pragma once

#include <atomic>
#include <mutex>
#include <set>

#include <cufault/shake/messages.hpp>
#include <cufault/trace/shim/trace_state.hpp>

#include "disturbances.hpp"
#include "value_writer.hpp"

namespace cufault::shim::shaking {

/// Runs one operation with its disturbances, and waits for it. No wait is without a limit, since a
/// kernel may itself be waiting for a later one.
class SerialRunner {
 public:
  SerialRunner(const ShakeSettings& settings, tracing::TraceState& state, ValueWriter& values);

  struct Outcome {
    CUresult result = CUDA_SUCCESS;
    bool has_finished = false;
  };

  /// `launch` is null for other work, and for a launch that was held.
  Outcome run(const tracing::Operation& operation, const tracing::Schedule::Execute& execute,
              CUstream stream, const Run& call, const Launch* launch = nullptr);

  /// Returns whether the stream has finished, or failed.
  static bool wait_for(CUstream stream);

  [[nodiscard]] bool is_holdable(const tracing::Site& site);
  void note_unholdable(const tracing::Site& site, bool was_held);

  Disturbances& disturbances() { return disturbances_; }

 private:
  bool is_crowdable(const tracing::Operation& operation, const Launch* launch);

  const ShakeSettings* settings_;
  tracing::TraceState* state_;
  ValueWriter* values_;
  ShakeCounters* counters_;
  Disturbances disturbances_;
  std::mutex mutex_;
  std::set<std::uint64_t> unholdable_;
};

}  // namespace cufault::shim::shaking
