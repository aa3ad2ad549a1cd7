// Programs built without code that this GPU can run.

#include "../support/fill.hpp"
#include "../support/fixtures.hpp"
#include "../support/toolkit.hpp"
#include "images.hpp"

namespace cufault::faults {
namespace {

void run_image(Trial& trial, void (*launch_image)(int*, int, cudaStream_t)) {
  Buffer<int> value = uncleared(trial, 1);
  trial.launch([&] { launch_image(value.data(), fill_value, trial.stream()); });
  sync_and_verify_filled(trial, value);
}

auto foreign_image() {
  return capability() / 10 == 8 ? launch<Image::turing_cubin> : launch<Image::ampere_cubin>;
}

}  // namespace

CUFAULT_CASE(cubin_of_another_generation, {
    .name = "architecture/cubin_of_another_generation",
    .mistake = "The program has machine code for another GPU generation only, and no PTX.",
    .remedy = "Add this GPU's compute capability to CMAKE_CUDA_ARCHITECTURES.",
    .expected = refused_launch(cudaErrorNoKernelImageForDevice),
}) {
  skip_unless_toolkit_knows_gpu();
  run_image(trial, trial.faulty() ? foreign_image() : launch<Image::every_cubin>);
}

CUFAULT_CASE(ptx_for_newer_gpu, {
    .name = "architecture/ptx_for_newer_gpu",
    .mistake = "The program has PTX only for a newer GPU, and PTX never runs on an older one.",
    .remedy = "Embed PTX for the oldest GPU that you support.",
    .expected = refused_launch(cudaErrorNoKernelImageForDevice),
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
    .expected = refused_launch(cudaErrorJitCompilationDisabled),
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
    .expected = seen_on_h100(refused_launch(cudaErrorNoKernelImageForDevice)),
    .environment = {{"CUDA_FORCE_PTX_JIT", "1"}},
}) {
  skip_unless_driver_reads_ptx();
  run_image(trial, trial.faulty() ? launch<Image::every_cubin> : launch<Image::oldest_ptx>);
}

CUFAULT_CASE(eager_loading_as_start_up_check, {
    .name = "architecture/eager_loading_as_start_up_check",
    .mistake = "CUDA_MODULE_LOADING=EAGER is trusted to report a missing image at start-up, and "
               "only the launch does.",
    .remedy = "At start-up, call cudaFuncGetAttributes on a kernel of each library.",
    // Runtime 12 names the missing image only under lazy loading.
    .expected = seen_on_h100(refused_launch(runtime_version >= 13000
                                                ? cudaErrorNoKernelImageForDevice
                                                : cudaErrorInvalidResourceHandle)),
    .environment = {{"CUDA_MODULE_LOADING", "EAGER"}},
}) {
  skip_unless_toolkit_knows_gpu();
  trial.init("cudaSetDevice", [] { return cudaSetDevice(0); });
  if (!trial.faulty()) {
    trial.verify("asking for the kernel's attributes finds the missing image",
                 try_to_load<Image::turing_cubin>() != cudaSuccess ||
                     try_to_load<Image::ampere_cubin>() != cudaSuccess);
  }
  run_image(trial, trial.faulty() ? foreign_image() : launch<Image::every_cubin>);
}

CUFAULT_CASE(guarded_body_compiled_away, {
    .name = "architecture/guarded_body_compiled_away",
    .mistake = "A kernel's body is under #if __CUDA_ARCH__ >= 800, and the PTX of nvcc's default "
               "target runs it empty.",
    .remedy = "Build for the GPU, and make the #else fail: __CUDA_ARCH__ is fixed before the JIT "
              "compiler runs.",
    .expected = wrong_result(),
    .under = caught_by_shake(),
    .needs = {.capability = 80},
    .risk = Risk::quiet,
}) {
  skip_unless_toolkit_knows_gpu();
  skip_unless_driver_reads_ptx();
  run_image(trial, trial.faulty() ? launch_guarded<Image::oldest_ptx>
                                  : launch_guarded<Image::every_cubin>);
}

CUFAULT_CASE(jit_compiler_not_mounted, {
    .name = "architecture/jit_compiler_not_mounted",
    .mistake = "A container is given libcuda.so.1 but not libnvidia-ptxjitcompiler, and its "
               "program has only PTX.",
    .remedy = "Mount all of the driver's libraries, as the NVIDIA Container Toolkit does.",
    // From then on the driver loads no machine code either, which it would have before.
    .expected = seen_on_h100(may_go_unreported(
        {.error = cudaErrorJitCompilerNotFound, .point = Point::launch, .sticky = true})),
    .risk = Risk::quiet,  // No kernel runs.
    .environment = {{"CUDA_CACHE_DISABLE", "1"}},
    .faulty_environment = {{"LD_AUDIT", driver_fixture("hide-jit-compiler.so")}},
}) {
  skip_unless_fixtures_can_be_named();
  skip_unless_driver_reads_ptx();
  run_image(trial, launch<Image::oldest_ptx>);
}

}  // namespace cufault::faults
