#include "vocabulary.hpp"

#include <algorithm>

#include <cufault/base/text.hpp>
#include <cufault/errors/error_codes.hpp>
#include <cufault/errors/error_table.hpp>

#include "advice.hpp"
#include "symptoms.hpp"

namespace cufault::explain {
namespace {

/// What frameworks say in place of a code's message.
constexpr auto paraphrases = std::to_array<ErrorAlias>({
    {2, "OutOfMemoryError: Allocation on device"},          // PyTorch.
    {2, "OutOfMemoryError: Out of memory allocating"},      // CuPy.
    {2, "RESOURCE_EXHAUSTED: Out of memory while trying"},  // JAX.
    {2, "RESOURCE_EXHAUSTED: Failed to allocate request for"},
    {2, "by allocator GPU"},  // TensorFlow.
    {2, "Dst tensor is not initialized"},
    {2, "GPU:0}} failed to allocate memory"},
    {2, "Error Code 2: OutOfMemory"},               // TensorRT.
    {2, "Out of memory error on GPU"},              // PaddlePaddle.
    {2, "Out of GPU memory trying to allocate"},    // Julia.
    {3, "CUDA driver initialization failed"},       // PyTorch.
    {3, "-> initialization error"},                 // deviceQuery.
    {35, "Found no NVIDIA driver on your system"},  // PyTorch.
    {35, "The NVIDIA driver on your system is too old"},
    {35, "libcuda.so.1: cannot open shared object file"},
    {35, "Cannot load libcuda.so.1"},                       // FFmpeg.
    {100, "No CUDA GPUs are available"},                    // PyTorch.
    {209, "has no device code compatible with CUDA arch"},  // llama.cpp.
    {222, "fatal : Unsupported .version"},                  // ptxas.
    {700, "CUDA error: Illegal address"},                   // Blender.
    {700, "Illegal address in CUDA"},
    {719, "CUDA error: Launch failed in"},
    {802, "Error 802: system not yet initialized"},
});

Role role_of_message(int code) {
  constexpr std::array common{1,   2,   3,   4,   7,   8,   16,  31,  103, 201, 207, 208,
                              210, 211, 600, 709, 714, 716, 718, 800, 801, 802, 909, 999};
  constexpr int file_not_found = 301;  // Compilers print this too, beside a .cu file's name.
  if (code == file_not_found) {
    return Role::plain_words;
  }
  return std::ranges::count(common, code) > 0 ? Role::common_message : Role::message;
}

void add_errors(std::vector<Phrase>& all) {
  const auto add = [&](std::span<const ErrorAlias> aliases, Role role) {
    for (const auto& [code, text] : aliases) {
      all.push_back({std::string(text), role, code});
    }
  };
  for (const ErrorFacts& facts : error_table().subspan(1)) {
    all.push_back({std::string(facts.name), Role::name, facts.code});
    all.push_back({std::string(facts.message), role_of_message(facts.code), facts.code});
    // A log may leave out the message's full stop.
    if (all.back().text.ends_with('.')) {
      all.back().text.pop_back();
    }
  }
  add(other_error_names(), Role::name);
  add(other_error_messages(), Role::message);
  add(paraphrases, Role::message);
}

std::vector<Phrase> all_phrases() {
  std::vector<Phrase> all;
  const auto add = [&](Role role, std::initializer_list<const char*> texts, Hint hint = {}) {
    for (const char* const text : texts) {
      all.push_back({text, role, static_cast<int>(hint)});
    }
  };
  add_errors(all);
  for (int index = 0; const SymptomPhrase& phrase : symptom_phrases()) {
    all.push_back({phrase.text, Role::symptom, index++});
  }
  for (int index = 0; const SanitizerHeadline& headline : sanitizer_headlines()) {
    all.push_back({std::string(headline.phrase), Role::sanitizer_report, index++});
  }
  for (const ErrorFacts& facts : error_table()) {
    if (is_kernel_fault(facts.code)) {
      all.push_back({concat(fence_prefix, facts.name, " in"), Role::fence_report, facts.code});
    }
  }
  all.push_back({concat(fence_prefix, "a write"), Role::fence_report});
  add(Role::thread_index, {"], thread: ["});
  add(Role::assertion, {"] Assertion"});
  add(Role::sxid_line, {sxid_line_opening});
  all.push_back({"detected NVSwitch fatal error", Role::sxid_message, 1});
  all.push_back({"detected NVSwitch non-fatal error", Role::sxid_message, 0});
  add(Role::boot, {"] Linux version", "kernel: Linux version", "-- Boot", "-- Reboot --"});
  add(Role::rank_progress, {"last enqueued NCCL work", "last enqueued work"});
  add(Role::xid_line, {xid_line_opening});
  all.push_back({"fallen off the bus", Role::xid_message, 79});
  add(Role::xid_word, {"Xid", "Xid error", "XidCriticalError: Xid"});
  add(Role::error_prefix,
      {"CUDA error", "CUDA runtime error", "CUDA driver error", "CUDA API error", "CUDART error",
       "CUDA failure", "CUDA initialization failure with error", "cudart init failure",
       "GPU API call", "cudaError_t", "CUresult", "GPUassert", "Error [CUDA]", "== cudaSuccess ("});
  add(Role::weak_prefix, {"err", "error", "code", "status", "returned", "failed", "failed with",
                          "failure", "device context"});
  add(Role::call, {"cuCtx", "cuDevice", "cuEvent", "cuFunc", "cuGraph", "cuInit", "cuLaunch",
                   "cuLibrary", "cuLink", "cuMem", "cuModule", "cuStream"});
  add(Role::cublas_prefix, {"cuBLAS error", "cuBLAS failure", "== CUBLAS_STATUS_SUCCESS ("});
  add(Role::cuda_word, {"CUDA", "Myelin"});  // The latter is TensorRT's compiler.
  add(Role::disclaimer,
      {"HIP error", "Plan failed with a cudnnException", "NCCL INFO", "Skipping tactic",
       "Failed to load image Python extension", "Could not load dynamic library 'libnvinfer"});
  add(Role::retraction, {"Ignoring this choice"});
  add(Role::gpu_word, {"GPU", "NVIDIA", "NVRM", "DCGM"});
  add(Role::source_file, {".cu", ".cuh", ".cu, line", ".cu line", ".cu at line"});
  add(Role::hint, {"CUDA_LAUNCH_BLOCKING=1"}, Hint::launches_block);
  add(Role::hint, {"might be asynchronously reported"}, Hint::errors_come_late);
  add(Role::hint, {"TORCH_USE_CUDA_DSA"}, Hint::device_side_assertions);
  add(Role::nothing,
      {"CUDA_VISIBLE_DEVICES", "CUDA_HOME", "no CUDA error", "exit code", "exit status",
       "exited with code", "exited with status", "exited with error code", "previous Xid"});
  return all;
}

}  // namespace

const std::vector<Phrase>& vocabulary() {
  static const std::vector<Phrase> all = all_phrases();
  return all;
}

}  // namespace cufault::explain
