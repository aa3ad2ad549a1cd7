#include <cmath>
#include <vector>

#include <cuda_fp16.h>
#include <gmock/gmock.h>

#include <cufault/checks.cuh>
#include <cufault/gtest.hpp>

namespace cufault {
namespace {

using SoftCheck = GpuTest;
using Soft = Checker<Check::soft>;
using testing::EndsWith;

constexpr int threads = 256;
constexpr int checked_line = __LINE__ + 6;

/// Backwards, so that the offender with the lowest position tends to come last.
template <Check policy>
__global__ void check_all(const int* values, int size, int* passed, Checker<policy> checks) {
  const int at = size - 1 - static_cast<int>((blockIdx.x * threads) + threadIdx.x);
  if (at >= 0 && checks.index(values[at], 10, at, "value < 10")) {
    atomicAdd(passed, 1);
  }
}

class Values {
 public:
  explicit Values(const std::vector<int>& values) : values_(values, stream()) {}

  void launch(Checks checks) {
    const auto size = static_cast<int>(values_.size());
    with_checker(checks, [&](auto checker) {
      check_all<<<(size / threads) + 1, threads, 0, stream()>>>(values_.data(), size,
                                                                passed_.data(), checker);
    });
  }

  [[nodiscard]] cudaStream_t stream() const { return stream_.get(); }
  [[nodiscard]] int passed() const { return passed_.to_host(stream()).front(); }

 private:
  Stream stream_;
  Buffer<int> values_;
  Buffer<int> passed_{std::vector{0}, stream()};
};

std::string report_of(CheckLog& log) {
  check(cudaDeviceSynchronize());
  const auto failure = log.take();
  return failure ? to_string(*failure) : "";
}

TEST_F(SoftCheck, SaysWhereWhatAndHowManyAndLeavesCudaUsable) {
  CheckLog log;
  Values values({1, 2, 99, 3, -4});
  values.launch(Checks::soft(log));
  EXPECT_EQ(values.passed(), 3);
  EXPECT_TRUE(log.failed());
  EXPECT_EQ(report_of(log),
            "tests/core/gpu/checker_test.cu:" + std::to_string(checked_line) +
                ": `value < 10` failed at position 2: 99 is outside [0, 9] (2 failures)");

  Values({1, 2}).launch(Checks::soft(log));
  EXPECT_EQ(report_of(log), "");
}

TEST_F(SoftCheck, ThrowsOnRequest) {
  CheckLog log;
  EXPECT_NO_THROW(log.throw_if_failed());
  Values({10}).launch(Checks::soft(log));
  EXPECT_THROW(log.throw_if_failed(), CheckError);
}

TEST_F(SoftCheck, IsCompiledOutWhenOff) {
  Values values({1, 99});
  values.launch(Checks::off());
  EXPECT_EQ(values.passed(), 2);
}

TEST_F(SoftCheck, NamesTheSameOffenderAmongAHundredThousandEveryTime) {
  std::vector<int> numbers(100'000);
  for (std::size_t at = 5; at < numbers.size(); ++at) {
    numbers[at] = static_cast<int>(2'000'000'000 - (at * 7'919));
  }
  CheckLog log;
  Values values(numbers);
  for (int round = 0; round < 20; ++round) {
    values.launch(Checks::soft(log));
    ASSERT_THAT(report_of(log),
                EndsWith("position 5: 1999960405 is outside [0, 9] (99995 failures)"));
  }
}

TEST_F(SoftCheck, NamesTheFirstLaunchAcrossStreamsWhicheverRunsFirst) {
  CheckLog log;
  Values first({0, 0, 11});
  Values second({22});
  Values({0}).launch(Checks::soft(log));  // Loads the kernel.
  // The first launch waits in a graph until the second has run.
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t held = nullptr;
  check(cudaStreamBeginCapture(first.stream(), cudaStreamCaptureModeGlobal));
  first.launch(Checks::soft(log));
  check(cudaStreamEndCapture(first.stream(), &graph));
  check(cudaGraphInstantiate(&held, graph, 0));
  EXPECT_FALSE(log.take());  // Nor does a look in between change their order.
  second.launch(Checks::soft(log));
  EXPECT_EQ(second.passed(), 0);
  check(cudaGraphLaunch(held, first.stream()));
  EXPECT_THAT(report_of(log), EndsWith("position 2: 11 is outside [0, 9] (2 failures)"));
  check(cudaGraphExecDestroy(held));
  check(cudaGraphDestroy(graph));
}

TEST_F(SoftCheck, IsAskedAboutWithoutACudaCall) {
  CheckLog log;
  Values values({1});
  cudaGraph_t graph = nullptr;
  // Any call that waits for the GPU would end this capture with an error.
  check(cudaStreamBeginCapture(values.stream(), cudaStreamCaptureModeGlobal));
  values.launch(Checks::soft(log));
  log.throw_if_failed();
  EXPECT_EQ(cudaStreamEndCapture(values.stream(), &graph), cudaSuccess);
  check(cudaGraphDestroy(graph));
}

template <class T>
__global__ void check_between(T value, int low, int high, Soft checks) {
  checks.between(value, low, high, std::int64_t{1} << 40U, "between");
}

template <class T>
__global__ void check_finite(T value, Soft checks) {
  checks.finite(value, 0, "finite");
}

TEST_F(SoftCheck, ReportsEachTypeInItsOwnPrecision) {
  CheckLog log;
  const auto between = [&](auto value) {
    check_between<<<1, 1>>>(value, -1, 1, Soft(log));
    return report_of(log);
  };
  EXPECT_THAT(between(1.1F),
              EndsWith("position 1099511627776: 1.1 is outside [-1, 1] (1 failure)"));
  EXPECT_THAT(between(1 + 1e-12), EndsWith("1.000000000001 is outside [-1, 1] (1 failure)"));
  EXPECT_THAT(between(__half(NAN)), EndsWith("nan is outside [-1, 1] (1 failure)"));
  EXPECT_THAT(between(INT64_MIN), EndsWith("-9223372036854775808 is outside [-1, 1] (1 failure)"));
  EXPECT_THAT(between(UINT32_MAX), EndsWith("4294967295 is outside [-1, 1] (1 failure)"));
  EXPECT_NE(between(UINT64_MAX), "");
  EXPECT_EQ(between(-1) + between(1.0F), "");

  check_finite<<<1, 1>>>(1e300, Soft(log));
  EXPECT_EQ(report_of(log), "");
  check_finite<<<1, 1>>>(-INFINITY, Soft(log));
  EXPECT_THAT(report_of(log),
              EndsWith("-inf is outside [-3.4028235e+38, 3.4028235e+38] (1 failure)"));
}

}  // namespace
}  // namespace cufault
