#include <chrono>

#include <gmock/gmock.h>

#include <cufault/base/text.hpp>
#include <cufault/diagnose/doctor.hpp>
#include <cufault/errors/error_table.hpp>
#include <cufault/errors/xid_table.hpp>

namespace cufault::doctor {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

constexpr const char* real_libcuda = "/usr/lib/libcuda.so.580.65.06";

Nvcc nvcc_in(const std::string& toolkit, int version, NvccSource source = NvccSource::path) {
  return {source, toolkit + "/bin/nvcc", toolkit + "/bin/nvcc", version, {75, 80, 90}};
}

/// Starts as a healthy machine with one GPU, which each test breaks in one way.
class Doctor : public testing::Test {
 protected:
  Facts facts{.driver = {.driver_version = 13000,
                         .gpus = {{.name = "H100", .capability = 90, .pci = "0000:3B:00.0"}},
                         .found_as = "/usr/lib/libcuda.so.1",
                         .libcuda = real_libcuda},
              .kernel_module = KernelModule{"580.65.06", true},
              .nvml = {.status = nvml_status::success,
                       .cards = {{.pci = "0000:3B:00.0", .mig = false, .mig_after_reset = false}}},
              .runtimes = {{RuntimeSource::cufault, 13000}},
              .nvccs = {nvcc_in("/13.0", 13000)},
              .xids = XidHistory{.oldest_age = 100h, .from_boot = true, .mentions_driver = true}};
  Rules rules;

  /// Also holds every outcome to what the manual promises of all.
  [[nodiscard]] std::vector<Check> checks_of(Topic topic) const {
    std::vector<Check> checks = examine(facts, rules).checks;
    for (const Check& check : checks) {
      EXPECT_TRUE(check.status <= Status::unknown || !check.remedy.empty()) << check.text;
      EXPECT_THAT(check.remedy, Not(HasSubstr("cufault doctor")));
    }
    std::erase_if(checks, [&](const Check& check) { return check.topic != topic; });
    return checks;
  }

  /// As "ok matched, problem nvml_mismatch".
  [[nodiscard]] std::string outcome(Topic topic) const {
    std::vector<std::string> words;
    for (const Check& check : checks_of(topic)) {
      words.push_back(concat(name_of(check.status), ' ', check.kind));
    }
    return join(words, ", ");
  }

  [[nodiscard]] Check first(Topic topic) const { return checks_of(topic).at(0); }
  [[nodiscard]] int exit_code() const { return examine(facts, rules).exit_code; }

  void break_driver(DriverState state, const std::string& libcuda, int error = 0) {
    facts.driver = {.failure = "trouble",
                    .state = state,
                    .error = error,
                    .found_as = libcuda,
                    .libcuda = libcuda};
  }

