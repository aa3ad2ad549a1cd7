#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <type_traits>

#include <gtest/gtest.h>

#include <cufault/core.hpp>
#include <cufault/suite/detail/hosted.hpp>
#include <cufault/suite/trial.hpp>

/// EXPECT_CUDA_FAULT({expectation}, body) checks that `body` faults as expected.
///
/// A body without parameters is taken as one launch followed by a sync; one that takes a
/// `cufault::Trial&` declares its own steps. It runs in a new process, which repeats the test from
/// its start up to this point, so the test's own process keeps the use of CUDA.
// The loop runs at most once. Unlike an `if`, it cannot capture the caller's `else`.
#define EXPECT_CUDA_FAULT(...)                                                                  \
  for (auto cufault_outcome = ::cufault::detail::expect_fault(__FILE__, __LINE__, __VA_ARGS__); \
       cufault_outcome.kind == ::cufault::detail::HostedOutcome::Kind::failed;                  \
       cufault_outcome = {})                                                                    \
  ADD_FAILURE() << cufault_outcome.message

namespace cufault {
namespace detail {

inline void mark_skipped(const std::string& reason) { GTEST_SKIP() << reason; }

/// Counts the faults that the running test has reached. The count lives in the test's own result,
/// which GoogleTest clears for each repetition.
inline int next_fault_ordinal(const testing::TestInfo& test) {
  constexpr const char* key = "cuda_faults";
  int reached = 0;
  for (int index = 0; index < test.result()->test_property_count(); ++index) {
    const testing::TestProperty& property = test.result()->GetTestProperty(index);
    if (std::string_view(property.key()) == key) {
      reached = std::stoi(property.value());
    }
  }
  testing::Test::RecordProperty(key, reached + 1);
  return reached;
}

template <class Body>
HostedOutcome expect_fault(const char* file, int line, const Expectation& expected, Body body) {
  const testing::UnitTest& program = *testing::UnitTest::GetInstance();
  const testing::TestInfo* const test = program.current_test_info();
  if (test == nullptr) {
    return {.kind = HostedOutcome::Kind::failed,
            .message = "EXPECT_CUDA_FAULT works only in a test"};
  }
  const auto steps = [&](Trial& trial) {
    if constexpr (std::is_invocable_v<Body&, Trial&>) {
      body(trial);
    } else {
      trial.launch(std::ref(body));
      trial.sync();
    }
  };
  HostedOutcome outcome =
      run_hosted({.expected = expected,
                  .body = steps,
                  .file = file,
                  .line = line,
                  .test = std::string(test->test_suite_name()) + "." + test->name(),
                  .directory = program.original_working_dir(),
                  .ordinal = next_fault_ordinal(*test)});
  if (outcome.kind == HostedOutcome::Kind::skipped) {
    mark_skipped(outcome.message);
  }
  return outcome;
}

}  // namespace detail

/// A fixture for tests that use the GPU themselves. Without one it fails them, or skips them if
/// CUFAULT_ALLOW_NO_GPU=1 is set.
class GpuTest : public testing::Test {
 protected:
  void SetUp() override {
    const detail::HostedOutcome gpu = detail::require_gpu();
    if (gpu.kind == detail::HostedOutcome::Kind::skipped) {
      GTEST_SKIP() << gpu.message;
    }
    if (gpu.kind == detail::HostedOutcome::Kind::failed) {
      FAIL() << gpu.message;
    }
  }
};

}  // namespace cufault
