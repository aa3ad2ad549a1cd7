#pragma once

#include <memory>

#include <cuda_runtime_api.h>

#include <cufault/core/error.hpp>

namespace cufault {

/// Owns a stream. Unless `flags` say so, it does not synchronise with the legacy default stream.
class Stream {
 public:
  Stream() : Stream(cudaStreamNonBlocking) {}

  explicit Stream(unsigned flags) {
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, flags), "cudaStreamCreateWithFlags");
    stream_.reset(stream);
  }

  [[nodiscard]] cudaStream_t get() const noexcept { return stream_.get(); }

 private:
  struct Destroy {
    // After a sticky error this fails, and there is nothing left to release.
    void operator()(cudaStream_t stream) const noexcept { cudaStreamDestroy(stream); }
  };

  std::unique_ptr<CUstream_st, Destroy> stream_;
};

}  // namespace cufault