  void log_xid(int xid, Seconds age = 1h, const char* pci = "0000:3b:00", const char* detail = "") {
    XidHistory history = facts.xids.value_or(XidHistory{});
    history.xids.push_back({xid, pci, age, detail});
    facts.xids = history;
  }
};

TEST_F(Doctor, FindsNothingOnAHealthyMachine) {
  for (const Topic topic : all_values<Topic>()) {
    EXPECT_LE(first(topic).status, Status::note) << name_of(topic);
  }
  EXPECT_EQ(examine(facts, rules).headline, "No problem found.");
  EXPECT_EQ(exit_code(), 0);
}

TEST_F(Doctor, RaisesNoFalseAlarmInAContainer) {
  facts.xids.reset();
  facts.nvccs.clear();
  facts.nvml = {};
  facts.kernel_module = KernelModule{"535.183.01"};
  facts.runtimes.push_back({RuntimeSource::python, 13020});
  facts.loader.shadowed = {"/cuda/stubs/libcuda.so.1"};
  EXPECT_EQ(outcome(Topic::driver), "ok forward_compatible");
  EXPECT_EQ(outcome(Topic::libcuda), "ok loaded");
  EXPECT_EQ(outcome(Topic::runtime), "note newer_minor, ok supported");
  EXPECT_EQ(examine(facts, rules).headline,
            "No problem found. Cannot be checked from here: mig, xids.");
  EXPECT_EQ(exit_code(), 0);
}

TEST_F(Doctor, ACheckThatShouldHaveBeenPossibleIsNoPass) {
  const Facts healthy = facts;
  const auto expect_incomplete = [&](Topic topic, const char* kind) {
    EXPECT_THAT(outcome(topic), HasSubstr(concat("unknown ", kind)));
    EXPECT_EQ(examine(facts, rules).headline, concat("Incomplete: ", name_of(topic), '.'));
    EXPECT_EQ(exit_code(), 3) << kind;
    facts = healthy;
  };
  facts.nvccs[0].version = 0;
  expect_incomplete(Topic::nvcc, "no_version");
  facts.nvccs.push_back(nvcc_in("/broken", 0, NvccSource::cudacxx));
  expect_incomplete(Topic::nvcc, "no_version");
  facts.nvccs[0].capabilities.clear();
  expect_incomplete(Topic::nvcc, "no_targets");
  facts.runtimes_failure = "was killed by signal 11";
  expect_incomplete(Topic::runtime, "unanswered");
  facts.driver.driver_version = 0;
  expect_incomplete(Topic::runtime, "no_driver_version");
  facts.nvml = {.status = 999};
  expect_incomplete(Topic::mig, "nvml_failed");
  log_xid(69);
  expect_incomplete(Topic::xids, "unclear");
}

TEST_F(Doctor, AllowingNoGpuExcusesNoOtherCheck) {
  break_driver(DriverState::missing, "");
  facts.nvml = {};
  rules.allow_no_gpu = true;
  EXPECT_EQ(exit_code(), 0);
  facts.nvccs[0].version = 0;
  EXPECT_EQ(examine(facts, rules).headline, "No GPU. Incomplete: nvcc.");
  EXPECT_EQ(exit_code(), 3);
}

TEST_F(Doctor, ComparesReleasesAsNumbersAndOnlyIfItHasBoth) {
  facts.kernel_module = KernelModule{"580.105.08"};
  EXPECT_EQ(outcome(Topic::driver), "note older_libcuda");
  facts.kernel_module.reset();
  EXPECT_EQ(outcome(Topic::driver), "unknown not_compared");
}

TEST_F(Doctor, TellsAnUpgradeWithoutARebootFromALeftover) {
  break_driver(DriverState::failed, "/usr/lib/libcuda.so.595.45.04", 803);
  EXPECT_EQ(outcome(Topic::driver), "unwell mismatch");
  EXPECT_THAT(first(Topic::driver).remedy, HasSubstr("reboot"));
  break_driver(DriverState::failed, "/usr/lib/libcuda.so.570.86.10", 803);
  EXPECT_THAT(first(Topic::driver).cause, HasSubstr("570.86.10 is left from an earlier driver"));
  EXPECT_EQ(exit_code(), 4);
}

TEST_F(Doctor, HasARemedyForEveryErrorOfTheDriver) {
  for (const ErrorFacts& error : error_table()) {
    break_driver(DriverState::failed, real_libcuda, error.code);
    EXPECT_EQ(outcome(Topic::driver), "unwell failed");
  }
  break_driver(DriverState::failed, "/compat/libcuda.so.595.45.04", 802);
  EXPECT_EQ(first(Topic::driver).remedy, find_error(802)->remedy);
  for (const int unexplained : {101, 12345}) {
    break_driver(DriverState::failed, real_libcuda, unexplained);
    EXPECT_EQ(first(Topic::driver).cause, "");
  }
}

TEST_F(Doctor, NamesTheVisibleDeviceThatIsRepeated) {
  break_driver(DriverState::failed, real_libcuda, 101);
  facts.visible_devices = "1,0,0";
  EXPECT_EQ(outcome(Topic::driver), "problem bad_device_list");
  EXPECT_THAT(first(Topic::driver).cause, HasSubstr("repeats '0'"));
  EXPECT_THAT(first(Topic::driver).commands, ElementsAre("export CUDA_VISIBLE_DEVICES=1,0"));
  facts.visible_devices = "0,GPU-a";
  EXPECT_THAT(first(Topic::driver).cause, HasSubstr("in two ways"));
  facts.visible_devices = "0";
  EXPECT_EQ(outcome(Topic::driver), "unwell failed");
}

TEST_F(Doctor, NamesAListThatHidesEveryGpuEvenWithoutNvml) {
  break_driver(DriverState::no_device, real_libcuda, 100);
  facts.nvml = {};
  for (const char* const list : {"", "-1"}) {
    facts.visible_devices = list;
    EXPECT_EQ(first(Topic::gpu).cause, concat("CUDA_VISIBLE_DEVICES is '", list, "'."));
  }
}

TEST_F(Doctor, ItsOwnRuntimeIsNoFaultOfTheMachine) {
  facts.driver.driver_version = 12040;
  facts.nvccs = {nvcc_in("/12.4", 12040)};
  EXPECT_EQ(outcome(Topic::runtime), "ok supported, note too_new");
  EXPECT_THAT(checks_of(Topic::runtime).at(1).remedy, HasSubstr("build cufault with CUDA 12."));
  EXPECT_EQ(exit_code(), 0);
  facts.runtimes = {{RuntimeSource::loader, 13020}};
  EXPECT_THAT(first(Topic::runtime).remedy, HasSubstr("driver 580 or later"));
  EXPECT_THAT(first(Topic::runtime).cases, ElementsAre("init/driver_older_than_runtime"));
}

TEST_F(Doctor, TheNvccThatCmakeTakesMustBuildForTheGpuToo) {
  facts.driver.gpus[0].capability = 120;
  facts.nvccs[0].capabilities.push_back(120);
  facts.nvccs.push_back(nvcc_in("/11.8", 11080, NvccSource::cudacxx));
  EXPECT_EQ(outcome(Topic::nvcc), "ok first, problem lacks_gpu");
  EXPECT_THAT(checks_of(Topic::nvcc).at(1).commands, ElementsAre("export CUDACXX=/13.0/bin/nvcc"));
  facts.nvccs[1].source = NvccSource::cuda_path;
  EXPECT_EQ(outcome(Topic::nvcc), "ok first, note named_other");
  facts.nvccs[0].source = NvccSource::installed;
  EXPECT_EQ(outcome(Topic::nvcc), "note none, problem lacks_gpu");
}

TEST_F(Doctor, BlamesAStaleLibraryOnlyIfTheOneBehindItStarts) {
  const DriverView real = facts.driver;
  break_driver(DriverState::failed, "/compat/libcuda.so.550.54.15", 803);
  facts.loader.fallback = {{"/compat"}, {{"LD_LIBRARY_PATH", "/my lib"}}, real};
  EXPECT_EQ(outcome(Topic::libcuda), "problem stale");
  EXPECT_THAT(first(Topic::libcuda).commands, ElementsAre("export LD_LIBRARY_PATH='/my lib'"));
  facts.loader.fallback = {{"/compat"}, {{"LD_LIBRARY_PATH", ""}}, facts.driver};
  EXPECT_EQ(outcome(Topic::libcuda), "unknown not_started");
}

TEST_F(Doctor, AStubIsAProblemOnlyWhereItHidesADriver) {
  break_driver(DriverState::stub, "/usr/lib/libcuda.so.1", 34);
  EXPECT_EQ(outcome(Topic::libcuda), "problem stub");
  facts.nvml = {};
  EXPECT_EQ(exit_code(), 3);
  rules.allow_no_gpu = true;
  EXPECT_EQ(exit_code(), 0);
  facts.loader.fallback = {.driver = {.state = DriverState::failed}};
  EXPECT_EQ(exit_code(), 1);
}

TEST_F(Doctor, TellsNoDriverFromAContainerWithoutItsLibraries) {
  break_driver(DriverState::missing, "");
  EXPECT_EQ(outcome(Topic::driver), "problem no_library");
  facts.nvml = {};
  EXPECT_EQ(outcome(Topic::driver), "no_gpu no_library");
  facts.kernel_module.reset();
  EXPECT_EQ(outcome(Topic::driver), "no_gpu missing");
  EXPECT_EQ(outcome(Topic::runtime), "unknown not_compared, unknown not_compared");
}

TEST_F(Doctor, NoticesAnNvmlThatIsStaleOrHangs) {
  facts.nvml = {.status = nvml_status::version_mismatch};
  EXPECT_EQ(outcome(Topic::driver), "ok matched, problem nvml_mismatch");
  facts.nvml = {.failure = "ran out of time"};
  EXPECT_EQ(outcome(Topic::driver), "ok matched, unwell nvml_unanswered");
}

TEST_F(Doctor, FindsTheEntryThatCutsTheVisibleDevicesShort) {
  facts.visible_devices = "0,7,1";
  EXPECT_EQ(outcome(Topic::gpu), "ok gpu, problem list_cut_short");
  EXPECT_THAT(checks_of(Topic::gpu).at(1).cause, HasSubstr("'7'"));
  for (const char* const meant : {"0", "0,-1,1", "MIG-a,MIG-b"}) {
    facts.visible_devices = meant;
    EXPECT_EQ(outcome(Topic::gpu), "ok gpu") << meant;
  }
}

TEST_F(Doctor, TellsALostGpuFromOneThatBelongsToAnotherJob) {
  facts.nvml.cards.push_back({.status = nvml_status::no_permission});
  EXPECT_EQ(outcome(Topic::gpu), "ok gpu");
  facts.nvml.cards.back().status = 15;
  EXPECT_EQ(outcome(Topic::gpu), "ok gpu, unwell lost");
}

TEST_F(Doctor, JudgesTheComputeMode) {
  facts.driver.gpus[0].mode = ComputeMode::exclusive;
  EXPECT_EQ(outcome(Topic::gpu), "note exclusive");
  facts.driver.gpus[0].mode = ComputeMode::prohibited;
  EXPECT_EQ(outcome(Topic::gpu), "problem prohibited");
}

TEST_F(Doctor, ARuntimeOfALaterMajorIsAProblemUnlessOneThatFitsLiesBesideIt) {
  facts.runtimes = {{RuntimeSource::loader, 14000}};
  EXPECT_EQ(outcome(Topic::runtime), "problem too_new, ok supported");
  facts.runtimes.push_back({RuntimeSource::loader, 12040});
  EXPECT_EQ(outcome(Topic::runtime), "note too_new, ok supported, ok supported");
}

TEST_F(Doctor, AnOldNvccFirstIsAProblemUnlessThereIsAReason) {
  facts.nvccs = {nvcc_in("/12.4", 12040), nvcc_in("/13.0", 13000)};
  EXPECT_EQ(outcome(Topic::nvcc), "problem older_first");
  EXPECT_THAT(first(Topic::nvcc).commands, ElementsAre("export PATH=/13.0/bin:\"$PATH\""));
  facts.nvccs.push_back(nvcc_in("/12.4", 12040, NvccSource::cuda_home));
  EXPECT_EQ(outcome(Topic::nvcc), "note older_chosen");
  facts.nvccs = {nvcc_in("/12.4", 12040), nvcc_in("/13.0", 13000, NvccSource::installed)};
  EXPECT_EQ(outcome(Topic::nvcc), "note newer_installed");
  facts.nvccs = {nvcc_in("/13.0", 13000), nvcc_in("/14.0", 14000), nvcc_in("/12.4", 12040)};
  EXPECT_EQ(outcome(Topic::nvcc), "ok first");
}

TEST_F(Doctor, AnNvccMustHaveMachineCodeThatRunsOnEachGpu) {
  for (const auto& [capability, expected] : {std::pair{89, "ok first"},
                                             {70, "problem lacks_gpu"},
                                             {87, "problem lacks_gpu"},
                                             {120, "problem lacks_gpu"}}) {
    facts.driver.gpus[0].capability = capability;
    EXPECT_EQ(outcome(Topic::nvcc), expected) << capability;
  }
}

TEST_F(Doctor, ComparesTheVariablesNvccWithThatOfThePath) {
  facts.nvccs.push_back({.source = NvccSource::cudacxx, .path = "/gone/nvcc"});
  facts.nvccs.push_back(nvcc_in("/12.4", 12040, NvccSource::cuda_home));
  EXPECT_EQ(outcome(Topic::nvcc), "ok first, problem named_missing, note named_other");
}

TEST_F(Doctor, ComparesACachesCompilerWithWhatANewBuildWouldTake) {
  const auto with = [&](const char* file, int configured) {
    facts.caches = {{"build", {{"CMAKE_CUDA_COMPILER", "/cuda/bin/nvcc", file, configured}}}};
    return outcome(Topic::cmake);
  };
  EXPECT_EQ(with("/13.0/bin/nvcc", 13000), "ok same");
  EXPECT_EQ(with("/13.0/bin/nvcc", 12040), "problem replaced");
  EXPECT_EQ(with("/copy/bin/nvcc", 13000), "ok same_version");
  EXPECT_EQ(with("", 13000), "problem gone");
  EXPECT_EQ(with("/12.4/bin/nvcc", 0), "problem other");
  facts.nvccs.push_back(nvcc_in("/12.4", 12040, NvccSource::cudacxx));
  EXPECT_EQ(with("/12.4/bin/nvcc", 12040), "ok same");
  facts.caches = {{.folder = "build", .unreadable = "it cannot be read"}};
  EXPECT_EQ(outcome(Topic::cmake), "unknown unreadable");
}

TEST_F(Doctor, SaysThatMpsIsOnOnlyIfItSeesBothThePipeAndTheDaemon) {
  facts.mps = {.pipe_exists = true, .daemon_seen = true};
  EXPECT_EQ(outcome(Topic::mps), "note on");
  facts.mps = {.pipe_exists = true};
  EXPECT_EQ(outcome(Topic::mps), "unknown daemon_not_seen");
  facts.mps = {.daemon_seen = true};
  EXPECT_EQ(outcome(Topic::mps), "note other_pipe");
  facts.mps = {.pipe_is_named = true};
  EXPECT_EQ(outcome(Topic::mps), "note no_daemon");
}

TEST_F(Doctor, MigIsAProblemOnlyWhenItLeavesNoGpu) {
  facts.nvml.cards = {{.mig = false, .mig_after_reset = true}, {}};
  EXPECT_EQ(outcome(Topic::mig), "note pending, unknown not_said");
  facts.nvml.cards = {{.mig = true, .mig_after_reset = true, .mig_instances = 0}};
  EXPECT_EQ(outcome(Topic::mig), "note no_instance");
  break_driver(DriverState::no_device, real_libcuda, 100);
  EXPECT_EQ(outcome(Topic::mig), "problem no_instance");
}

TEST_F(Doctor, GivesPeerAccessInEachDirection) {
  facts.driver.gpus.assign(3, {.capability = 90});
  facts.driver.peers = {{0, 1, true}, {0, 2, false}, {1, 0, true},
                        {1, 2, true}, {2, 0, {}},    {2, 1, true}};
  EXPECT_EQ(outcome(Topic::peers), "note no_access, unknown not_said");
  EXPECT_EQ(first(Topic::peers).text, "GPU 0 has no peer access to 2, but has access to 1");
  EXPECT_EQ(exit_code(), 3);
  facts.driver.peers[4].possible = true;
  EXPECT_EQ(exit_code(), 0);
}

TEST_F(Doctor, AProgramsXidsAreNoProblem) {
  for (const int xid : {13, 31, 43, 45}) {
    log_xid(xid);
  }
  EXPECT_EQ(outcome(Topic::xids), "note program, note program, note program, note aftermath");
  EXPECT_EQ(exit_code(), 0);
}

TEST_F(Doctor, ARecentXidOfTheHardwareIsAProblem) {
  log_xid(48, 30h);
  EXPECT_EQ(outcome(Topic::xids), "note old");
  log_xid(48, 5h);
  EXPECT_EQ(outcome(Topic::xids), "problem hardware");
  EXPECT_THAT(first(Topic::xids).text, HasSubstr("at 0000:3B:00, 2 times, last 5 hours ago"));
  EXPECT_EQ(first(Topic::xids).remedy, xid_facts(48).remedy);
  rules.recent = 4h;
  EXPECT_EQ(exit_code(), 0);
}

TEST_F(Doctor, AnXidIsAProblemIfNvidiaSaysToResetWhateverItsCause) {
  for (const int xid : {46, 109, 151, 158, 167, 173}) {
    facts.xids = {.from_boot = true, .mentions_driver = true};
    log_xid(xid);
    EXPECT_EQ(exit_code(), 1) << xid;
  }
  for (const int xid : {37, 38, 44, 63, 66, 67, 92, 93, 94, 106, 121, 157, 163}) {
    facts.xids = {.from_boot = true, .mentions_driver = true};
    log_xid(xid);
    EXPECT_EQ(exit_code(), 0) << xid;
    EXPECT_EQ(first(Topic::xids).status, Status::note) << xid;
  }
}

TEST_F(Doctor, SomeXidsSayInTheirLineWhatTheyNeed) {
  const auto log = [&](int xid, const char* detail) {
    log_xid(xid, 1h, "0000:3b:00", detail);
    return outcome(Topic::xids);
  };
  EXPECT_EQ(log(154, "GPU recovery action changed from 0x0 (None) to 0x2 (Node Reboot Required)"),
            "problem needs_reset");
  EXPECT_EQ(log(154, "GPU recovery action changed from 0x1 (GPU Reset Required) to 0x0 (None)"),
            "note aftermath");
  facts.xids = {.from_boot = true, .mentions_driver = true};
  EXPECT_EQ(log(145, "RLW_SRC_TRACK Nonfatal XC0 i0 Link 04"), "note usable");
  EXPECT_EQ(log(145, "RLW_SRC_TRACK Fatal XC0 i0 Link 04"), "problem hardware");
  EXPECT_EQ(log(145, "RLW_SRC_TRACK Nonfatal XC0 i0 Link 04"), "problem hardware");
}

TEST_F(Doctor, AnXidOfAnotherJobsGpuIsNoProblemUnlessOneOfOursIsLost) {
  log_xid(79, 1h, "0000:5e:00");
  EXPECT_EQ(outcome(Topic::xids), "note other_gpu");
  facts.nvml.cards.push_back({.status = 15});
  EXPECT_EQ(outcome(Topic::xids), "problem hardware");
}

TEST_F(Doctor, ALogThatMayLackXidsIsNotACleanOne) {
  facts.xids = {.oldest_age = 3h, .mentions_driver = true};
  EXPECT_EQ(outcome(Topic::xids), "unknown short_log");
  EXPECT_EQ(exit_code(), 0);
  facts.xids = {.oldest_age = 3h, .from_boot = true};
  EXPECT_EQ(outcome(Topic::xids), "unknown other_kernel");
  EXPECT_EQ(exit_code(), 0);
  facts.xids = {.oldest_age = 30h};
  EXPECT_EQ(outcome(Topic::xids), "ok none");
}

TEST(DoctorText, WrapsProseButNeverACommand) {
  const std::string word(50, 'x');
  const Check check{.status = Status::problem,
                    .text = concat(word, ' ', word, "\x1b"),
                    .remedy = "Fix it.",
                    .commands = {concat(word, ' ', word)},
                    .cases = {"a/b"}};
  const std::string margin(18, ' ');
  EXPECT_THAT(
      split(examination_text({.checks = {check}, .headline = "End."}), '\n'),
      ElementsAre("PROBLEM  gpu      " + word, margin + word + "\\x1b",
                  margin + "remedy      Fix it.", concat(margin, "            $ ", word, ' ', word),
                  margin + "reproduce   cufault run a/b", "", "End."));
}

TEST(DoctorText, PrintsRepeatedAdviceOnce) {
  const Examination examination{
      .checks = {{.text = "a", .remedy = "Fix it."}, {.text = "b", .remedy = "Fix it."}}};
  EXPECT_THAT(
      split(examination_text(examination), '\n'),
      ElementsAre("ok       gpu      a", "ok       gpu      b", HasSubstr("Fix it."), "", ""));
}

}  // namespace
}  // namespace cufault::doctor
