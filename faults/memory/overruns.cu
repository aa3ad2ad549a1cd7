// Accesses outside a buffer, near and far.

#include <cstdint>
#include <numeric>

#include "../support/fill.cuh"
#include "../support/illegal_address.hpp"

namespace cufault::faults {
namespace {

constexpr std::size_t gibibyte = std::size_t{1} << 30U;

__global__ void scatter(int* values, const std::int64_t* indices) {
  values[indices[threadIdx.x]] = fill_value;
}

template <class Offset>
__global__ void mark_row(char* image, std::size_t row, std::size_t width) {
  char* const pixel = image + static_cast<Offset>(row * width);
  *pixel = 1;
}

__global__ void fill_up_to(int* values, unsigned last) {
  if (threadIdx.x <= last) {
    values[threadIdx.x] = fill_value;
  }
}

/// Each thread reads back only what it wrote, so there is no barrier.
__global__ void fill_through_shared(int* values, unsigned size) {
  extern __shared__ volatile int tile[];  // NOLINT(modernize-avoid-c-arrays)
  for (unsigned index = threadIdx.x; index < size; index += blockDim.x) {
    tile[index] = fill_value;
    values[index] = tile[index];
  }
}

}  // namespace

CUFAULT_CASE(hash_used_as_index, {
    .name = "memory/hash_used_as_index",
    .mistake = "A 40-bit hash indexes a table without being reduced to the table's size.",
    .remedy = "Reduce the hash modulo the table's size, and check indices that come from data.",
    .expected = illegal_address({90}),
}) {
  constexpr std::int64_t slots = 32;
  std::vector<std::int64_t> hashes(slots);
  std::iota(hashes.begin(), hashes.end(), std::int64_t{1} << 39U);
  if (!trial.faulty()) {
    std::ranges::transform(hashes, hashes.begin(), [](std::int64_t hash) { return hash % slots; });
  }
  const Buffer<std::int64_t> indices(hashes, trial.stream());
  Buffer<int> table = zeros(trial, slots);
  trial.launch([&] { scatter<<<1, slots, 0, trial.stream()>>>(table.data(), indices.data()); });
  sync_and_verify_filled(trial, table);
}

CUFAULT_CASE(offset_overflows_int, {
    .name = "memory/offset_overflows_int",
    .mistake = "An offset past 2 GiB is kept in an int, and turns negative.",
    .remedy = "Compute offsets in a 64-bit type from the first multiplication on.",
    .expected = illegal_address({90}),
    .needs = {.memory = 6 * gibibyte},  // It takes 2, and leaves room for the cases beside it.
}) {
  constexpr std::size_t width = 65536;
  constexpr std::size_t last_row = 2 * gibibyte / width;
  Buffer<char> image((last_row + 1) * width);
  char* const pixel = image.data() + (last_row * width);
  check(cudaMemsetAsync(pixel, 0, 1, trial.stream()), "cudaMemsetAsync");
  const auto kernel = trial.faulty() ? mark_row<std::int32_t> : mark_row<std::int64_t>;
  trial.launch([&] { kernel<<<1, 1, 0, trial.stream()>>>(image.data(), last_row, width); });
  trial.sync();
  char mark = 0;
  check(cudaMemcpy(&mark, pixel, 1, cudaMemcpyDeviceToHost), "cudaMemcpy");
  trial.verify("the last row is marked", mark == 1);
}

CUFAULT_CASE(one_past_the_end, {
    .name = "memory/one_past_the_end",
    .mistake = "A bound check uses <= for <, and overwrites the next array in a memory pool.",
    .remedy = "Test index < size; CUDA sees only accesses that leave mapped pages.",
    .expected = {.point = Point::none},
    .risk = Risk::quiet,  // Both arrays are in one allocation, so this faults on no GPU.
}) {
  constexpr unsigned size = 100;
  Buffer<int> pool = zeros(trial, std::size_t{2} * size);
  trial.launch([&] {
    fill_up_to<<<1, block_threads, 0, trial.stream()>>>(pool.data(),
                                                        trial.faulty() ? size : size - 1);
  });
  trial.sync();
  const std::vector<int> host = pool.to_host(trial.stream());
  trial.verify("its own array is filled",
               std::count(host.begin(), host.begin() + size, fill_value) == size);
  trial.evidence("the next array is overwritten", host[size] != 0);
}

CUFAULT_CASE(shared_size_in_elements, {
    .name = "memory/shared_size_in_elements",
    .mistake = "A launch gives its dynamic shared memory in elements, not bytes.",
    .remedy = "Multiply the third launch parameter by the size of an element.",
    .expected = illegal_address({90}),
}) {
  constexpr unsigned size = 8192;
  Buffer<int> values = zeros(trial, size);
  const std::size_t shared = trial.faulty() ? values.size() : values.bytes();
  trial.launch([&] {
    fill_through_shared<<<1, block_threads, shared, trial.stream()>>>(values.data(), size);
  });
  sync_and_verify_filled(trial, values);
}

CUFAULT_CASE(copy_past_the_end, {
    .name = "memory/copy_past_the_end",
    .mistake = "A batch is copied into a device buffer that was allocated for a smaller one.",
    .remedy = "Take a copy's size from the destination, or grow the destination first.",
    .expected = {.error = cudaErrorInvalidValue, .point = Point::call, .observed_on = {90}},
}) {
  const std::vector<int> batch(2000, fill_value);
  Buffer<int> device = zeros(trial, trial.faulty() ? 1000 : batch.size());
  trial.call("cudaMemcpyAsync", [&] {
    return cudaMemcpyAsync(device.data(), batch.data(), batch.size() * sizeof(int),
                           cudaMemcpyHostToDevice, trial.stream());
  });
  sync_and_verify_filled(trial, device);
}

}  // namespace cufault::faults
