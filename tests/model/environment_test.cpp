#include <gtest/gtest.h>

#include <cufault/model/environment.hpp>

namespace cufault {
namespace {

TEST(CudaSettings, HidesWhatChangesVerdictsAndKeepsWhatPlacesTheProcess) {
  const Variables hidden{{"CUDA_LAUNCH_BLOCKING", "1"},
                         {"CUDA_DEVICE_WAITS_ON_EXCEPTION", "1"},
                         {"CUDA_MODULE_LOADING", "EAGER"},
                         {"CUDA_FORCE_PTX_JIT", "1"}};
  const Variables kept{
      {"CUDA_VISIBLE_DEVICES", "2"}, {"CUDA_MPS_PIPE_DIRECTORY", "/x"}, {"CUDA_HOME", ""}};
  Variables all{{"PATH", "/bin"}};
  all.insert(hidden.begin(), hidden.end());
  all.insert(kept.begin(), kept.end());
  EXPECT_EQ(classify_cuda_settings(all).neutralised, hidden);
  EXPECT_EQ(classify_cuda_settings(all).kept, kept);
}

// EXPECT_CUDA_FAULT prints the test program's own arguments when it fails.
TEST(Command, IsDescribedWithoutItsSecrets) {
  EXPECT_EQ(describe(Command{.arguments = {"tests", "--hf-token=abc", "a b"},
                             .unset = {"CUDA_LAUNCH_BLOCKING"},
                             .set = {{"CUDA_VISIBLE_DEVICES", ""}}}),
            "env -u CUDA_LAUNCH_BLOCKING CUDA_VISIBLE_DEVICES= "
            R"(tests --hf-token="${HF_TOKEN:?}" 'a b')");
}

TEST(VariablesFor, ACaseThatRunsAloneKeepsItsHardwareQueues) {
  EXPECT_TRUE(
      variables_for({}, Role::fault, Detector::plain).contains("CUDA_DEVICE_MAX_CONNECTIONS"));
  EXPECT_FALSE(variables_for({.alone = true}, Role::fault, Detector::plain)
                   .contains("CUDA_DEVICE_MAX_CONNECTIONS"));
}

TEST(VisibleDevice, AnIndexCountsAmongTheDevicesThatAreVisible) {
  const Variables allocation{{"CUDA_VISIBLE_DEVICES", "4,GPU-b"}};
  EXPECT_EQ(visible_device("1", {}), "1");
  EXPECT_EQ(visible_device("0", allocation), "4");
  EXPECT_EQ(visible_device("1", allocation), "GPU-b");
  EXPECT_EQ(visible_device("2", allocation), std::nullopt);
  EXPECT_EQ(visible_device("GPU-b", allocation), "GPU-b");
  EXPECT_EQ(visible_device("GPU-c", allocation), std::nullopt);
}

TEST(AllowsNoGpu, OnlyWithTheValueOne) {
  EXPECT_TRUE(allows_no_gpu({{"CUFAULT_ALLOW_NO_GPU", "1"}}));
  EXPECT_FALSE(allows_no_gpu({{"CUFAULT_ALLOW_NO_GPU", "0"}}));
  EXPECT_FALSE(allows_no_gpu({}));
}

}  // namespace
}  // namespace cufault
