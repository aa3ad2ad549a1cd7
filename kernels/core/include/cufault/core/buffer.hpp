#pragma once

#include <cstddef>
#include <limits>
#include <memory>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <cuda_runtime_api.h>

#include <cufault/core/error.hpp>

namespace cufault {

/// Owns an array in device memory. It moves, and never copies implicitly.
template <class T>
class Buffer {
  static_assert(std::is_trivially_copyable_v<T>, "device memory is copied byte by byte");

 public:
  /// Allocates `size` elements and leaves them uninitialised.
  explicit Buffer(std::size_t size) : size_(size) {
    if (size > std::numeric_limits<std::size_t>::max() / sizeof(T)) {
      throw std::length_error("cufault::Buffer: the byte count of " + std::to_string(size) +
                              " elements overflows size_t");
    }
    void* memory = nullptr;
    check(cudaMalloc(&memory, bytes()), "cudaMalloc");
    data_.reset(static_cast<T*>(memory));
  }

  /// Allocates a copy of `host`, and returns once the copy is done.
  Buffer(const std::vector<T>& host, cudaStream_t stream) : Buffer(host.size()) {
    copy(data(), host.data(), cudaMemcpyHostToDevice, stream);
  }

  Buffer(Buffer&& other) noexcept
      : size_(std::exchange(other.size_, 0)), data_(std::move(other.data_)) {}

  Buffer& operator=(Buffer&& other) noexcept {
    size_ = std::exchange(other.size_, 0);
    data_ = std::move(other.data_);
    return *this;
  }

  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() = default;

  [[nodiscard]] T* data() noexcept { return data_.get(); }
  [[nodiscard]] const T* data() const noexcept { return data_.get(); }
  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] std::size_t bytes() const noexcept { return size_ * sizeof(T); }

  /// The contents, once the work queued on `stream` is done.
  [[nodiscard]] std::vector<T> to_host(cudaStream_t stream) const {
    std::vector<T> host(size_);
    copy(host.data(), data(), cudaMemcpyDeviceToHost, stream);
    return host;
  }

 private:
  struct Free {
    // After a sticky error this fails, and there is nothing left to release.
    void operator()(T* memory) const noexcept { cudaFree(memory); }
  };

  void copy(T* to, const T* from, cudaMemcpyKind kind, cudaStream_t stream) const {
    check(cudaMemcpyAsync(to, from, bytes(), kind, stream), "cudaMemcpyAsync");
    check(cudaStreamSynchronize(stream), "cudaStreamSynchronize");
  }

  std::size_t size_;
  std::unique_ptr<T, Free> data_;
};

}  // namespace cufault
