// Non-sticky errors that stay in the thread's last-error slot until unrelated code reads them.

#include <tuple>

#include "../support/fill.hpp"
#include "../support/heavy_kernel.hpp"
#include "../support/values.hpp"

namespace cufault::faults {
namespace {

/// Launches an empty grid, which is refused, and does not check for the error.
void refused_and_unread(cudaStream_t stream) { queue_fill(stream, nullptr, 0); }

void clear_in_control(const Trial& trial) {
  if (!trial.faulty()) {
    std::ignore = cudaGetLastError();
  }
}

void innocent_launch(Trial& trial, Buffer<int>& values) {
  launch_fill(trial, values.data(), values.size(), "an innocent launch");
  sync_and_verify_filled(trial, values);
}

Expectation innocent_launch_blamed(int error = bad_dimensions) {
  return seen_on_h100(refused_launch(error, "an innocent launch"));
}

}  // namespace

CUFAULT_CASE(only_the_sync_is_checked, {
    .name = "propagation/only_the_sync_is_checked",
    .mistake = "A launch is refused for its registers, and only the sync after it is checked, "
               "which succeeds.",
    .remedy = "Read cudaGetLastError after every launch.",
    .expected = wrong_result(),
    .sanitizer = {.finds = Finding::api_error},
    .risk = Risk::quiet,
}) {
  const auto threads = static_cast<std::size_t>(
      trial.faulty() ? device_attribute(cudaDevAttrMaxThreadsPerBlock) : max_heavy_threads());
  Buffer<unsigned> values(std::vector<unsigned>(threads), trial.stream());
  queue_heavy_kernel(trial.stream(), values);
  sync_and_verify(trial, "the values match the CPU's", values, heavy_results(threads));
}

CUFAULT_CASE(launch_error_outlives_sync, {
    .name = "propagation/launch_error_outlives_sync",
    .mistake = "An unread launch error survives a sync and a copy that succeed, and is blamed on a "
               "later kernel.",
    .remedy = "Read cudaGetLastError after every launch: nothing else clears it.",
    .expected = innocent_launch_blamed(),
}) {
  Buffer<int> values = zeros(trial);
  refused_and_unread(trial.stream());
  clear_in_control(trial);
  trial.sync("a sync");
  trial.call("a copy", [&] { std::ignore = values.to_host(trial.stream()); });
  innocent_launch(trial, values);
}

CUFAULT_CASE(peek_leaves_the_error, {
    .name = "propagation/peek_leaves_the_error",
    .mistake = "A refused launch is found with cudaPeekAtLastError and handled, and its retry is "
               "reported as failing too.",
    .remedy = "Use cudaGetLastError for an error that you handle.",
    .expected = innocent_launch_blamed(),
}) {
  Buffer<int> values = zeros(trial);
  refused_and_unread(trial.stream());
  trial.verify("the refusal is seen",
               (trial.faulty() ? cudaPeekAtLastError() : cudaGetLastError()) != cudaSuccess);
  innocent_launch(trial, values);
}

CUFAULT_CASE(error_credited_to_a_stream, {
    .name = "propagation/error_credited_to_a_stream",
    .mistake = "The last error is assumed to belong to a stream, so one stream's launch is blamed "
               "for another's.",
    .remedy = "Read the error before the thread turns to another stream: it has one slot for them "
              "all.",
    .expected = innocent_launch_blamed(),
}) {
  Buffer<int> values = zeros(trial);
  const Stream other;
  refused_and_unread(other.get());
  clear_in_control(trial);
  innocent_launch(trial, values);
}

CUFAULT_CASE(handled_allocation_failure_lingers, {
    .name = "propagation/handled_allocation_failure_lingers",
    .mistake = "A failed cudaMalloc is handled by asking for less, and the next launch reports out "
               "of memory.",
    .remedy = "Clear a handled error with cudaGetLastError: a call both returns it and leaves it "
              "in the slot.",
    .expected = refused_launch(cudaErrorMemoryAllocation, "an innocent launch"),
}) {
  void* whole = nullptr;
  trial.verify("the allocation fails", cudaMalloc(&whole, std::size_t{1} << 50U) != cudaSuccess);
  clear_in_control(trial);
  Buffer<int> tile = zeros(trial);
  innocent_launch(trial, tile);
}

}  // namespace cufault::faults
