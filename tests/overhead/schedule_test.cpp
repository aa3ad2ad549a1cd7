#include <filesystem>
#include <fstream>

#include <gmock/gmock.h>

#include <cufault/overhead/schedule.hpp>
#include <cufault/system/host.hpp>
#include <cufault/system/scratch_folder.hpp>

namespace cufault {
namespace {

TEST(Interleave, RunsEveryBenchmarkOnceAndThenSpreadsTheRestEvenly) {
  EXPECT_THAT(interleave({4, 1, 2}), testing::ElementsAre(0, 1, 2, 0, 0, 2, 0));
}

TEST(ScopedCpuAffinity, NarrowsToTheGpusCpusAndThenRestores) {
  const ScratchFolder devices;
  std::filesystem::create_directory(devices.path() / "0000:3b:00.0");
  const auto cores_under = [&](const std::string& cpu_list) {
    std::ofstream(devices.path() / "0000:3b:00.0/local_cpulist") << cpu_list << '\n';
    const ScopedCpuAffinity affinity("0000:3B:00.0", devices.path());
    return usable_cores();
  };
  const int all = usable_cores();
  const std::string cpu = std::to_string(sched_getcpu());
  EXPECT_EQ(cores_under(cpu), 1);
  EXPECT_EQ(cores_under("2000-2003," + cpu + "-" + cpu), 1);
  EXPECT_EQ(cores_under(cpu + ",0-1023"), all);
  EXPECT_EQ(cores_under("2000-2003"), all);
  EXPECT_EQ(cores_under(""), all);
}

}  // namespace
}  // namespace cufault
