// Device memory that does not hold what the program thinks, or not where the host can read it.

#include <csetjmp>
#include <csignal>

#include "../support/fill.cuh"
#include "../support/values.hpp"

namespace cufault::faults {
namespace {

__global__ void add_one(int* counts) { ++counts[threadIdx.x]; }

/// Reads `from` on the host, and returns the signal that this raised, or 0.
int read_on_host(int& to, const volatile int* from) {
  static sigjmp_buf before_the_read;
  const auto previous =
      std::signal(SIGSEGV, [](int signal) { siglongjmp(before_the_read, signal); });
  if (sigsetjmp(before_the_read, 1) != 0) {
    std::signal(SIGSEGV, previous);
    return SIGSEGV;
  }
  to = *from;
  std::signal(SIGSEGV, previous);
  return 0;
}

}  // namespace

CUFAULT_CASE(accumulator_not_cleared, {
    .name = "memory/accumulator_not_cleared",
    .mistake = "Memory from cudaMalloc is assumed to be zero, and holds what its last owner left.",
    .remedy = "Clear an accumulator before its first use: only fresh pages happen to be zero.",
    .expected = seen_on_h100(wrong_result()),
    .under = caught_by_shake(),
    .sanitizer = {.tool = Tool::initcheck, .finds = Finding::uninitialised_read},
    .risk = Risk::quiet,
}) {
  const Buffer<int> resident = zeros(trial);  // Keeps the page mapped, as any real program does.
  {
    const Buffer<int> last_owner(counting(block_threads, 1), trial.stream());
  }
  Buffer<int> counts = trial.faulty() ? Buffer<int>(block_threads) : zeros(trial, block_threads);
  trial.launch([&] { add_one<<<1, block_threads, 0, trial.stream()>>>(counts.data()); });
  sync_and_verify(trial, "each count is 1", counts, std::vector<int>(block_threads, 1));
}

CUFAULT_CASE(device_pointer_read_on_host, {
    .name = "memory/device_pointer_read_on_host",
    .mistake = "The host reads a result through its device pointer, and gets SIGSEGV.",
    .remedy = "Copy the result to the host first.",
    .expected = seen_on_h100(may_go_unreported({.point = Point::call, .status = SIGSEGV})),
}) {
  Buffer<int> values = zeros(trial);
  launch_fill(trial, values.data(), values.size());
  trial.sync();
  const std::vector<int> copied = values.to_host(trial.stream());
  int first = 0;
  trial.call("read the result",
             [&] { return read_on_host(first, trial.faulty() ? values.data() : copied.data()); });
  trial.verify("the result is read", first == fill_value);
}

}  // namespace cufault::faults
