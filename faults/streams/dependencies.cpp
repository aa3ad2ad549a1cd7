// Work on two streams with nothing to order it. One stream is kept busy, so the other gets ahead.

#include "../support/delay.hpp"
#include "../support/fill.hpp"
#include "../support/needs.hpp"

namespace cufault::faults {
namespace {

void produce_late(Trial& trial, cudaStream_t stream, Buffer<int>& values) {
  trial.launch("produce", [&] {
    keep_busy(stream);
    queue_fill(stream, values);
  });
}

void consume_and_verify(Trial& trial, const Buffer<int>& values, Buffer<int>& consumed) {
  trial.launch("consume", [&] { queue_copy(trial.stream(), consumed, values.data()); });
  sync_and_verify_filled(trial, consumed);
}

}  // namespace

CUFAULT_CASE(consumer_does_not_wait, {
    .name = "streams/consumer_does_not_wait",
    .mistake = "A kernel reads what a kernel on another stream has yet to write.",
    .remedy = "Record an event after the producer, and have the consumer's stream wait for it.",
    .expected = seen_on_h100(wrong_result()),
    .under = caught_by_shake(masked_by({Detector::blocking})),
    .risk = Risk::quiet,
    .alone = true,
}) {
  Buffer<int> values = zeros(trial);
  Buffer<int> consumed = zeros(trial);
  const Stream producer;
  produce_late(trial, producer.get(), values);
  if (!trial.faulty()) {
    wait_for(trial.stream(), producer.get());
  }
  consume_and_verify(trial, values, consumed);
}

CUFAULT_CASE(wait_before_record, {
    .name = "streams/wait_before_record",
    .mistake = "A stream is told to wait for an event before the event is recorded, and so waits "
               "for nothing.",
    .remedy = "Record first: a wait sees only what the event holds when it is called.",
    .expected = seen_on_h100(wrong_result()),
    .under = caught_by_shake(masked_by({Detector::blocking})),
    .risk = Risk::quiet,
    .alone = true,
}) {
  Buffer<int> values = zeros(trial);
  Buffer<int> consumed = zeros(trial);
  const Stream producer;
  const Event produced;
  const auto wait = [&] { return cudaStreamWaitEvent(trial.stream(), produced.get()); };
  if (trial.faulty()) {
    trial.call("cudaStreamWaitEvent", wait);
  }
  produce_late(trial, producer.get(), values);
  produced.record(producer.get());
  if (!trial.faulty()) {
    trial.call("cudaStreamWaitEvent", wait);
  }
  consume_and_verify(trial, values, consumed);
}

CUFAULT_CASE(memcpy_ignores_non_blocking_stream, {
    .name = "streams/memcpy_ignores_non_blocking_stream",
    .mistake = "cudaMemcpy is trusted to wait for a kernel on a non-blocking stream.",
    .remedy = "Copy on the stream that made the data, and then wait for that stream.",
    .expected = seen_on_h100(wrong_result()),
    .under = caught_by_shake(masked_by({Detector::blocking})),
    .risk = Risk::quiet,
    .alone = true,
}) {
  Buffer<int> values = zeros(trial);
  produce_late(trial, trial.stream(), values);
  verify_filled(trial, values.to_host(trial.faulty() ? cudaStreamLegacy : trial.stream()));
}

CUFAULT_CASE(workspace_shared_by_streams, {
    .name = "streams/workspace_shared_by_streams",
    .mistake = "Two streams use one workspace, and one clears it between the other's two kernels.",
    .remedy = "Give each stream a workspace of its own.",
    .expected = seen_on_h100(wrong_result()),
    .under = caught_by_shake(masked_by({Detector::blocking})),
    .risk = Risk::quiet,
    .alone = true,
}) {
  Buffer<int> workspace = zeros(trial);
  Buffer<int> second_workspace = zeros(trial);
  Buffer<int> result = zeros(trial);
  const Stream second;
  trial.launch("first stream", [&] {
    queue_fill(trial.stream(), workspace);
    check(cudaStreamSynchronize(trial.stream()), "cudaStreamSynchronize");
    keep_busy(trial.stream());
    queue_copy(trial.stream(), result, workspace.data());
  });
  Buffer<int>& cleared = trial.faulty() ? workspace : second_workspace;
  trial.call("second stream",
             [&] { return cudaMemsetAsync(cleared.data(), 0, cleared.bytes(), second.get()); });
  sync_and_verify_filled(trial, result);
}

CUFAULT_CASE(freed_while_another_stream_reads, {
    .name = "streams/freed_while_another_stream_reads",
    .mistake = "Pool memory is freed on the stream that allocated it, and handed out again while "
               "another stream still needs it.",
    .remedy = "Have the freeing stream wait for every stream that used the memory, as PyTorch's "
              "record_stream does.",
    .expected = seen_on_h100(wrong_result()),
    .under = {{Detector::blocking, seen_on_h100({.masked = true})},
              {Detector::fence, seen_on_h100(may_go_unreported(illegal_address()))}},
    .sanitizer = {.finds = Finding::race},
    .needs = pools(),
    .alone = true,
}) {
  Buffer<int> result = zeros(trial);
  const Stream owner;
  int* batch = nullptr;
  check(cudaMallocAsync(&batch, result.bytes(), owner.get()), "cudaMallocAsync");
  queue_fill(owner.get(), batch, result.size());
  check(cudaStreamSynchronize(owner.get()), "cudaStreamSynchronize");
  trial.launch("read the batch", [&] {
    keep_busy(trial.stream());
    queue_copy(trial.stream(), result, batch);
  });
  if (!trial.faulty()) {
    wait_for(owner.get(), trial.stream());
  }
  trial.call("start the next batch", [&] {
    check(cudaFreeAsync(batch, owner.get()), "cudaFreeAsync");
    check(cudaMallocAsync(&batch, result.bytes(), owner.get()), "cudaMallocAsync");
    return cudaMemsetAsync(batch, 0, result.bytes(), owner.get());
  });
  sync_and_verify_filled(trial, result);
}

}  // namespace cufault::faults
