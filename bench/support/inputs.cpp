#include "inputs.hpp"

#include <algorithm>
#include <numeric>

namespace cufault::benchmarks {

ops::HostTensor Random::uniform(ops::Type type, const ops::Shape& shape, double low, double high) {
  std::vector<double> values(static_cast<std::size_t>(ops::count_of(shape)));
  std::uniform_real_distribution<double> distribution(low, high);
  std::ranges::generate(values, [&] { return distribution(engine_); });
  return ops::round_to(type, {shape, std::move(values)});
}

ops::HostTensor Random::distinct(const ops::Shape& shape, std::int64_t extent) {
  std::vector<double> all(static_cast<std::size_t>(extent));
  std::iota(all.begin(), all.end(), 0);
  std::ranges::shuffle(all, engine_);
  std::vector<double> values(static_cast<std::size_t>(ops::count_of(shape)));
  std::ranges::generate(values,
                        [&, next = std::size_t{0}]() mutable { return all[next++ % all.size()]; });
  return {shape, std::move(values)};
}

ops::Tensor repeat(ops::Type type, const ops::HostTensor& block, const ops::Shape& shape,
                   cudaStream_t stream) {
  ops::Tensor tensor(type, shape);
  const ops::Output whole = tensor;
  const ops::Output start(whole.data, type, block.shape);
  if (start.bytes() == 0 || start.bytes() > whole.bytes()) {
    throw std::invalid_argument("the block does not fit the shape " + ops::to_string(shape));
  }
  ops::upload(block, start, stream);
  for (std::size_t filled = start.bytes(); filled < whole.bytes(); filled *= 2) {
    check(
        cudaMemcpyAsync(static_cast<std::byte*>(whole.data) + filled, whole.data,
                        std::min(filled, whole.bytes() - filled), cudaMemcpyDeviceToDevice, stream),
        "cudaMemcpyAsync");
  }
  return tensor;
}

ops::HostTensor mean_of_repeated(const ops::HostTensor& block, std::int64_t count) {
  const auto [wholes, rest] = std::div(count, std::ssize(block.values));
  const auto sum_of_first = [&](std::int64_t size) {
    return std::accumulate(block.values.begin(), block.values.begin() + size, 0.0);
  };
  const double sum =
      (static_cast<double>(wholes) * sum_of_first(std::ssize(block.values))) + sum_of_first(rest);
  return {{}, {sum / static_cast<double>(count)}};
}

}  // namespace cufault::benchmarks
