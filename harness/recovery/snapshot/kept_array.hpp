#pragma once

#include <chrono>
#include <condition_variable>
#include <filesystem>
#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include <cuda_runtime_api.h>

namespace cufault::recovery {

/// Whether synchronising the stream would invalidate a capture. False if the query fails.
bool is_capturing(cudaStream_t stream);

namespace detail {

/// An array in device memory that snapshots copy, on a thread of their own.
class KeptArray {
 public:
  using Deadline = std::chrono::steady_clock::time_point;

  /// Throws std::invalid_argument for a bad type or shape, or a name that is not a safe file name.
  KeptArray(std::string name, const std::string& type, const std::vector<std::int64_t>& shape,
            const void* data, cudaStream_t stream, int device);

  [[nodiscard]] const std::string& name() const noexcept { return name_; }
  [[nodiscard]] std::uint64_t file_bytes() const { return header_.size() + bytes_; }

  /// Writes the array once its stream has drained. The file appears whole or not at all.
  void save(const std::filesystem::path& file, Deadline deadline);

  /// Stops all further use of the memory and the stream. Waits for a call in progress, but not past
  /// its deadline, since this runs while the error unwinds the stack.
  void release();

 private:
  void while_held(Deadline deadline, const std::function<void()>& use);
  void wait_for_stream(Deadline deadline);
  void copy_to(int fd, Deadline deadline);

  std::string name_;
  std::uint64_t bytes_;
  std::string header_;  ///< The header of its .npy file.
  const char* data_;
  cudaStream_t stream_;
  int device_;
  std::mutex mutex_;
  std::condition_variable use_ended_;
  int uses_ = 0;
  Deadline last_deadline_;
  bool is_released_ = false;
};

}  // namespace detail
}  // namespace cufault::recovery
