// Pointers that a kernel cannot use.

#include "../support/device.hpp"
#include "../support/fill.cuh"
#include "../support/illegal_address.hpp"

namespace cufault::faults {
namespace {

__global__ void fill_by_fours(int* values) {
  reinterpret_cast<int4*>(values)[threadIdx.x] =
      make_int4(fill_value, fill_value, fill_value, fill_value);
}

}  // namespace

CUFAULT_CASE(null_write, {
    .name = "memory/null_write",
    .mistake = "A kernel writes to an optional output that was never allocated.",
    .remedy = "Check pointers on the host before the launch, and the result of every allocation.",
    .expected = illegal_address(),
}) {
  Buffer<int> values = zeros(trial, 1000);
  launch_fill(trial, trial.faulty() ? nullptr : values.data(), values.size());
  sync_and_verify_filled(trial, values);
}

CUFAULT_CASE(host_pointer, {
    .name = "memory/host_pointer",
    .mistake = "A kernel is given the data() of a std::vector.",
    .remedy = "Copy the data to device memory, and pass that.",
    .expected = illegal_address(),
}) {
  if (device_attribute(cudaDevAttrPageableMemoryAccess) != 0) {
    Trial::skip("this GPU can reach pageable host memory, so the access is legal");
  }
  std::vector<int> host(1000);
  Buffer<int> device(host, trial.stream());
  launch_fill(trial, trial.faulty() ? host.data() : device.data(), host.size());
  sync_and_verify_filled(trial, device);
}

CUFAULT_CASE(misaligned_vector_store, {
    .name = "memory/misaligned_vector_store",
    .mistake = "A slice that starts one element into a buffer is written 16 bytes at a time.",
    .remedy = "Use vector accesses only where the pointer is aligned to the vector's size.",
    .expected = {.error = cudaErrorMisalignedAddress, .point = Point::sync, .sticky = true},
}) {
  constexpr unsigned threads = 32;
  const std::size_t start = trial.faulty() ? 1 : 0;
  Buffer<int> values = zeros(trial, start + (std::size_t{4} * threads));
  trial.launch([&] { fill_by_fours<<<1, threads, 0, trial.stream()>>>(values.data() + start); });
  sync_and_verify_filled(trial, values);
}

}  // namespace cufault::faults
