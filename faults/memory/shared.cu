// Shared memory of the wrong size, layout or contents.

#include "../support/fill.cuh"
#include "../support/values.hpp"

namespace cufault::faults {
namespace {

// NOLINTBEGIN(modernize-avoid-c-arrays): shared memory is declared as arrays.

/// Each thread reads back only what it wrote, so there is no barrier.
__global__ void fill_through_shared(int* values, unsigned size) {
  extern __shared__ volatile int tile[];
  for (unsigned index = threadIdx.x; index < size; index += blockDim.x) {
    tile[index] = fill_value;
    values[index] = tile[index];
  }
}

__global__ void add_key_and_value(int* sums, bool carved) {
  extern __shared__ volatile int keys[];
  extern __shared__ volatile int second_array[];
  volatile int* const values = carved ? keys + blockDim.x : second_array;
  keys[threadIdx.x] = fill_value - 1;
  values[threadIdx.x] = 1;
  sums[threadIdx.x] = keys[threadIdx.x] + values[threadIdx.x];
}

__global__ void fill_through_total(int* value, unsigned offset_of_total) {
  extern __shared__ __align__(8) char arena[];
  auto* const total = reinterpret_cast<volatile double*>(arena + offset_of_total);
  *total = fill_value;
  *value = static_cast<int>(*total);
}

__global__ void count_threads(int* counts, bool clears) {
  __shared__ int count;
  if (clears && threadIdx.x == 0) {
    count = 0;
  }
  __syncthreads();
  atomicAdd(&count, 1);
  __syncthreads();
  if (threadIdx.x == 0) {
    counts[blockIdx.x] = count;
  }
}

/// The tile has `tile_size` elements, and the weight lies straight after it.
__global__ void weigh_right_neighbour(int* results, const int* values, unsigned tile_size) {
  extern __shared__ volatile int window[];
  volatile int& weight = window[tile_size];
  if (threadIdx.x == 0) {
    weight = 1;
    window[blockDim.x] = values[blockDim.x];  // The halo.
  }
  window[threadIdx.x] = values[threadIdx.x];
  __syncthreads();
  results[threadIdx.x] = weight * window[threadIdx.x + 1];
}

// NOLINTEND(modernize-avoid-c-arrays)

}  // namespace

CUFAULT_CASE(shared_size_in_elements, {
    .name = "memory/shared_size_in_elements",
    .mistake = "A launch gives its dynamic shared memory in elements, not bytes.",
    .remedy = "Multiply the third launch parameter by the size of an element.",
    .expected = seen_on_h100(may_go_unreported(illegal_address())),
}) {
  constexpr unsigned size = 8192;
  Buffer<int> values = zeros(trial, size);
  const std::size_t shared = trial.faulty() ? values.size() : values.bytes();
  trial.launch([&] {
    fill_through_shared<<<1, block_threads, shared, trial.stream()>>>(values.data(), size);
  });
  sync_and_verify_filled(trial, values);
}

CUFAULT_CASE(shared_tile_without_halo, {
    .name = "memory/shared_tile_without_halo",
    .mistake = "A stencil's tile has no room for its halo, which lands on the next shared "
               "variable.",
    .remedy = "Size the tile as the block plus the stencil's radius.",
    .expected = wrong_result(),
    .risk = Risk::quiet,
}) {
  constexpr unsigned size = 64;
  const unsigned tile_size = trial.faulty() ? size : size + 1;
  const Buffer<int> values(counting(size + 1), trial.stream());
  Buffer<int> results = zeros(trial, size);
  trial.launch([&] {
    weigh_right_neighbour<<<1, size, (tile_size + 1) * sizeof(int), trial.stream()>>>(
        results.data(), values.data(), tile_size);
  });
  sync_and_verify(trial, "each element is its neighbour", results, counting(size, 1));
}

CUFAULT_CASE(extern_shared_arrays_overlap, {
    .name = "memory/extern_shared_arrays_overlap",
    .mistake = "A kernel declares two extern __shared__ arrays, which both start at the same "
               "address.",
    .remedy = "Declare one, and carve the others out of it.",
    .expected = wrong_result(),
    .risk = Risk::quiet,
}) {
  Buffer<int> sums = zeros(trial, block_threads);
  trial.launch([&] {
    add_key_and_value<<<1, block_threads, 2 * sums.bytes(), trial.stream()>>>(sums.data(),
                                                                              !trial.faulty());
  });
  sync_and_verify_filled(trial, sums);
}

CUFAULT_CASE(misaligned_shared_carve, {
    .name = "memory/misaligned_shared_carve",
    .mistake = "A double is carved out of dynamic shared memory after an odd number of floats.",
    .remedy = "Carve the widest type first, or round each offset up to its type's alignment.",
    .expected = kernel_fault(cudaErrorMisalignedAddress),
}) {
  constexpr unsigned floats = 33 * sizeof(float);
  Buffer<int> value = zeros(trial, 1);
  trial.launch([&] {
    fill_through_total<<<1, 1, floats + sizeof(double), trial.stream()>>>(
        value.data(), trial.faulty() ? floats : 0);
  });
  sync_and_verify_filled(trial, value);
}

CUFAULT_CASE(shared_counter_not_cleared, {
    .name = "memory/shared_counter_not_cleared",
    .mistake = "A counter in shared memory is assumed to start at zero, and starts at what the "
               "last block left.",
    .remedy = "Clear shared memory in the kernel, with a barrier after it.",
    .expected = seen_on_h100(wrong_result()),
    .under = caught_by_shake(),
    .risk = Risk::quiet,
}) {
  // More blocks than fit at once, so that the later ones inherit the earlier ones' memory.
  const int blocks = 2 * device_attribute(cudaDevAttrMultiProcessorCount) *
                     device_attribute(cudaDevAttrMaxBlocksPerMultiprocessor);
  constexpr int threads = 32;
  Buffer<int> counts = zeros(trial, blocks);
  trial.launch([&] {
    count_threads<<<blocks, threads, 0, trial.stream()>>>(counts.data(), !trial.faulty());
  });
  sync_and_verify(trial, "each block counts its threads", counts,
                  std::vector<int>(blocks, threads));
}

}  // namespace cufault::faults
