#include <gmock/gmock.h>

#include <cufault/model/gpu.hpp>

namespace cufault {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Optional;

TEST(Assess, NoDriverNoDeviceAndTheStubMeanNoGpu) {
  EXPECT_EQ(assess({.runtime_version = 13000, .error = 35}).state, GpuState::absent);
  EXPECT_EQ(assess({.driver_version = 13000, .error = 100}).state, GpuState::absent);
  EXPECT_EQ(assess({.error = 34}).state, GpuState::absent);
}

TEST(Assess, AnOldDriverIsUnhealthyAndNamesBothVersions) {
  const GpuStatus status = assess({.runtime_version = 13000, .driver_version = 12040, .error = 35});
  EXPECT_EQ(status.state, GpuState::unhealthy);
  EXPECT_THAT(status.reason, AllOf(HasSubstr("12.4"), HasSubstr("13.0")));
}

TEST(Assess, AnyOtherErrorOrAWrongAnswerIsUnhealthy) {
  EXPECT_THAT(assess({.error = 803}).reason, HasSubstr("cudaErrorSystemDriverMismatch"));
  EXPECT_EQ(assess({.error = 803}).state, GpuState::unhealthy);
  EXPECT_EQ(assess({.miscomputed = true}).state, GpuState::unhealthy);
  EXPECT_EQ(assess({}).state, GpuState::ready);
}

std::optional<std::string> skip(const CaseInfo& info, const GpuFacts& facts,
                                Risk max_risk = Risk::xid) {
  return reason_to_skip(info, Detector::plain, assess(facts), max_risk);
}

TEST(ReasonToSkip, WithoutAGpuOnlyCasesThatNeedOne) {
  EXPECT_EQ(skip({}, {.error = 100}), "needs a GPU");
  EXPECT_EQ(skip({.needs = {.gpu = GpuUse::control_only}}, {.error = 100}), std::nullopt);
  EXPECT_EQ(skip({.needs = {.gpu = GpuUse::never}}, {.error = 100}), std::nullopt);
}

TEST(ReasonToSkip, XidCasesUnderMpsOrAQuietLimit) {
  EXPECT_THAT(skip({.risk = Risk::xid}, {.mps = true}), Optional(HasSubstr("MPS")));
  EXPECT_THAT(skip({.risk = Risk::xid}, {}, Risk::quiet), Optional(HasSubstr("--max-risk quiet")));
  EXPECT_EQ(skip({.risk = Risk::quiet}, {.mps = true}, Risk::quiet), std::nullopt);
  EXPECT_EQ(skip({.risk = Risk::xid}, {}), std::nullopt);
}

TEST(ReasonToSkip, SaysWhatTheGpuLacks) {
  const GpuFacts gpu{.capability = 75, .memory = 1U << 30U, .attributes = {95}};
  EXPECT_EQ(
      skip({.needs = {.capability = 75, .memory = 1U << 30U, .attributes = {{95, "x"}}}}, gpu),
      std::nullopt);
  EXPECT_EQ(skip({.needs = {.capability = 80}}, gpu),
            "needs compute capability 8.0; this GPU has 7.5");
  EXPECT_EQ(skip({.needs = {.memory = 1U << 31U}}, gpu),
            "needs 2048 MiB of device memory; 1024 MiB is available");
  EXPECT_EQ(skip({.needs = {.attributes = {{120, "clusters"}}}}, gpu),
            "needs clusters, which this GPU lacks");
}

TEST(Libcuda, ItsVersionIsInItsNameOrUnknown) {
  EXPECT_EQ(libcuda_version("/usr/lib/libcuda.so.580.65.06"), "580.65.06");
  EXPECT_EQ(libcuda_version("/libcuda.so.2/libcuda.so.1"), std::nullopt);
  EXPECT_EQ(libcuda_version("/usr/lib/wsl/lib/libcuda.so.1.1"), std::nullopt);
  EXPECT_EQ(libcuda_version("/stubs/libcuda.so"), std::nullopt);
  EXPECT_EQ(libcuda_version(""), std::nullopt);
}

}  // namespace
}  // namespace cufault
