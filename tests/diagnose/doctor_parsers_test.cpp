#include <chrono>

#include <gmock/gmock.h>

#include <cufault/diagnose/compatibility.hpp>

#include "../../harness/diagnose/doctor/parsers.hpp"
#include "../../harness/diagnose/probe/client.hpp"

namespace cufault::doctor {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::Optional;

TEST(DoctorParsers, ReadNvcc) {
  EXPECT_EQ(nvcc_version_in("Copyright 2005\nCuda compilation tools, release 12.4, V12.4.131\n"),
            12040);
  EXPECT_EQ(nvcc_version_in("gcc release 12.2"), 0);
  EXPECT_THAT(capabilities_in("sm_90\nsm_110\nsm_103\nno sm_20\nsm_\n"), ElementsAre(90, 103, 110));
}

TEST(DoctorParsers, RefuseAVersionThatIsNone) {
  for (const char* const text : {"", "12", "12.", ".4", "-1.0", "9999999.1", "12.100"}) {
    EXPECT_EQ(leading_version(text), 0) << text;
  }
}

TEST(DoctorParsers, KnowTheRuntimesWheelUnderBothNames) {
  EXPECT_EQ(wheel_runtime_version("nvidia_cuda_runtime_cu12-12.8.90.dist-info"), 12080);
  EXPECT_EQ(wheel_runtime_version("nvidia_cuda_runtime-13.0.96.dist-info"), 13000);
  EXPECT_EQ(wheel_runtime_version("nvidia_cuda_nvrtc-13.0.88.dist-info"), 0);
}

TEST(DoctorParsers, TakeOnlyTheEntriesOfACacheThatNameAnNvcc) {
  EXPECT_THAT(cached_nvccs_in("//CMAKE_CUDA_COMPILER:FILEPATH=/comment/nvcc\n"
                              "CMAKE_CUDA_COMPILER:STRING=/a=b c/nvcc;-g\r\n"
                              "CMAKE_CUDA_COMPILER-ADVANCED:INTERNAL=1\n"
                              "CMAKE_CUDA_COMPILER_LAUNCHER:STRING=/launcher/nvcc\n"
                              "CUDA_NVCC_EXECUTABLE:FILEPATH=CUDA_NVCC_EXECUTABLE-NOTFOUND\n"),
              ElementsAre(FieldsAre("CMAKE_CUDA_COMPILER", "/a=b c/nvcc", "", 0)));
  EXPECT_TRUE(cached_nvccs_in("CMAKE_CUDA_COMPILER:FILEPATH=/usr/bin/clang++\n").empty());
}

TEST(DoctorParsers, DateTheKernelsXids) {
  const std::vector<std::string> lines{
      "5,0,0,-;Linux version 6.8.0", " SUBSYSTEM=pci",
      "4,901,40000000,-,caller=T7;NVRM: Xid (PCI:0000:3b:00): 79, pid=1; GPU has fallen off"};
  EXPECT_THAT(xid_history_in(lines, 100s),
              Optional(FieldsAre(
                  100s, true, true,
                  ElementsAre(FieldsAre(79, "0000:3b:00", 60s, testing::EndsWith("fallen off"))))));
  EXPECT_THAT(xid_history_in({"6,70,90000000,-;eth0: up"}, 100s),
              Optional(FieldsAre(10s, false, false, ElementsAre())));
  EXPECT_FALSE(xid_history_in({}, 100s));
}

DriverView view_from(std::string_view text, const ProcessEnd& end = {}) {
  return probe::read_reply(text, end).driver;
}

TEST(ProbeReply, KeepsTheLibraryButNoGpuOfAProbeThatDied) {
  const DriverView view =
      view_from("library\tfile=/lib/a\ngpu\tname=A\ngpu\tna", {.status = ProcessStatus::timed_out});
  EXPECT_EQ(view.state, DriverState::unanswered);
  EXPECT_EQ(view.failure, "the process that asked the driver ran out of time");
  EXPECT_EQ(view.libcuda, "/lib/a");
  EXPECT_TRUE(view.gpus.empty());
}

TEST(ProbeReply, IsWholeOnlyWithItsEnd) {
  EXPECT_EQ(view_from("gpu\tname=A\nend\n").state, DriverState::ready);
  EXPECT_EQ(view_from("gpu\tname=A\n").state, DriverState::unanswered);
  EXPECT_EQ(view_from("gpu\tgarbled\nend\n").state, DriverState::unanswered);
  EXPECT_EQ(view_from("gpu\tmemory=much\nend\n").state, DriverState::unanswered);
  EXPECT_EQ(view_from("end\n").state, DriverState::no_device);
}

}  // namespace
}  // namespace cufault::doctor
