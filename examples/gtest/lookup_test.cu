// A fault in the middle of an ordinary GoogleTest test, which goes on using CUDA afterwards.

#include <cassert>
#include <vector>

#include <gtest/gtest.h>

#include <cufault/gtest.hpp>

namespace {

__global__ void look_up(const int* table, int size, int index, int* value) {
  assert(index < size);
  *value = table[index];
}

using Lookup = cufault::GpuTest;

TEST_F(Lookup, RefusesAnIndexPastTheTable) {
  const cufault::Stream stream;
  const cufault::Buffer<int> table({10, 20, 30}, stream.get());
  cufault::Buffer<int> value(1);
  const auto launch = [&](int index) {
    look_up<<<1, 1, 0, stream.get()>>>(table.data(), 3, index, value.data());
  };

  EXPECT_CUDA_FAULT({.error = cudaErrorAssert, .point = cufault::Point::sync, .sticky = true},
                    [&] { launch(3); });

  launch(2);
  EXPECT_EQ(value.to_host(stream.get()), std::vector{30});
}

}  // namespace
