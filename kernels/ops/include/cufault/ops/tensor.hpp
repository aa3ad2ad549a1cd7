#pragma once

#include <cstddef>
#include <vector>

#include <cuda_runtime_api.h>

#include <cufault/core/buffer.hpp>
#include <cufault/ops/view.hpp>

namespace cufault::ops {

/// A dense, row-major array on the host, which is what the references compute on. A double holds
/// every value of the three real types, and every index up to 2^53.
struct HostTensor {
  Shape shape{};
  std::vector<double> values{};
};

/// The values as `type` would store them.
HostTensor round_to(Type type, HostTensor tensor);

/// These two convert each value, and return once the copy is done.
void upload(const HostTensor& from, const Output& to, cudaStream_t stream);
HostTensor download(const Input& from, cudaStream_t stream);

/// Owns an array in device memory, and converts to an Input or an Output.
class Tensor {
 public:
  /// Leaves the elements uninitialised.
  Tensor(Type type, Shape shape);
  Tensor(Type type, const HostTensor& contents, cudaStream_t stream);

  operator Input() const { return view_; }
  operator Output() { return view_; }

 private:
  Buffer<std::byte> memory_;
  Output view_;
};

}  // namespace cufault::ops
