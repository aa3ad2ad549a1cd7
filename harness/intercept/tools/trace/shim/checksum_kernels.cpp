#include <algorithm>
#include <atomic>

#include <cufault/trace/shim/checksum_kernels.hpp>

namespace cufault::shim {
extern const KernelImages trace_kernels;
}  // namespace cufault::shim

namespace cufault::shim::tracing {

CUresult ChecksumKernels::load(DeviceCode& code, bool inspects, CUstream side_stream) {
  const ScopedContext scope;
  constexpr std::size_t accumulator_bytes = slots * sizeof(checksum::Accumulator);
  CUresult result = CUDA_SUCCESS;
  const auto succeeds = [&](CUresult next) { return (result = next) == CUDA_SUCCESS; };
  if (succeeds(code.find(trace_kernels, inspects ? "cufault_inspect" : "cufault_sum", sum_)) &&
      succeeds(code.find(trace_kernels, "cufault_fill", fill_)) &&
      succeeds(driver().cuMemAlloc_v2(&accumulators_, accumulator_bytes)) &&
      succeeds(driver().cuMemsetD8Async(accumulators_, std::uint8_t{0}, accumulator_bytes,
                                        side_stream)) &&
      succeeds(driver().cuStreamSynchronize(side_stream))) {
    answers_ = map_for_device(slots * sizeof(checksum::Answer));
    result = answers_.on_host != nullptr ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
  }
  int architecture = 0;  // Of the code: an old driver gets PTX for an old GPU.
  driver().cuFuncGetAttribute(&architecture, CU_FUNC_ATTRIBUTE_PTX_VERSION, sum_);
  can_start_early_ = architecture >= 90;
  CUdevice device = 0;
  driver().cuCtxGetDevice(&device);
  constexpr std::uint64_t blocks_per_multiprocessor = 8;  // As many as fit at once.
  const int multiprocessors = attribute_of(device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  max_blocks_ =
      blocks_per_multiprocessor * static_cast<std::uint64_t>(std::max(multiprocessors, 4));
  return result;
}

std::optional<std::uint32_t> ChecksumKernels::take_slot() {
  if (free_slots_.empty()) {
    return used_slots_ < slots ? std::optional(used_slots_++) : std::nullopt;
  }
  const std::uint32_t slot = free_slots_.back();
  free_slots_.pop_back();
  return slot;
}

checksum::Answer ChecksumKernels::answer_in(std::uint32_t slot) const {
  return {std::atomic_ref(static_cast<std::uint64_t*>(answers_.on_host)[slot]).load()};
}

void ChecksumKernels::release_slot(std::uint32_t slot) {
  static_cast<std::uint64_t*>(answers_.on_host)[slot] = 0;
  free_slots_.push_back(slot);
}

CUresult ChecksumKernels::sum(std::span<const checksum::Part> parts, CUstream stream) const {
  CUresult result = CUDA_SUCCESS;
  while (result == CUDA_SUCCESS && !parts.empty()) {
    const std::size_t count = std::min<std::size_t>(parts.size(), checksum::Request::max_parts);
    checksum::Request request;
    std::ranges::copy(parts.first(count), std::begin(request.parts));
    result = launch(sum_, request, count, stream);
    parts = parts.subspan(count);
  }
  return result;
}

CUresult ChecksumKernels::fill(checksum::Request request, CUstream stream) const {
  return launch(fill_, request, 1, stream);
}

CUresult ChecksumKernels::launch(CUfunction kernel, checksum::Request& request, std::size_t parts,
                                 CUstream stream) const {
  constexpr std::uint64_t min_block_bytes = 16U << 10U;
  request.answers = answers_.on_device;
  request.accumulators = accumulators_;
  const std::span used(std::begin(request.parts), parts);
  std::uint64_t all_bytes = 0;
  for (const checksum::Part& part : used) {
    all_bytes += part.bytes;
  }
  // One wave of blocks with equal shares, since a last wave would leave most of the GPU idle.
  const std::uint64_t block_bytes =
      std::max(min_block_bytes, (all_bytes / (max_blocks_ - parts)) + 1);
  unsigned blocks = 0;
  for (checksum::Part& part : used) {
    part.blocks = static_cast<std::uint32_t>(
        1 + ((std::max<std::uint64_t>(part.bytes, 1) - 1) / block_bytes));
    blocks += part.blocks;
  }
  void* argument = &request;
  if (kernel != sum_ || !can_start_early_) {
    return driver().cuLaunchKernel(kernel, blocks, 1U, 1U, checksum::Request::threads, 1U, 1U, 0U,
                                   stream, &argument, nullptr);
  }
  // A dependent launch: the sum is set up while the program's kernel ends, and then waits for it.
  CUlaunchAttribute early{};
  early.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
  early.value.programmaticStreamSerializationAllowed = 1;
  const CUlaunchConfig config{blocks, 1, 1, checksum::Request::threads, 1, 1, 0, stream, &early, 1};
  return driver().cuLaunchKernelEx(&config, kernel, &argument, nullptr);
}

}  // namespace cufault::shim::tracing
