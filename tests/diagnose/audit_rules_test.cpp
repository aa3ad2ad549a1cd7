#include <gmock/gmock.h>

#include <cufault/diagnose/audit_rules.hpp>
#include <cufault/diagnose/compatibility.hpp>

#include "support/property.hpp"

namespace cufault::audit {
namespace {

using testing::ElementsAre;

constexpr std::array gpus{70, 72, 75, 80, 86, 87, 89, 90, 100, 103, 110, 120, 121};

Architecture sm(int capability, ArchSuffix suffix = ArchSuffix::none) {
  return {ImageKind::cubin, capability, suffix};
}

Architecture compute(int capability, ArchSuffix suffix = ArchSuffix::none) {
  return {ImageKind::ptx, capability, suffix};
}

std::vector<int> gpus_for(const Architecture& target) {
  std::vector<int> fitting(gpus.begin(), gpus.end());
  std::erase_if(fitting, [&](int gpu) { return !fits(target, gpu); });
  return fitting;
}

Fatbin fatbin_of(const std::vector<Architecture>& targets, int ptx_version = 8040) {
  Fatbin fatbin;
  for (const Architecture& target : targets) {
    fatbin.images.push_back(
        {.target = target, .ptx_version = target.kind == ImageKind::ptx ? ptx_version : 0});
  }
  return fatbin;
}

LoadResult judge(const std::vector<Architecture>& targets, const Platform& platform) {
  return judge_fatbin(fatbin_of(targets), {}, platform);
}

TEST(AuditRules, ACubinRunsOnLaterGpusOfItsMajorVersionExceptTegras) {
  EXPECT_THAT(gpus_for(sm(70)), ElementsAre(70, 75));
  EXPECT_THAT(gpus_for(sm(80)), ElementsAre(80, 86, 89));
  EXPECT_THAT(gpus_for(sm(87)), ElementsAre(87));
  EXPECT_THAT(gpus_for(sm(120)), ElementsAre(120, 121));
}

TEST(AuditRules, PtxRunsOnEveryLaterGpu) {
  EXPECT_THAT(gpus_for(compute(89)), ElementsAre(89, 90, 100, 103, 110, 120, 121));
}

TEST(AuditRules, SuffixesNarrowCubinsAndPtxAlike) {
  for (const auto make : {sm, compute}) {
    EXPECT_THAT(gpus_for(make(100, ArchSuffix::specific)), ElementsAre(100));
    EXPECT_THAT(gpus_for(make(100, ArchSuffix::family)), ElementsAre(100, 103));
    EXPECT_THAT(gpus_for(make(103, ArchSuffix::family)), ElementsAre(103));
  }
}

TEST(AuditRules, TheNearestCubinComesFirstAndThenTheNearestPtx) {
  const std::vector targets{compute(75), sm(86), sm(80), compute(86), compute(120)};
  const auto chosen = [&](int gpu) {
    return judge(targets, {.capability = gpu}).image.value_or(Image{}).target;
  };
  EXPECT_EQ(chosen(89), sm(86));
  EXPECT_EQ(chosen(90), compute(86));
}

TEST(AuditRules, OnlyPtxThatIsNeededCanBeTooNew) {
  const std::vector targets{sm(80), compute(80)};
  EXPECT_EQ(judge(targets, {.capability = 80, .driver = 12020}).runs, Runs::native);
  EXPECT_EQ(judge(targets, {.capability = 90, .driver = 12020}).load_error, LoadError::ptx_too_new);
  EXPECT_EQ(judge(targets, {.capability = 90, .driver = 12040}).runs, Runs::jit);
  EXPECT_EQ(judge(targets, {.capability = 75, .driver = 12020}).load_error, LoadError::no_image);
}

TEST(AuditRules, RelinkingNeedsEveryInput) {
  Fatbin linked = fatbin_of({sm(80)});
  linked.linked = true;
  DeviceCode code{.link_inputs = {fatbin_of({sm(80), compute(80)}), fatbin_of({sm(90)})}};
  EXPECT_EQ(judge_fatbin(linked, code, {.capability = 90}).runs, Runs::jit);
  EXPECT_EQ(judge_fatbin(fatbin_of({sm(80)}), code, {.capability = 90}).runs, Runs::no);
  code.link_inputs.push_back(fatbin_of({sm(80)}));
  EXPECT_EQ(judge_fatbin(linked, code, {.capability = 90}).load_error, LoadError::no_image);
}

TEST(AuditRules, ZstdNeedsTheDriverOfCuda12_4) {
  Fatbin fatbin = fatbin_of({sm(80)});
  fatbin.images.front().is_zstd = true;
  EXPECT_EQ(judge_fatbin(fatbin, {}, {.capability = 80, .driver = 12030}).load_error,
            LoadError::unknown_compression);
  EXPECT_EQ(judge_fatbin(fatbin, {}, {.capability = 80, .driver = 12040}).runs, Runs::native);
}

TEST(AuditRules, TheSuggestedArchitecturesKeepTheExistingOnes) {
  const Rebuild rebuild = plan_rebuild(
      {sm(100), sm(75), compute(75), compute(90, ArchSuffix::specific)}, 12, {.capability = 89});
  EXPECT_EQ(rebuild.cmake_architectures, "75;89;90a-virtual;100-real");
  EXPECT_EQ(rebuild.toolkit, std::nullopt);
  EXPECT_EQ(plan_rebuild({compute(89)}, 0, {.capability = 89}).cmake_architectures, "89");
}

TEST(AuditRules, TheSuggestedArchitecturesAreThoseOfOneToolkit) {
  const auto plan = [](const std::set<Architecture>& targets, int major, const Platform& platform) {
    const Rebuild rebuild = plan_rebuild(targets, major, platform);
    return std::tuple(rebuild.cmake_architectures, rebuild.toolkit.value_or(0),
                      rebuild.dropped.size());
  };
  EXPECT_EQ(plan({sm(50), sm(80)}, 12, {.capability = 110}), std::tuple("80-real;110", 13000, 1U));
  EXPECT_EQ(plan({sm(35), sm(50)}, 11, {.capability = 120}), std::tuple("50-real;120", 12080, 1U));
  EXPECT_EQ(plan({sm(103), sm(110)}, 13, {.capability = 70}), std::tuple("70;103-real", 12090, 1U));
  EXPECT_EQ(plan({sm(90), sm(120)}, 12, {.capability = 37}), std::tuple("37;90-real", 11080, 1U));
  EXPECT_EQ(plan({sm(110)}, 13, {.capability = 80, .driver = 12020}), std::tuple("80", 12000, 1U));
  EXPECT_EQ(plan({sm(75)}, 12, {.capability = 61}), std::tuple("61;75-real", 12000, 0U));
  EXPECT_EQ(plan({sm(80)}, 12, {.capability = 100}), std::tuple("80-real;100", 12080, 0U));
  EXPECT_EQ(plan({sm(80)}, 12, {.capability = 120}), std::tuple("80-real;120", 12080, 0U));
}

TEST(AuditRules, AnotherImageOrANewerDriverNeverMakesItWorse) {
  test::expect_property([] {
    const auto any_gpu = rc::gen::elementOf(gpus);
    const auto any_target = rc::gen::construct<Architecture>(
        rc::gen::element(ImageKind::cubin, ImageKind::ptx), any_gpu,
        rc::gen::element(ArchSuffix::none, ArchSuffix::family, ArchSuffix::specific));
    auto targets = *rc::gen::resize(4, rc::gen::container<std::vector<Architecture>>(any_target));
    Platform platform{.capability = *any_gpu,
                      .driver = *rc::gen::element(12000, 12040),
                      .jit_disabled = *rc::gen::arbitrary<bool>(),
                      .jit_forced = *rc::gen::arbitrary<bool>()};
    const LoadResult before = judge(targets, platform);
    targets.push_back(*any_target);
    platform.driver = *rc::gen::element(12040, 13000);
    return judge(targets, platform).runs <= before.runs &&
           before.load_error.has_value() == (before.runs == Runs::no);
  });
}

TEST(AuditPlatform, ReadsGpusAsPeopleWriteThem) {
  const std::map<std::string, int> known{
      {"sm_89", 89},
      {"89", 89},
      {"8.9", 89},
      {"SM90a", 90},
      {"compute_120", 120},
      {"12.1", 121},
      {"Tesla T4", 75},
      {"NVIDIA A100-SXM4-80GB", 80},
      {"a10g", 86},
      {"RTX A1000", 86},
      {"rtx4090", 89},
      {"GeForce RTX 3080 Ti", 86},
      {"L40S", 89},
      {"RTX 6000 Ada Generation", 89},
      {"GH200", 90},
      {"Quadro RTX 6000", 75},
      {"GB200", 100},
      {"RTX PRO 6000 Blackwell", 120},
      {"Quadro P2000", 61},
      {"Quadro GP100", 60},
      {"Quadro GV100", 70},
      {"Quadro M4000", 52},
      {"Quadro K2200", 50},
      {"Quadro T1000", 75},
      {"NVIDIA T400 4GB", 75},
      {"GeForce MX130", 50},
      {"GeForce MX250", 61},
      {"MX 450", 75},
      {"GeForce MX570 A", 86},
      {"RTX A400", 86},
      {"TITAN X (Pascal)", 61},
      {"GeForce GTX TITAN X", 52},
      {"GTX 960M", 50},
      {"GTX 960", 52},
      {"5090", 120},
      {"NVIDIA H100 80GB HBM3", 90},
  };
  for (const auto& [text, capability] : known) {
    EXPECT_EQ(parse_gpu(text), capability) << text;
  }
  for (const char* text : {"", "0", "9", "sm_", "sm_8.9.1", "535", "ampere", "RTX 6000", "\xff"}) {
    EXPECT_EQ(parse_gpu(text), std::nullopt) << text;
  }
}

TEST(AuditPlatform, TakesNoListOfGpusForOne) {
  for (const char* text :
       {"A100,H100", "H100,H200", "A100 H100", "sm_80 H100", "8.0 L4", "80,90"}) {
    EXPECT_EQ(parse_gpu(text), std::nullopt) << text;
  }
}

TEST(AuditPlatform, ReadsDriversAsPeopleWriteThem) {
  for (const char* text : {"535", "R535", "535.104.05", "537.13", "12.2", "CUDA 12.2", "12020"}) {
    EXPECT_EQ(parse_driver(text), DriverVersion{.cuda = 12020}) << text;
  }
  EXPECT_EQ(parse_driver("13"), DriverVersion{.cuda = 13000});
  EXPECT_TRUE(parse_driver("999").value_or(DriverVersion{}).is_lower_bound);
  for (const char* text :
       {"", "8.9", "122", "535.", "-535", "latest", "99999999999", "58", "58.0", "58000"}) {
    EXPECT_EQ(parse_driver(text), std::nullopt) << text;
  }
}

TEST(AuditPlatform, KnowsWhichCudaBroughtEachPtx) {
  EXPECT_EQ(cuda_for_ptx(7080), 11080);
  EXPECT_EQ(cuda_for_ptx(8050), 12050);
  EXPECT_EQ(cuda_for_ptx(8060), 12070);
  EXPECT_EQ(cuda_for_ptx(8080), 12090);
  EXPECT_EQ(cuda_for_ptx(9070), 13070);
  EXPECT_EQ(min_driver_text(12080), "driver 570 or later");
}

}  // namespace
}  // namespace cufault::audit
