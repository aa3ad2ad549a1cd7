// Programs built without code that this GPU can run.

#include "../support/device.hpp"
#include "../support/fill.cuh"
#include "images.hpp"

namespace cufault::faults {
namespace {

int capability() {
  return (10 * device_attribute(cudaDevAttrComputeCapabilityMajor)) +
         device_attribute(cudaDevAttrComputeCapabilityMinor);
}

void skip_unless_toolkit_knows_gpu() {
  if (capability() / 10 > CUFAULT_NEWEST_GPU / 10) {
    Trial::skip("this GPU is newer than the toolkit, which has no machine code for it");
  }
}

void skip_unless_driver_reads_ptx() {
  int driver = 0;
  check(cudaDriverGetVersion(&driver), "cudaDriverGetVersion");
  if (driver < runtime_version) {
    Trial::skip("the driver is older than the toolkit, so it cannot compile its PTX");
  }
}

void run_image(Trial& trial, void (*launch_image)(int*, int, cudaStream_t)) {
  Buffer<int> value = zeros(trial, 1);
  trial.launch([&] { launch_image(value.data(), fill_value, trial.stream()); });
  sync_and_verify_filled(trial, value);
}

}  // namespace

CUFAULT_CASE(cubin_of_another_generation, {
    .name = "architecture/cubin_of_another_generation",
    .mistake = "The program has machine code for another GPU generation only, and no PTX.",
    .remedy = "Add this GPU's compute capability to CMAKE_CUDA_ARCHITECTURES.",
    .expected = {.error = cudaErrorNoKernelImageForDevice, .point = Point::launch},
}) {
  skip_unless_toolkit_knows_gpu();
  const auto foreign =
      capability() / 10 == 8 ? launch<Image::turing_cubin> : launch<Image::ampere_cubin>;
  run_image(trial, trial.faulty() ? foreign : launch<Image::every_cubin>);
}

CUFAULT_CASE(ptx_for_newer_gpu, {
    .name = "architecture/ptx_for_newer_gpu",
    .mistake = "The program has PTX only for a newer GPU, and PTX never runs on an older one.",
    .remedy = "Embed PTX for the oldest GPU that you support.",
    .expected = {.error = cudaErrorNoKernelImageForDevice, .point = Point::launch},
}) {
  if (capability() >= CUFAULT_NEWEST_GPU) {
    Trial::skip("the toolkit knows no GPU newer than this one");
  }
  skip_unless_driver_reads_ptx();
  run_image(trial, trial.faulty() ? launch<Image::newest_ptx> : launch<Image::oldest_ptx>);
}

CUFAULT_CASE(ptx_with_jit_disabled, {
    .name = "architecture/ptx_with_jit_disabled",
    .mistake = "A program that has only PTX runs where CUDA_DISABLE_PTX_JIT=1 is set.",
    .remedy = "Ship machine code for the GPUs that you deploy on.",
    .expected = {.error = cudaErrorJitCompilationDisabled, .point = Point::launch},
    // A warm JIT cache would hide the mistake.
    .environment = {{"CUDA_DISABLE_PTX_JIT", "1"}, {"CUDA_CACHE_DISABLE", "1"}},
}) {
  skip_unless_toolkit_knows_gpu();
  run_image(trial, trial.faulty() ? launch<Image::oldest_ptx> : launch<Image::every_cubin>);
}

CUFAULT_CASE(cubin_with_jit_forced, {
    .name = "architecture/cubin_with_jit_forced",
    .mistake = "A program without PTX is tested for future GPUs with CUDA_FORCE_PTX_JIT=1.",
    .remedy = "Embed PTX beside the machine code, as CMAKE_CUDA_ARCHITECTURES=90 does and 90-real "
              "does not.",
    .expected = {.error = cudaErrorNoKernelImageForDevice,
                 .point = Point::launch,
                 .observed_on = {90}},
    .environment = {{"CUDA_FORCE_PTX_JIT", "1"}},
}) {
  skip_unless_driver_reads_ptx();
  run_image(trial, trial.faulty() ? launch<Image::every_cubin> : launch<Image::oldest_ptx>);
}

}  // namespace cufault::faults
