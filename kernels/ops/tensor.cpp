#include <algorithm>
#include <stdexcept>

#include <cufault/ops/tensor.hpp>

namespace cufault::ops {
namespace {

template <class T>
T narrow(double value) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(value);
  } else {
    return T(static_cast<float>(value));
  }
}

template <class T>
double widen(T value) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<double>(value);
  } else {
    return static_cast<float>(value);
  }
}

void copy(void* to, const void* from, std::size_t bytes, cudaStream_t stream) {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream), "cudaMemcpyAsync");
  check(cudaStreamSynchronize(stream), "cudaStreamSynchronize");
}

}  // namespace

HostTensor round_to(Type type, HostTensor tensor) {
  with_type(type, [&]<class T>(T /*tag*/) {
    for (double& value : tensor.values) {
      value = widen(narrow<T>(value));
    }
  });
  return tensor;
}

void upload(const HostTensor& from, const Output& to, cudaStream_t stream) {
  if (from.shape != to.shape || std::ssize(from.values) != to.count()) {
    throw std::invalid_argument("upload: " + std::to_string(from.values.size()) +
                                " values of shape " + to_string(from.shape) + " do not fill " +
                                to_string(to.shape));
  }
  with_type(to.type, [&]<class T>(T /*tag*/) {
    std::vector<T> stored(from.values.size());
    std::ranges::transform(from.values, stored.begin(), narrow<T>);
    copy(to.data, stored.data(), to.bytes(), stream);
  });
}

HostTensor download(const Input& from, cudaStream_t stream) {
  std::vector<double> values(static_cast<std::size_t>(from.count()));
  with_type(from.type, [&]<class T>(T /*tag*/) {
    std::vector<T> stored(values.size());
    copy(stored.data(), from.data, from.bytes(), stream);
    std::ranges::transform(stored, values.begin(), widen<T>);
  });
  return {from.shape, std::move(values)};
}

Tensor::Tensor(Type type, Shape shape)
    : memory_(Input(nullptr, type, shape).bytes()), view_(memory_.data(), type, std::move(shape)) {}

Tensor::Tensor(Type type, const HostTensor& contents, cudaStream_t stream)
    : Tensor(type, contents.shape) {
  upload(contents, view_, stream);
}

}  // namespace cufault::ops
