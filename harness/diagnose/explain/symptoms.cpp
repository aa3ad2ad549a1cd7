#include <algorithm>
#include <array>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <cufault/base/text.hpp>
#include <cufault/errors/error_codes.hpp>

#include "advice.hpp"

namespace cufault::explain {
namespace {

constexpr Advice library_did_not_start{
    "a library could not start",
    "This status names no cause. Either an earlier kernel had failed, often by an assert whose "
    "line went to another log, or there was no free memory for the library's handle.",
    "Look in the process's standard error for an earlier assert, and in nvidia-smi for free "
    "memory. Run again with CUDA_LAUNCH_BLOCKING=1, so that an earlier fault shows under its own "
    "name.",
    "labels/token_added_without_growing_embedding upgrades/allocation_above_card"};

constexpr Advice library_failed{
    "a library's kernel could not run",
    "This status names no cause. Most often an earlier kernel had faulted, and the library was the "
    "first to notice. It can also mean no free memory, or a library that is too old for the GPU.",
    "Run again with CUDA_LAUNCH_BLOCKING=1, so that an earlier fault shows under its own name. If "
    "the status stays, check the library with `cufault audit`.",
    "propagation/streams_as_isolation"};

constexpr Advice library_refused_arguments{
    "a library refused its arguments",
    "A size, a stride, an alignment or a type is not one that the call accepts.",
    "Print the shapes and types, or try the same step on the CPU. The library's own log, such as "
    "CUBLASLT_LOG_LEVEL=1 or CUDNN_LOGLEVEL_DBG=1 turns on, names the argument."};

constexpr Advice library_lacks_architecture{
    "a library does not support this GPU",
    "The call needs a feature that this GPU does not have, or the library is not built for it.",
    "Check the library with `cufault audit`, and use a type or a version that the GPU supports.",
    "architecture/cubin_of_another_generation"};

constexpr Advice library_parts_differ{"a library's parts are missing or of different versions",
                                      "The process loaded parts of two installations, as a wheel's "
                                      "and the system's, or could not find one.",
                                      "See which are loaded with LD_DEBUG=libs, and take the other "
                                      "installation off LD_LIBRARY_PATH."};

constexpr Advice damaged_download{
    "a damaged download",
    "The archive is damaged. From the CUDA toolkit's or the driver's installer, this means that "
    "the download was truncated or altered; it is not the fault of the GPU or of gzip.",
    "Compare the file's md5sum with the checksum that NVIDIA lists beside the download, and "
    "download it again if they differ. Copy it in binary mode."};

constexpr Advice nccl_saw_cuda_error{
    "NCCL met a CUDA error",
    "A CUDA call failed inside NCCL, whose status does not say which or why.",
    "Look in the logs of all ranks for an earlier error, and run again with NCCL_DEBUG=WARN, which "
    "prints CUDA's message."};

constexpr Advice gpu_unreachable{
    "the driver cannot reach a GPU",
    "The kernel module is not loaded, as after a kernel upgrade, or the GPU is lost.",
    "Run `cufault doctor`, and give the kernel log to `cufault explain`."};

/// Each library's status is its prefix and one of these endings. Not all of the pairs exist.
void add_statuses(std::vector<Symptom>& all) {
  const auto add = [&](std::initializer_list<const char*> endings, const Advice& advice,
                       CausedBy caused_by) {
    for (const std::string prefix : {"CUBLAS_STATUS_", "CUDNN_STATUS_", "CUSOLVER_STATUS_",
                                     "CUSPARSE_STATUS_", "CURAND_STATUS_", "CUFFT_"}) {
      for (const char* const ending : endings) {
        all.push_back({prefix + ending, 0, advice, caused_by, prefix + ending});
      }
    }
  };
  add({"NOT_INITIALIZED", "INITIALIZATION_FAILED", "SETUP_FAILED", "ALLOC_FAILED",
       "ALLOCATION_FAILED"},
      library_did_not_start, CausedBy::lost_context_or_memory);
  add({"EXECUTION_FAILED", "EXEC_FAILED", "LAUNCH_FAILURE", "PREEXISTING_FAILURE", "INTERNAL_ERROR",
       "MAPPING_ERROR"},
      library_failed, CausedBy::lost_context_or_memory);
  add({"INVALID_VALUE", "INVALID_SIZE", "INVALID_PLAN", "BAD_PARAM", "NOT_SUPPORTED"},
      library_refused_arguments, CausedBy::lost_context);
  add({"ARCH_MISMATCH", "NOT_SUPPORTED_ARCH_MISMATCH"}, library_lacks_architecture,
      CausedBy::nothing);
  add({"VERSION_MISMATCH", "SUBLIBRARY_VERSION_MISMATCH", "SUBLIBRARY_LOADING_FAILED"},
      library_parts_differ, CausedBy::nothing);
}

struct CublasStatus {
  int number;
  std::string_view name;
  std::string_view sentence;  ///< From cublasGetStatusString(), which llama.cpp prints.
};

constexpr auto cublas_statuses = std::to_array<CublasStatus>({
    {1, "CUBLAS_STATUS_NOT_INITIALIZED", "CUDA error: the library was not initialized"},
    {3, "CUBLAS_STATUS_ALLOC_FAILED", "CUDA error: the resource allocation failed"},
    {7, "CUBLAS_STATUS_INVALID_VALUE",
     "an unsupported value or parameter was passed to the function"},
    {8, "CUBLAS_STATUS_ARCH_MISMATCH", "requires an architectural feature absent from the device"},
    {11, "CUBLAS_STATUS_MAPPING_ERROR", "an access to GPU memory space failed"},
    {13, "CUBLAS_STATUS_EXECUTION_FAILED", "the function failed to launch on the GPU"},
    {14, "CUBLAS_STATUS_INTERNAL_ERROR", "CUDA error: an internal operation failed"},
    {15, "CUBLAS_STATUS_NOT_SUPPORTED", "CUDA error: the requested functionality is not supported"},
});

std::vector<Symptom> all_symptoms() {
  using enum CausedBy;
  std::vector<Symptom> all{
      // PyTorch.
      {"CUDA out of memory", error_code::out_of_memory},
      {"Cannot re-initialize CUDA in forked subprocess",
       3,
       {"CUDA in a forked process",
        "The process was forked after its parent had used CUDA, as a DataLoader's workers are.",
        "Start workers with spawn, or keep CUDA out of them and out of the parent until they are "
        "forked.",
        "init/fork_after_cuda"}},
      {"is not compatible with the current PyTorch installation", error_code::no_kernel_image},
      {"Torch not compiled with CUDA enabled",
       0,
       {"PyTorch was built without CUDA", "The installed package is the one for CPUs.",
        "Install a CUDA build of PyTorch. Installing the toolkit beside this one changes "
        "nothing."}},
      // Triton.
      {"out of resource: shared memory, Required:",
       0,
       {"a kernel needs more shared memory than the GPU has",
        "The kernel's tiles were sized for a GPU with more shared memory.",
        "Use smaller blocks or fewer stages.", "resources/shared_memory_of_larger_gpu"}},
      // NCCL.
      {"ncclUnhandledCudaError", 0, nccl_saw_cuda_error, any_error, "ncclUnhandledCudaError"},
      {"unhandled cuda error", 0, nccl_saw_cuda_error, any_error, "ncclUnhandledCudaError"},
      // The driver's and the toolkit's programs.
      {"Driver/library version mismatch", error_code::driver_mismatch},
      {"couldn't communicate with the NVIDIA driver", 0, gpu_unreachable},
      {"Unable to determine the device handle for GPU", 0, gpu_unreachable, lost_context},
      {"RmInitAdapter failed",
       0,
       {"the driver could not start a GPU",
        "The GPU did not come up. It may be lost or lack power, or the kernel module may not suit "
        "it.",
        "Act on any Xid before this line. Otherwise power-cycle the node, and check that the "
        "driver supports this GPU: the newest need the open kernel module."},
       lost_context},
      {"nvcc fatal : Unsupported gpu architecture",
       0,
       {"this nvcc does not know the architecture",
        "The toolkit is older than the GPU, or has dropped it.",
        "Build with a toolkit that has it. `cufault doctor` shows whether an old nvcc comes first "
        "on the path."}},
      {"gzip: stdin: invalid compressed data", 0, damaged_download},
      {"and that the installation package is not corrupt",
       0,
       {"the installer could not unpack itself",
        "Its download is damaged, or its temporary folder is too small.",
        "Compare the file's md5sum with the checksum that NVIDIA lists beside the download. If "
        "they agree, give it a larger folder with --tmpdir."},
       other_symptom},
  };
  add_statuses(all);
  for (const CublasStatus& status : cublas_statuses) {
    Symptom same = *std::ranges::find(all, status.name, &Symptom::status);
    same.phrase = status.sentence;
    all.push_back(std::move(same));
  }
  return all;
}

}  // namespace

void apply(const Advice& advice, LogFinding& finding) {
  const auto replace = [](std::string& part, std::string_view text) {
    if (!text.empty()) {
      part = text;
    }
  };
  replace(finding.title, advice.title);
  replace(finding.cause, advice.cause);
  replace(finding.remedy, advice.remedy);
  if (!advice.cases.empty()) {
    finding.cases = split(advice.cases, ' ');
  }
}

std::span<const Symptom> symptoms() {
  static const std::vector<Symptom> all = all_symptoms();
  return all;
}

std::optional<int> symptom_for_cublas_status(int number) {
  const auto* const status = std::ranges::find(cublas_statuses, number, &CublasStatus::number);
  return status == cublas_statuses.end() ? std::nullopt
                                         : std::optional(first_symptom_with(status->name));
}

int first_symptom_with(std::string_view status) {
  const auto all = symptoms();
  return static_cast<int>(std::ranges::find(all, status, &Symptom::status) - all.begin());
}

}  // namespace cufault::explain
