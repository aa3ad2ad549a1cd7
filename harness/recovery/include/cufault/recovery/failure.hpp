#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <cufault/core/error.hpp>
#include <cufault/errors/error_class.hpp>

namespace cufault::recovery {

using Seconds = std::chrono::duration<double>;
using Time = std::chrono::sys_time<std::chrono::microseconds>;

inline Time time_now() {
  return std::chrono::floor<Time::duration>(std::chrono::system_clock::now());
}

/// A named piece of work that was queued on a stream.
struct Operation {
  std::string name{};
  std::string file{};
  int line = 0;
  std::uint64_t stream = 0;  ///< As cudaStreamGetId() gives it.
  Time time{};               ///< When it was queued, by the coarse clock.
  bool in_flight = true;     ///< True until a synchronisation covers it.

  bool operator==(const Operation&) const = default;
};

/// A CUDA error, and where it surfaced. A kernel's fault surfaces at some later call, so its cause
/// is this operation or another operation in flight.
struct Failure {
  cudaError_t code = cudaSuccess;
  ErrorClass error_class = ErrorClass::mistake;
  std::string operation{};
  std::string file{};
  int line = 0;
  std::optional<std::uint64_t> stream{};
  std::optional<int> device{};
  int thread = 0;  ///< As `top -H` and gdb number it.
  Time time{};
  std::string detail{};                ///< The message of a thrown Error, if any.
  std::vector<Operation> in_flight{};  ///< The latest, of all watched streams, oldest first.
  std::uint64_t more_in_flight = 0;    ///< How many earlier operations are not listed.

  bool operator==(const Failure&) const = default;
};

/// "model.cpp:31: sync: cudaErrorAssert (sticky); in flight: embed, pool".
std::string to_string(const Failure& failure);

/// An Error that has been reported, with its context.
class OperationError : public Error {
 public:
  explicit OperationError(Failure failure);

  [[nodiscard]] const Failure& failure() const noexcept { return parts_->failure; }
  [[nodiscard]] const char* what() const noexcept override { return parts_->message.c_str(); }

 private:
  struct Parts {
    std::string message;
    Failure failure;
  };

  std::shared_ptr<const Parts> parts_;  // Copying an exception must not throw.
};

}  // namespace cufault::recovery
