#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include <cuda_runtime_api.h>

#include <cufault/core/buffer.hpp>

namespace cufault::ops {

/// A stream, and the scratch memory that its operations use in turn. Make one for each stream, and
/// use it from one thread at a time. A graph that was captured through it uses that memory too: it
/// must not outlive the context, or run beside the context's other work.
class Context {
 public:
  /// Makes no CUDA call. Memory is allocated when an operation first needs it, in a capture too.
  explicit Context(cudaStream_t stream) : stream_(stream) {}

  [[nodiscard]] cudaStream_t stream() const noexcept { return stream_; }

  /// At least `bytes`, which the next operation will overwrite.
  [[nodiscard]] std::byte* scratch(std::size_t bytes);

  /// A word that is 0 between kernels.
  [[nodiscard]] unsigned* counter();

  [[nodiscard]] int multiprocessors();

  /// The maximum resident on one multiprocessor.
  [[nodiscard]] int resident_threads();

 private:
  cudaStream_t stream_;
  /// The last buffer is in use. Outgrown buffers stay, since queued work or a graph may need them.
  std::vector<Buffer<std::byte>> scratch_;
  std::optional<Buffer<unsigned>> counter_;
  int multiprocessors_ = 0;
  int resident_threads_ = 0;
};

}  // namespace cufault::ops
