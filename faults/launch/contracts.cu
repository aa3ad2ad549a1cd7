// Launches that break what the kernel or the launch itself has declared.

#include <array>
#include <cassert>

#include <cooperative_groups.h>

#include "../support/fill.cuh"

namespace cufault::faults {
namespace {

constexpr unsigned bound = 128;

__global__ void __launch_bounds__(bound) bounded_fill(int* values) {
  values[flat_index()] = fill_value;
}

__global__ void store_scaled(int* value, float scale) {
  *value = static_cast<int>(scale * fill_value);
}

/// Models a kernel that goes on to a grid barrier, which would hang it here.
__global__ void cooperative_fill(int* values) {
  assert(cooperative_groups::this_grid().is_valid());
  values[flat_index()] = fill_value;
}

}  // namespace

CUFAULT_CASE(block_above_launch_bounds, {
    .name = "launch/block_above_launch_bounds",
    .mistake = "A kernel declared with __launch_bounds__(128) is launched with 256 threads a "
               "block.",
    .remedy = "Use one constant for the bound and for the launch.",
    .expected = seen_on_h100(refused_launch(cudaErrorInvalidValue)),
}) {
  const unsigned threads = trial.faulty() ? 2 * bound : bound;
  Buffer<int> values = zeros(trial, 1024);
  trial.launch([&] {
    bounded_fill<<<blocks_for(values.size(), threads), threads, 0, trial.stream()>>>(values.data());
  });
  sync_and_verify_filled(trial, values);
}

CUFAULT_CASE(argument_of_wrong_type, {
    .name = "launch/argument_of_wrong_type",
    .mistake = "cudaLaunchKernel's untyped arguments hold a double where the kernel takes a float.",
    .remedy = "Launch with <<<>>> or cudaLaunchKernelEx, which convert arguments to the kernel's "
              "types.",
    .expected = wrong_result(),
    .risk = Risk::quiet,
}) {
  Buffer<int> value = zeros(trial, 1);
  int* target = value.data();
  double wide_scale = 1;
  float scale = 1;
  std::array<void*, 2> arguments{static_cast<void*>(&target),
                                 trial.faulty() ? static_cast<void*>(&wide_scale) : &scale};
  trial.launch(
      [&] { return cudaLaunchKernel(store_scaled, 1, 1, arguments.data(), 0, trial.stream()); });
  sync_and_verify_filled(trial, value);
}

CUFAULT_CASE(cooperative_kernel_launched_plainly, {
    .name = "launch/cooperative_kernel_launched_plainly",
    .mistake = "A kernel that uses its grid group is launched with <<<>>>.",
    .remedy = "Launch it with cudaLaunchCooperativeKernel, and assert that the group is valid.",
    .expected = {.error = cudaErrorAssert,
                 .point = Point::sync,
                 .sticky = true,
                 .assertion = DeviceAssert{.condition = "is_valid()"}},
    .needs = {.attributes = {{cudaDevAttrCooperativeLaunch, "cooperative launches"}}},
}) {
  constexpr unsigned threads = 32;
  Buffer<int> values = zeros(trial, threads);
  int* target = values.data();
  std::array<void*, 1> arguments{static_cast<void*>(&target)};
  trial.launch([&] {
    return trial.faulty()
               ? cudaLaunchKernel(cooperative_fill, 1, threads, arguments.data(), 0, trial.stream())
               : cudaLaunchCooperativeKernel(cooperative_fill, 1, threads, arguments.data(), 0,
                                             trial.stream());
  });
  sync_and_verify_filled(trial, values);
}

CUFAULT_CASE(wrapper_given_as_kernel, {
    .name = "launch/wrapper_given_as_kernel",
    .mistake = "cudaLaunchKernel is given the host function that launches a kernel, and not the "
               "kernel.",
    .remedy = "Pass the __global__ function.",
    .expected = seen_on_h100(refused_launch(cudaErrorInvalidResourceHandle)),
}) {
  Buffer<int> values = zeros(trial, block_threads);
  int* target = values.data();
  std::size_t size = values.size();
  std::array<void*, 2> arguments{static_cast<void*>(&target), &size};
  // The runtime only looks the address up: nothing jumps to it.
  const void* const function = trial.faulty() ? reinterpret_cast<const void*>(queue_copy)
                                              : reinterpret_cast<const void*>(fill);
  trial.launch([&] {
    return cudaLaunchKernel(function, 1, block_threads, arguments.data(), 0, trial.stream());
  });
  sync_and_verify_filled(trial, values);
}

CUFAULT_CASE(kernel_called_like_a_function, {
    .name = "launch/kernel_called_like_a_function",
    .mistake = "A kernel is stored as an ordinary callback, and called without <<<>>>.",
    .remedy = "Store a host function that launches it.",
    .expected = seen_on_h100(refused_launch(cudaErrorMissingConfiguration)),
}) {
  Buffer<int> values = zeros(trial);
  std::function<void(int*, std::size_t)> callback = fill;
  if (!trial.faulty()) {
    callback = [&](int* target, std::size_t size) { queue_fill(trial.stream(), target, size); };
  }
  trial.launch([&] { callback(values.data(), values.size()); });
  sync_and_verify_filled(trial, values);
}

}  // namespace cufault::faults
