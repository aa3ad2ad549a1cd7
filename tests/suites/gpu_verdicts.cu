// Real faults under deliberately wrong expectations, and some right ones that the catalogue does
// not use. A case's family is the verdict that it must get.

#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <thread>

#include <cufault/suite.hpp>

#include "store.cuh"

namespace cufault::test {
namespace {

/// Launches store() with an index that fails its assert if `bad`, and verifies the value.
void store_and_verify(Trial& trial, bool bad) {
  Buffer<int> value(1);
  trial.launch([&] { store<<<1, 1, 0, trial.stream()>>>(value.data(), bad ? 1 : 0); });
  trial.sync();
  trial.verify("the value is stored", value.to_host(trial.stream()).front() == stored);
}

void select_device(Trial& trial, const char* step) {
  trial.call(step, [&] { return cudaSetDevice(trial.faulty() ? -1 : 0); });
}

CaseInfo asserting(const char* name, Expectation expected = failed_assert(), bool alone = false) {
  return {.name = name, .expected = std::move(expected), .risk = Risk::xid, .alone = alone};
}

}  // namespace

CUFAULT_CASE(code, asserting("wrong_error/code",
    {.error = cudaErrorIllegalAddress, .point = Point::sync, .sticky = true})) {
  store_and_verify(trial, trial.faulty());
}

CUFAULT_CASE(assert_text, asserting("wrong_error/assert_text",
    {.error = cudaErrorAssert, .point = Point::sync, .sticky = true,
     .assertion = DeviceAssert{.condition = "label < classes"}})) {
  store_and_verify(trial, trial.faulty());
}

CUFAULT_CASE(late, asserting("wrong_point/late",
    {.error = cudaErrorAssert, .point = Point::launch, .sticky = true}, /*alone=*/true)) {
  trial.close_gate(store);
  trial.launch([&] { store<<<1, 1, 0, trial.stream()>>>(nullptr, trial.faulty() ? 1 : 0); });
  trial.sync();
}

CUFAULT_CASE(early, {
    .name = "wrong_point/early",
    .expected = {.error = cudaErrorInvalidDevice, .point = Point::call, .step = "second"},
}) {
  select_device(trial, "first");
  select_device(trial, "second");
}

CUFAULT_CASE(never_waited_for, asserting("wrong_point/never_waited_for")) {
  store<<<1, 1, 0, trial.stream()>>>(nullptr, trial.faulty() ? 1 : 0);
}

CUFAULT_CASE(is_sticky, asserting("wrong_aftermath/is_sticky",
    {.error = cudaErrorAssert, .point = Point::sync, .sticky = false})) {
  store_and_verify(trial, trial.faulty());
}

CUFAULT_CASE(is_not_sticky, {
    .name = "wrong_aftermath/is_not_sticky",
    .expected = {.error = cudaErrorInvalidDevice, .point = Point::call, .sticky = true},
}) {
  select_device(trial, "cudaSetDevice");
}

CUFAULT_CASE(does_not_fire, asserting("missed/does_not_fire")) { store_and_verify(trial, false); }

CUFAULT_CASE(control_faults, asserting("control_failed/faults_too")) {
  store_and_verify(trial, true);
}

CUFAULT_CASE(control_is_wrong, asserting("control_failed/wrong_result")) {
  store_and_verify(trial, trial.faulty());
  trial.verify("a claim that never holds", false);
}

CUFAULT_CASE(seen_elsewhere, {
    .name = "unconfirmed/seen_on_another_gpu",
    .expected = {.error = cudaErrorInvalidValue, .point = Point::call, .observed_on = {35}},
}) {
  select_device(trial, "cudaSetDevice");
}

CUFAULT_CASE(gate_expires, asserting("harness_error/gate_expires")) {
  trial.close_gate(store);
  std::this_thread::sleep_for(std::chrono::milliseconds(1200));
  trial.sync();
}

CUFAULT_CASE(crashes, asserting("crash/with_a_live_context")) {
  store_and_verify(trial, false);
  std::abort();
}

CUFAULT_CASE(host_hangs, asserting("timeout/after_the_gpu_is_done")) {
  store_and_verify(trial, false);
  std::this_thread::sleep_for(std::chrono::minutes(1));
}

CUFAULT_CASE(future_gpu, {.name = "skip/needs_a_future_gpu", .needs = {.capability = 990}}) {}

CUFAULT_CASE(open_capture, {
    .name = "pass/capture_left_open",
    .expected = {.error = cudaErrorStreamCaptureUnsupported, .point = Point::call},
}) {
  if (trial.faulty()) {
    check(cudaStreamBeginCapture(trial.stream(), cudaStreamCaptureModeGlobal));
  }
  trial.call("cudaStreamSynchronize", [&] { return cudaStreamSynchronize(trial.stream()); });
}

CUFAULT_CASE(exception, {
    .name = "pass/exception_with_a_live_context",
    .expected = {.point = Point::call, .exception = "overflows size_t"},
}) {
  store_and_verify(trial, false);
  trial.call("Buffer", [&] { const Buffer<int> buffer(trial.faulty() ? SIZE_MAX : 1); });
}

}  // namespace cufault::test
