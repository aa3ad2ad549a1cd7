#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <cuda_runtime_api.h>

#include <cufault/recovery/monitor.hpp>

namespace cufault::recovery {

namespace detail {
template <class Result>
concept Checkable = std::is_void_v<Result> || std::same_as<std::decay_t<Result>, cudaError_t>;
}  // namespace detail

/// Snapshots include the array until the last copy of this handle is destroyed, which must happen
/// before the array's memory is freed or its stream destroyed.
using KeptBuffer = std::shared_ptr<void>;

/// Runs named operations on a stream that the caller owns, and records the latest. It is
/// thread-safe. Once it is destroyed, errors no longer list its operations.
class WatchedStream {
 public:
  /// The stream's device must be the current one.
  WatchedStream(Monitor& monitor, cudaStream_t stream);
  WatchedStream(const WatchedStream&) = delete;
  WatchedStream(WatchedStream&&) = delete;
  WatchedStream& operator=(const WatchedStream&) = delete;
  WatchedStream& operator=(WatchedStream&&) = delete;
  ~WatchedStream();

  [[nodiscard]] cudaStream_t get() const noexcept { return stream_; }

  /// Calls `work`, and throws an OperationError if it returns a failed cudaError_t, throws an
  /// Error, or leaves a last error.
  template <std::invocable Work>
    requires detail::Checkable<std::invoke_result_t<Work>>
  void run(const Named& operation, Work&& work) {
    if constexpr (std::is_void_v<std::invoke_result_t<Work>>) {
      call(operation, std::forward<Work>(work));
      finish(operation, cudaSuccess);
    } else {
      finish(operation, call(operation, std::forward<Work>(work)));
    }
  }

  /// A result of any other type is returned unread: a cuBLAS status is still the caller's to check.
  template <std::invocable Work>
  [[nodiscard]] auto run(const Named& operation, Work&& work)
    requires(!detail::Checkable<std::invoke_result_t<Work>>)
  {
    auto result = call(operation, std::forward<Work>(work));
    finish(operation, cudaSuccess);
    return result;
  }

  /// Synchronises the stream. Its earlier operations are then no longer in flight.
  void sync(const Named& operation = "sync");

  /// Adds a dense, row-major array in device memory to snapshots, as NAME.npy. A name is up to 64
  /// letters, digits, '_' and '-'. `type` is NumPy's, as "f2" or "i8". Throws
  /// std::invalid_argument.
  [[nodiscard]] KeptBuffer keep(std::string name, const void* data, const std::string& type,
                                const std::vector<std::int64_t>& shape);

  template <class T>
    requires std::is_arithmetic_v<T>
  [[nodiscard]] KeptBuffer keep(std::string name, const T* data,
                                const std::vector<std::int64_t>& shape) {
    constexpr char integer = std::is_signed_v<T> ? 'i' : 'u';
    constexpr char number = std::floating_point<T> ? 'f' : integer;
    constexpr char kind = std::same_as<T, bool> ? 'b' : number;
    return keep(std::move(name), data, kind + std::to_string(sizeof(T)), shape);
  }

 private:
  template <class Work>
  auto call(const Named& operation, Work&& work) {
    try {
      return std::forward<Work>(work)();
    } catch (const OperationError&) {
      throw;  // An inner operation has reported it.
    } catch (const Error& error) {
      fail(operation, error.code(), error.what());
    }
  }

  void finish(const Named& operation, cudaError_t code);
  void wait(const Named& operation);
  void count_calls();
  [[noreturn]] void fail(const Named& operation, cudaError_t code, std::string_view thrown = {});

  Monitor* monitor_;
  cudaStream_t stream_;
  std::shared_ptr<detail::OperationRing> ring_;
};

}  // namespace cufault::recovery
