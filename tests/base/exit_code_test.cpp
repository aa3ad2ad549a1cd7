#include <gtest/gtest.h>

#include <cufault/base/exit_code.hpp>

namespace cufault {
namespace {

TEST(ExitCode, TheWorseOfTwoFollowsTheDocumentedOrder) {
  const std::vector best_first{0, 3, 1, 4, 2, 130};
  for (std::size_t index = 1; index < best_first.size(); ++index) {
    EXPECT_EQ(exit_code::worse(best_first[index - 1], best_first[index]), best_first[index]);
    EXPECT_EQ(exit_code::worse(best_first[index], best_first[index - 1]), best_first[index]);
  }
}

}  // namespace
}  // namespace cufault
