#include "fill.cuh"

namespace cufault::faults {

__global__ void fill(int* values, std::size_t size) {
  if (const std::size_t index = flat_index(); index < size) {
    values[index] = fill_value;
  }
}

__global__ void copy_values(int* to, const int* from, std::size_t size) {
  if (const std::size_t index = flat_index(); index < size) {
    to[index] = from[index];
  }
}

void queue_fill(cudaStream_t stream, int* target, std::size_t size) {
  fill<<<blocks_for(size), block_threads, 0, stream>>>(target, size);
}

void queue_copy(cudaStream_t stream, Buffer<int>& to, const int* from) {
  copy_values<<<blocks_for(to.size()), block_threads, 0, stream>>>(to.data(), from, to.size());
}

Buffer<int> zeros(Trial& trial, std::size_t size) {
  Buffer<int> values(size);
  check(cudaMemsetAsync(values.data(), 0, values.bytes(), trial.stream()), "cudaMemsetAsync");
  check(cudaStreamSynchronize(trial.stream()), "cudaStreamSynchronize");  // For the other streams.
  return values;
}

Buffer<int> uncleared(Trial& trial, std::size_t size) {
  zeros(trial, size);
  return Buffer<int>(size);
}

void launch_fill(Trial& trial, int* target, std::size_t size, const std::string& step) {
  trial.launch(step, [&] { queue_fill(trial.stream(), target, size); });
}

void verify_filled(Trial& trial, std::span<const int> values) {
  trial.verify("every element is written",
               std::ranges::all_of(values, [](int value) { return value == fill_value; }));
}

void sync_and_verify_filled(Trial& trial, const Buffer<int>& values) {
  trial.sync();
  verify_filled(trial, values.to_host(trial.stream()));
}

void fill_and_verify(Trial& trial) {
  Buffer<int> values = zeros(trial);
  launch_fill(trial, values.data(), values.size());
  sync_and_verify_filled(trial, values);
}

}  // namespace cufault::faults
