#include "harm.hpp"

#include <array>
#include <span>

#include "driver.hpp"

namespace cufault::shim {
namespace {

// PTX, because the shim has no runtime to register kernels with, and must run on any GPU.
constexpr const char* kernels = R"(
.version 6.0
.target sm_50
.address_size 64

.extern .func __assertfail(.param .b64 claim, .param .b64 file, .param .b32 line,
                           .param .b64 function, .param .b64 letter_size);

// "cufault", "injected"
.global .b8 origin[8] = {99, 117, 102, 97, 117, 108, 116, 0};
.global .b8 reason[9] = {105, 110, 106, 101, 99, 116, 101, 100, 0};

.visible .entry cufault_assert() {
  .reg .b64 %origin, %reason;
  .param .b64 claim, file, function, letter_size;
  .param .b32 line;
  cvta.global.u64 %origin, origin;
  cvta.global.u64 %reason, reason;
  st.param.b64 [claim], %reason;
  st.param.b64 [file], %origin;
  st.param.b32 [line], 1;
  st.param.b64 [function], %origin;
  st.param.b64 [letter_size], 1;
  call.uni __assertfail, (claim, file, line, function, letter_size);
  ret;
}

// Each of `length` bytes, of which there is at least one, becomes (byte & keep) ^ toggle.
.visible .entry cufault_spoil(.param .u64 address, .param .u32 length, .param .u32 keep,
                              .param .u32 toggle) {
  .reg .b64 %at;
  .reg .b32 %left, %keep, %toggle, %byte;
  .reg .pred %more;
  ld.param.u64 %at, [address];
  ld.param.u32 %left, [length];
  ld.param.u32 %keep, [keep];
  ld.param.u32 %toggle, [toggle];
next:
  ld.global.u8 %byte, [%at];
  and.b32 %byte, %byte, %keep;
  xor.b32 %byte, %byte, %toggle;
  st.global.u8 [%at], %byte;
  add.u64 %at, %at, 1;
  sub.s32 %left, %left, 1;
  setp.gt.s32 %more, %left, 0;
  @%more bra next;
  ret;
}
)";

}  // namespace

CUresult Harm::launch(const char* name, void** arguments, CUstream stream) {
  const Aside aside;
  const std::scoped_lock lock(mutex_);
  CUmodule& module = modules_[current_context()];
  CUfunction kernel = nullptr;
  CUresult result = module != nullptr ? CUDA_SUCCESS : driver().load_module(&module, kernels);
  if (result == CUDA_SUCCESS) {
    result = driver().find_kernel(&kernel, module, name);
  }
  if (result == CUDA_SUCCESS) {
    result = driver().launch(kernel, 1U, 1U, 1U, 1U, 1U, 1U, 0U, stream, arguments, nullptr);
  }
  return result;
}

CUresult Harm::queue_damage(CUdeviceptr buffer, const Damage& damage, CUstream stream) {
  CUdeviceptr address = buffer + damage.offset;
  std::array<std::uint32_t, 3> values{damage.length, damage.keep, damage.toggle};
  std::array<void*, 4> arguments{&address, values.data(), &values[1], &values[2]};
  return launch("cufault_spoil", arguments.data(), stream);
}

CUresult Harm::queue_fault(Effect effect, CUstream stream) {
  return effect == Effect::device_assert ? launch("cufault_assert", nullptr, stream)
                                         : queue_damage(0, {.length = 1, .keep = 0xFF}, stream);
}

CUresult Harm::spoil(const Call& copy, const Damage& damage) {
  // The driver does not know a graph's own memory until the graph runs.
  const auto buffer =
      copy.to == Destination::device ? copy.destination : device_address_of(copy.destination);
  if (buffer) {
    const CUresult queued = queue_damage(*buffer, damage, copy.queue());
    return queued == CUDA_SUCCESS && copy.waits_for == Wait::stream
               ? driver().wait_for_stream(copy.queue())
               : queued;
  }
  // Pageable memory, which no kernel reaches.
  if (is_capturing(copy.queue())) {
    return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
  }
  const Aside aside;
  const CUresult waited = driver().wait_for_stream(copy.queue());
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the driver keeps host addresses as numbers too.
  auto* const bytes = reinterpret_cast<std::uint8_t*>(copy.destination + damage.offset);
  for (std::uint8_t& byte : std::span(bytes, damage.length)) {
    byte = (byte & damage.keep) ^ damage.toggle;
  }
  return waited;
}

void Harm::forget(CUcontext ended) {
  const std::scoped_lock lock(mutex_);
  modules_.erase(ended);
}

}  // namespace cufault::shim
