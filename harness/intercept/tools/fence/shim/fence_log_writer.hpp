#pragma once

#include <concepts>
#include <cstdint>
#include <cstdlib>
#include <optional>

#include <cufault/fence/messages.hpp>
#include <cufault/model/protocol.hpp>
#include <cufault/shim/session.hpp>

namespace cufault::shim {

/// Writes the fence's entries. Turning a stack into frames takes the loader's lock, which a library
/// holds while its constructor starts CUDA. So call these with no lock of the fence's.
class FenceLogWriter {
 public:
  explicit FenceLogWriter(Session& session)
      : log_(&session.log()),
        stacks_(&session.stacks()),
        counters_(&log_->counters<FenceCounters>()),
        // NOLINTNEXTLINE(concurrency-mt-unsafe): the driver is about to read variables too.
        expects_fault_(std::getenv(protocol::ordinal_variable) != nullptr) {}

  /// Whether this process runs the body of an EXPECT_CUDA_FAULT. Its test judges what happens, so
  /// nothing is logged.
  [[nodiscard]] bool expects_fault() const { return expects_fault_; }

  [[nodiscard]] FenceCounters& counters() const { return *counters_; }

  template <Payload T>
  void add(const T& entry) const {
    if (expects_fault_) {
      return;
    }
    log_->add(entry);
    if constexpr (std::same_as<T, KernelFault> || std::same_as<T, RedzoneWrite>) {
      ++shared(counters_->findings);
    } else if constexpr (std::same_as<T, EvidentPool>) {
      ++shared(counters_->pools);
    }
  }

  [[nodiscard]] CallSite site_of(StackId stack, std::optional<std::uint64_t> bytes = {}) const {
    return {.bytes = bytes, .stack = frames_of(stacks_->at(stack))};
  }

  [[nodiscard]] std::uint64_t new_id() const { return ++shared(counters_->last_id); }

  /// Logs a LoggedStack, and returns its ID.
  [[nodiscard]] std::uint64_t add_stack(StackId stack) const {
    const LoggedStack entry{new_id(), site_of(stack)};
    add(entry);
    return entry.id;
  }

 private:
  const ShimLogWriter* log_;
  StackTable* stacks_;
  FenceCounters* counters_;
  bool expects_fault_;
};

}  // namespace cufault::shim
