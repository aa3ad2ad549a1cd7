#include "fill.cuh"

namespace cufault::faults {

__global__ void fill(int* values, std::size_t size) {
  if (const std::size_t index = flat_index(); index < size) {
    values[index] = fill_value;
  }
}

Buffer<int> zeros(Trial& trial, std::size_t size) {
  Buffer<int> values(size);
  check(cudaMemsetAsync(values.data(), 0, values.bytes(), trial.stream()), "cudaMemsetAsync");
  return values;
}

void launch_fill(Trial& trial, int* target, std::size_t size, const std::string& step) {
  trial.launch(step,
               [&] { fill<<<blocks_for(size), block_threads, 0, trial.stream()>>>(target, size); });
}

void sync_and_verify_filled(Trial& trial, const Buffer<int>& values) {
  trial.sync();
  const std::vector<int> host = values.to_host(trial.stream());
  trial.verify("every element is written",
               std::ranges::all_of(host, [](int value) { return value == fill_value; }));
}

void fill_and_verify(Trial& trial) {
  Buffer<int> values = zeros(trial, 1000);
  launch_fill(trial, values.data(), values.size());
  sync_and_verify_filled(trial, values);
}

}  // namespace cufault::faults
