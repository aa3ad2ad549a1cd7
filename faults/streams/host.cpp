// The host does not wait for its stream.

#include <chrono>

#include "../support/delay.hpp"
#include "../support/fill.hpp"
#include "../support/host_array.hpp"

namespace cufault::faults {
namespace {

void sync_in_control(Trial& trial) {
  if (!trial.faulty()) {
    trial.sync("the missing sync");
  }
}

}  // namespace

CUFAULT_CASE(download_read_too_early, {
    .name = "streams/download_read_too_early",
    .mistake = "The host reads pinned memory straight after cudaMemcpyAsync has returned.",
    .remedy = "Wait for the stream, or for an event after the copy.",
    .expected = seen_on_h100(wrong_result()),
    .under = caught_by_shake(masked_by({Detector::blocking})),
    .risk = Risk::quiet,
    .alone = true,
}) {
  const Buffer<int> values(std::vector<int>(1000, fill_value), trial.stream());
  const HostArray host = HostArray::pinned(values.size());
  trial.call("cudaMemcpyAsync", [&] {
    keep_busy(trial.stream());
    return cudaMemcpyAsync(host.data(), values.data(), host.bytes(), cudaMemcpyDeviceToHost,
                           trial.stream());
  });
  sync_in_control(trial);
  verify_filled(trial, host.values());
}

CUFAULT_CASE(staging_buffer_refilled_too_early, {
    .name = "streams/staging_buffer_refilled_too_early",
    .mistake = "The next batch is put in a pinned buffer whose upload is still queued.",
    .remedy = "Wait for an event after the copy before refilling, with two buffers to keep the "
              "overlap.",
    .expected = seen_on_h100(wrong_result()),
    .under = caught_by_shake(masked_by({Detector::blocking})),
    .risk = Risk::quiet,
    .alone = true,
}) {
  Buffer<int> batch = zeros(trial);
  const HostArray staging = HostArray::pinned(batch.size());
  std::ranges::fill(staging.values(), fill_value);
  trial.call("cudaMemcpyAsync", [&] {
    keep_busy(trial.stream());
    return cudaMemcpyAsync(batch.data(), staging.data(), batch.bytes(), cudaMemcpyHostToDevice,
                           trial.stream());
  });
  sync_in_control(trial);
  std::ranges::fill(staging.values(), 0);
  sync_and_verify_filled(trial, batch);
}

CUFAULT_CASE(managed_result_read_too_early, {
    .name = "streams/managed_result_read_too_early",
    .mistake = "The host reads managed memory before the kernel has run: with no copy, nothing "
               "waits.",
    .remedy = "Synchronise before the host touches what a kernel writes.",
    .expected = seen_on_h100(wrong_result()),
    .under = caught_by_shake(masked_by({Detector::blocking})),
    .needs = {.attributes = {{cudaDevAttrConcurrentManagedAccess, "concurrent managed access"}}},
    .risk = Risk::quiet,
    .alone = true,
}) {
  const HostArray values = HostArray::managed(1000);
  trial.launch([&] {
    keep_busy(trial.stream());
    queue_fill(trial.stream(), values.data(), values.size());
  });
  sync_in_control(trial);
  const std::vector<int> seen(values.values().begin(), values.values().end());
  trial.sync();
  verify_filled(trial, seen);
}

CUFAULT_CASE(timed_without_sync, {
    .name = "streams/timed_without_sync",
    .mistake = "A kernel is timed by the host's clock around its launch, which measures only the "
               "queueing.",
    .remedy = "Time it with events, or synchronise before reading the clock.",
    .expected = seen_on_h100(wrong_result()),
    .under = masked_by({Detector::blocking}),
    .risk = Risk::quiet,
    .alone = true,
}) {
  using Clock = std::chrono::steady_clock;
  load_common_kernels();
  const Event start;
  const Event end;
  start.record(trial.stream());
  const Clock::time_point host_start = Clock::now();
  trial.launch([&] { keep_busy(trial.stream()); });
  end.record(trial.stream());
  sync_in_control(trial);
  const std::chrono::duration<double> by_host = Clock::now() - host_start;
  trial.verify("the time covers most of the kernel's",
               by_host.count() > end.seconds_since(start) / 2);
}

}  // namespace cufault::faults
