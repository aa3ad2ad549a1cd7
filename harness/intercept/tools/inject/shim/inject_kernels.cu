// Each kernel is one thread that ends at once.

#include <cassert>

extern "C" __global__ void cufault_assert() {
  __assert_fail("injected", "cufault", 1, "cufault");  // Unlike assert(), NDEBUG cannot remove it.
}

/// Each of `length` bytes becomes (byte & keep) ^ toggle. With null, it is an illegal address.
extern "C" __global__ void cufault_corrupt(unsigned char* bytes, int length, unsigned keep,
                                           unsigned toggle) {
#pragma unroll 1
  for (int index = 0; index < length; ++index) {
    bytes[index] = static_cast<unsigned char>((bytes[index] & keep) ^ toggle);
  }
}
