// The kernel that follows each of the program's. It has no loop without a bound.

#include "../include/cufault/fence/redzone_check.hpp"

namespace cufault::shim {
namespace {

template <class Value>
__device__ Value* at(std::uint64_t address) {
  return reinterpret_cast<Value*>(address);  // NOLINT(performance-no-int-to-ptr)
}

/// The bits that differ from the pattern in this thread's word of the range.
__device__ std::uint64_t changed_bits(std::uint64_t first, std::uint64_t end) {
  const std::uint64_t word = 8 * ((first / 8) + threadIdx.x);
  if (first == end || word >= end) {
    return 0;
  }
  std::uint64_t mask = ~std::uint64_t{0};
  mask &= word < first ? mask << (8 * (first - word)) : mask;
  mask &= end - word < 8 ? (std::uint64_t{1} << (8 * (end - word))) - 1 : mask;
  return (*at<std::uint64_t>(word) ^ redzone_word(word)) & mask;
}

__device__ void fill_range(std::uint64_t first, std::uint64_t end) {
#pragma unroll 1
  for (std::uint64_t address = first + threadIdx.x; address < end; address += blockDim.x) {
    *at<unsigned char>(address) = redzone_byte(address);
  }
}

__device__ void report_damage(CheckBoard& board, const RedzoneCheck& check) {
  const Redzones& zones = check.zones;
  const RedzoneDamage damage = find_damage(zones, at<unsigned char>(zones.start - zones.before),
                                           at<unsigned char>(zones.end()));
  if (damage.changed == 0) {
    return;
  }
  const std::uint32_t earlier = atomicAdd(&board.report_count, 1U);
  RedzoneReport& report = board.reports[earlier % CheckBoard::max_reports];
  report.check = check;
  report.damage = damage;
  __threadfence_system();
  report.number = earlier + 1;
}

}  // namespace

/// Reports each redzone that has changed, and fills it again so that no later kernel is blamed.
extern "C" __global__ void __launch_bounds__(CheckRequest::threads)
    cufault_redzones(const CheckRequest request) {
  CheckBoard& board = *at<CheckBoard>(request.board);
  if (threadIdx.x == 0 && blockIdx.x == 0 && request.launch != 0) {
    board.finished[request.launch % CheckBoard::max_launches] = request.launch;
  }
  if (blockIdx.x >= request.count) {
    return;
  }
  const RedzoneCheck check = request.checks[blockIdx.x];
  const Redzones& zones = check.zones;
  if (!request.only_fills) {
    const std::uint64_t changed = changed_bits(zones.start - zones.before, zones.start) |
                                  changed_bits(zones.end(), zones.end() + zones.after);
    if (__syncthreads_or(changed != 0 ? 1 : 0) == 0) {
      return;
    }
    if (threadIdx.x == 0) {
      report_damage(board, check);
    }
    __syncthreads();
  }
  fill_range(zones.start - zones.before, zones.start);
  fill_range(zones.end(), zones.end() + zones.after);
}

}  // namespace cufault::shim
