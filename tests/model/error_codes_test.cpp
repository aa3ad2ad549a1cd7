#include <cuda_runtime_api.h>
#include <gtest/gtest.h>

#include <cufault/model/error_codes.hpp>

namespace cufault {
namespace {

static_assert(error_code::stub_library == cudaErrorStubLibrary);
static_assert(error_code::insufficient_driver == cudaErrorInsufficientDriver);
static_assert(error_code::no_device == cudaErrorNoDevice);
static_assert(error_code::no_kernel_image == cudaErrorNoKernelImageForDevice);
static_assert(error_code::device_assert == cudaErrorAssert);

TEST(ErrorName, AgreesWithTheRuntime) {
  int compared = 0;
  for (int code = 0; code <= cudaErrorUnknown; ++code) {
    // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): the runtime names those too.
    const std::string name = cudaGetErrorName(static_cast<cudaError_t>(code));
    const bool newer_than_table = CUDART_VERSION > 13000 && error_name(code).ends_with(')');
    if (name.starts_with("cuda") && !newer_than_table) {
      EXPECT_EQ(error_name(code), name);
      ++compared;
    }
  }
  EXPECT_GT(compared, 100);
}

TEST(ErrorName, KeepsAnUnknownNumber) { EXPECT_EQ(error_name(4242), "cudaError(4242)"); }

}  // namespace
}  // namespace cufault
