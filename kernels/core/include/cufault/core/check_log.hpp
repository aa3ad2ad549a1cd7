#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include <cuda_runtime_api.h>

#include <cufault/core/buffer.hpp>
#include <cufault/core/check_failure.hpp>
#include <cufault/core/detail/check_record.hpp>
#include <cufault/core/error.hpp>
#include <cufault/core/stream.hpp>

namespace cufault {

/// Where soft checks report. Any number of streams, threads and graphs on the device that was
/// current when it was made may share a log. It must outlive their kernels.
class CheckLog {
 public:
  CheckLog() {
    void* alarm = nullptr;
    check(cudaHostAlloc(&alarm, sizeof(int), cudaHostAllocMapped), "cudaHostAlloc");
    alarm_.reset(static_cast<int*>(alarm));
    clear();
  }

  /// Whether a check has failed. It reads one word of host memory, and makes no CUDA call, so it
  /// answers for certain only for the kernels that you have waited for.
  [[nodiscard]] bool failed() const noexcept { return alarm() != 0; }

  /// The failure since the last call, if failed(). Only then does it wait for the device, so that
  /// the report is whole. No other thread may launch with this log, or capture, meanwhile.
  [[nodiscard]] std::optional<CheckFailure> take() {
    // Only when tickets run short: kernels in flight and graphs still hold the earlier tickets.
    if (launches_ > detail::last_ranked_launch / 2) {
      launches_ = 0;
    }
    if (!failed()) {
      return std::nullopt;
    }
    check(cudaDeviceSynchronize(), "cudaDeviceSynchronize");
    CheckFailure failure = detail::read_failure(record_.to_host(stream_.get()).front());
    clear();
    return failure;
  }

  /// Throws take()'s failure, if any, as a CheckError.
  void throw_if_failed() {
    if (auto failure = take()) {
      throw CheckError(std::move(*failure));
    }
  }

  /// What one launch needs in order to report. An earlier ticket's offenders come first.
  struct Ticket {
    detail::CheckRecord* record = nullptr;
    std::uint32_t launch = 0;
  };

  [[nodiscard]] Ticket next_ticket() noexcept {
    const auto launch = std::min<std::uint64_t>(launches_++, detail::last_ranked_launch);
    return {record_.data(), static_cast<std::uint32_t>(launch)};
  }

 private:
  struct FreeHost {
    void operator()(int* memory) const noexcept { cudaFreeHost(memory); }
  };

  [[nodiscard]] volatile int& alarm() const noexcept { return *alarm_; }

  void clear() {
    alarm() = 0;
    detail::CheckRecord empty{};
    empty.alarm = alarm_.get();
    check(cudaMemcpyAsync(record_.data(), &empty, sizeof empty, cudaMemcpyHostToDevice,
                          stream_.get()),
          "cudaMemcpyAsync");
    check(cudaStreamSynchronize(stream_.get()), "cudaStreamSynchronize");
  }

  Stream stream_;
  Buffer<detail::CheckRecord> record_{1};
  std::unique_ptr<int, FreeHost> alarm_;
  std::atomic<std::uint64_t> launches_{0};
};

}  // namespace cufault
