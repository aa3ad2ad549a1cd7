#include <cstdint>
#include <type_traits>

#include <gmock/gmock.h>

#include <cufault/core.hpp>

namespace cufault {
namespace {

using testing::AllOf;
using testing::HasSubstr;

static_assert(__cplusplus == 201703L);
static_assert(!std::is_copy_constructible_v<Buffer<int>> &&
              std::is_nothrow_move_constructible_v<Buffer<int>>);
static_assert(!std::is_copy_constructible_v<Stream> &&
              std::is_nothrow_move_constructible_v<Stream>);

TEST(Check, LetsSuccessPass) { EXPECT_NO_THROW(check(cudaSuccess)); }

TEST(Check, ThrowsTheCodeAndNamesTheCallersLine) {
  const int line = __LINE__ + 2;
  try {
    check(cudaErrorMemoryAllocation, "cudaMalloc");
    FAIL() << "check() returned";
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), cudaErrorMemoryAllocation);
    EXPECT_THAT(error.what(),
                AllOf(HasSubstr("core_test.cpp:" + std::to_string(line) + ": cudaMalloc"),
                      HasSubstr("cudaErrorMemoryAllocation (out of memory)")));
  }
}

TEST(Buffer, RefusesASizeWhoseBytesOverflow) {
  EXPECT_THROW(Buffer<double>(SIZE_MAX / 4), std::length_error);
}

}  // namespace
}  // namespace cufault
