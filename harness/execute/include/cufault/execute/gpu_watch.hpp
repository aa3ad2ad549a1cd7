#pragma once

#include <mutex>
#include <optional>
#include <string>

#include <cufault/execute/suite_client.hpp>

namespace cufault {

/// Keeps all of a run's threads off a GPU that may be unhealthy.
class GpuWatch {
 public:
  /// Call before starting a case's process. Waits for a check in progress, and throws Stopped after
  /// a halt.
  void wait_until_healthy();

  /// Checks in a new process that the GPU still computes, and halts if it does not.
  void check(const SuiteClient& suite, const std::string& after_case);

  /// Only the first reason is kept.
  void halt(const std::string& reason);

  [[nodiscard]] std::optional<std::string> halt_reason();

 private:
  std::mutex mutex_;
  std::optional<std::string> halt_;
};

}  // namespace cufault
