#include <algorithm>

#include <cuda_runtime_api.h>
#include <gtest/gtest.h>

#include <cufault/errors/error_codes.hpp>
#include <cufault/errors/error_table.hpp>

namespace cufault {
namespace {

static_assert(error_code::stub_library == cudaErrorStubLibrary);
static_assert(error_code::insufficient_driver == cudaErrorInsufficientDriver);
static_assert(error_code::no_device == cudaErrorNoDevice);
static_assert(error_code::no_kernel_image == cudaErrorNoKernelImageForDevice);
static_assert(error_code::device_assert == cudaErrorAssert);

bool is_message_of(int code, std::string_view message) {
  const auto is_it = [&](const ErrorAlias& other) {
    return other.code == code && other.text == message;
  };
  const ErrorFacts* const facts = find_error(code);
  return facts != nullptr &&
         (facts->message == message || std::ranges::any_of(other_error_messages(), is_it));
}

TEST(ErrorName, AgreesWithTheRuntime) {
  int compared = 0;
  for (int code = 0; code <= cudaErrorUnknown; ++code) {
    // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): the runtime names those too.
    const auto error = static_cast<cudaError_t>(code);
    const std::string name = cudaGetErrorName(error);
    const bool newer_than_table = CUDART_VERSION > 13050 && find_error(code) == nullptr;
    if (name.starts_with("cuda") && !newer_than_table) {
      EXPECT_EQ(error_name(code), name);
      EXPECT_TRUE(is_message_of(code, cudaGetErrorString(error))) << name;
      ++compared;
    }
  }
  EXPECT_GT(compared, 100);
}

TEST(ErrorName, KeepsAnUnknownNumber) { EXPECT_EQ(error_name(4242), "cudaError(4242)"); }

}  // namespace
}  // namespace cufault
