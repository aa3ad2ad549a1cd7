#pragma once

#include <cassert>

#include <cufault/suite.hpp>

namespace cufault::test {

inline constexpr int stored = 42;

/// Fails its assert unless `index` is 0. With a null `value` it stores nothing.
static __global__ void store(int* value, int index) {
  assert(index < 1);
  if (value != nullptr) {
    value[index] = stored;
  }
}

inline Expectation failed_assert() {
  return {.error = cudaErrorAssert, .point = Point::sync, .sticky = true};
}

}  // namespace cufault::test
