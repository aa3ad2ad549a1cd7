#pragma once

// A libcuda.so.1 over host memory. These variables configure it:
//
//   FAKE_DEVICES            how many there are; 1 if it is not set
//   FAKE_FREE_MIB           their memory; 16 GiB if it is not set
//   FAKE_INIT_ERROR         what cuInit returns
//   FAKE_INIT_SIGNAL        what cuInit raises
//   FAKE_CUDA_VERSION       the newest that it supports, as 12040; the toolkit's if not set
//   FAKE_CAPABILITY         as 86; 90 if it is not set
//   FAKE_WITHOUT_PEERS      the device that has no peer access to or from another
//   CUDA_MPS_PIPE_DIRECTORY where cuInit leaves a file named log
//   FAKE_MPS, FAKE_EXCLUSIVE, FAKE_NO_VIRTUAL_MEMORY    1 for yes
//   FAKE_NO_JIT             1 for a driver that has no JIT compiler, and is too old for our fatbins
//   FAKE_NO_MPS_ATTRIBUTE   1 for a driver that cannot say whether it is under MPS
//   FAKE_RDMA, FAKE_CORE_DUMPS    1 if it has them
//   FAKE_NO_LINES           1 if its core dumps are of kernels without line information
//   FAKE_OLD_BYTE           what fresh memory holds; 0 if it is not set
//   FAKE_LOG_SUMS           1 to print how many buffers each checksum kernel gets
//   FAKE_EAGER              1 to run work as soon as it is queued
//   FAKE_ENDLESS_KERNEL     the symbol of a kernel that never ends
//
// Queued work runs only when someone waits for it, so a wait that the shim leaves out shows. A
// stream waits only for the events that it is told to: not even the legacy stream waits for others.

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <string>

#include <cuda.h>

namespace cufault::test::driver {

/// Returns its fault, or CUDA_ERROR_NOT_READY if it never ends.
using Work = std::function<CUresult()>;

struct Context;

/// All that had been queued on a stream by some moment.
struct Point {
  Context* context = nullptr;
  CUstream stream = nullptr;
  std::uint64_t number = 0;
};

struct Queued {
  Point point;
  Work work;
  std::optional<Point> after{};
};

/// A device's primary context, which is its only one.
struct Context {
  CUdevice device = 0;
  int users = 0;
  unsigned flags = 0;
  std::deque<Queued> queue{};
};

std::string env_text(const char* variable);
int env_number(const char* variable, int otherwise = 0);

using Lock = std::unique_lock<std::mutex>;

/// Guards all of the driver's state.
Lock lock_driver();

/// One call's hold on the driver and on the current context.
class Call {
 public:
  Call(Context& context, Lock lock) : context_(&context), lock_(std::move(lock)) {}

  [[nodiscard]] CUdevice device() const { return context_->device; }

  [[nodiscard]] Context& context() const { return *context_; }

  /// The stream's own, which need not be the current one.
  [[nodiscard]] Context& context_of(CUstream stream) const;

  /// Queues it, or adds it to the stream's capture.
  CUresult queue(CUstream stream, Work work, std::optional<Point> after = {});

  [[nodiscard]] Point end_of(CUstream stream) const;
  CUresult wait_for(Point point);
  CUresult wait_for_stream(CUstream stream);
  CUresult wait_for_context();

 private:
  Context* context_;
  Lock lock_;
};

/// Runs `body`, unless this thread has no context or a kernel of this process has faulted.
CUresult in_context(const std::function<CUresult(Call&)>& body);

/// The fault that every call returns by now, if any.
CUresult current_fault();

/// Makes that the fault, after a delay.
void set_fault(CUresult fault, std::chrono::milliseconds delay = {});

/// What a kernel's fault leaves in a core dump.
struct KernelFault {
  CUresult error = CUDA_SUCCESS;
  std::string symbol;
  CUdeviceptr address = 0;
  unsigned readers = 0;  ///< The threads that each read a byte from there on. 0 for a write.
};

/// Returns what the kernel ends with, which is success if a core dump delays the error.
CUresult raise_fault(const KernelFault& fault);

/// Whether a capture forbids this thread the calls that may wait for the GPU, such as cuMemAlloc.
bool is_unsafe_during_capture();

inline unsigned char* on_host(CUdeviceptr address) {
  return reinterpret_cast<unsigned char*>(address);  // NOLINT(performance-no-int-to-ptr)
}

/// Where the host finds those bytes, or null if a kernel on that device would fault on them.
unsigned char* reach(CUdevice device, CUdeviceptr address, std::size_t bytes);

void free_memory_of(CUdevice device);

/// Kernels of the shim's, which take the arguments of a launch.
Work sum_buffers(void** arguments, bool inspects);
Work fill_buffer(CUdevice device, void** arguments);

}  // namespace cufault::test::driver

/// Defines an entry point and its variant for per-thread default streams. In `body`, a lambda's,
/// `or_default(stream)` is the stream that is meant.
// NOLINTBEGIN(bugprone-macro-parentheses): the parameters bring their own.
#define FAKE_TWIN(name, default_stream, parameters, ...)                    \
  extern "C" CUresult name parameters {                                     \
    [[maybe_unused]] const auto or_default = [](CUstream given = nullptr) { \
      return given != nullptr ? given : default_stream;                     \
    };                                                                      \
    return in_context([&]([[maybe_unused]] Call& call) { __VA_ARGS__; });   \
  }
// NOLINTEND(bugprone-macro-parentheses)

#define FAKE_TWINS(name, suffix, ...)            \
  FAKE_TWIN(name, CU_STREAM_LEGACY, __VA_ARGS__) \
  FAKE_TWIN(name##suffix, CU_STREAM_PER_THREAD, __VA_ARGS__)
