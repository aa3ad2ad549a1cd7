// The twins of trace_kernels.cu and shake_kernels.cu.

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstring>

#include <cufault/trace/checksum.hpp>

#include "fake_driver.hpp"

namespace cufault::test::driver {
namespace {

void answer(const checksum::Request& request, const checksum::Part& part, checksum::Sum sum) {
  if (part.slot != checksum::Part::no_slot) {
    std::atomic_ref(reinterpret_cast<std::uint64_t*>(on_host(request.answers))[part.slot]) =
        checksum::Answer::of(sum).word;
  }
}

template <bool Inspects>
checksum::Sum sum_of(const checksum::Part& part) {
  checksum::Sum sum{};
  for (std::uint64_t offset = 0; offset < part.bytes; offset += 16) {
    std::uint32_t words[4]{};  // NOLINT(modernize-avoid-c-arrays): as the kernel has them.
    std::memcpy(words, on_host(part.start + offset),
                std::min<std::size_t>(part.bytes - offset, 16));
    sum.add<Inspects>(words, offset / 16, part.may_hold_pattern);
  }
  return sum;
}

}  // namespace

Work sum_buffers(void** arguments, bool inspects) {
  const auto request = *static_cast<checksum::Request*>(*arguments);
  if (env_number("FAKE_LOG_SUMS") != 0) {
    std::printf("sums %td\n", std::ranges::count_if(request.parts, &checksum::Part::bytes));
  }
  return [inspects, request] {
    for (const checksum::Part& part : request.parts) {
      answer(request, part, inspects ? sum_of<true>(part) : sum_of<false>(part));
    }
    return CUDA_SUCCESS;
  };
}

Work fill_buffer(CUdevice /*device*/, void** arguments) {
  return [request = *static_cast<checksum::Request*>(*arguments)] {
    const checksum::Part& part = request.parts[0];
    for (std::uint64_t offset = 0; offset < part.bytes; ++offset) {
      const std::uint32_t word = offset - (offset % 4) < request.redzone_offset
                                     ? request.pattern
                                     : request.redzone_pattern;
      *on_host(part.start + offset) = static_cast<unsigned char>(word >> (8 * (offset % 4)));
    }
    answer(request, part, {});
    return CUDA_SUCCESS;
  };
}

}  // namespace cufault::test::driver
