#pragma once

// Races are made to show by holding some threads back. None waits for another.

namespace cufault::faults {

/// Sleeps for about this long, and by the PTX manual for at most twice as long. It counts sleeps
/// and not time, so a time slice that the GPU gives to another process does not shorten the delay.
__device__ inline void linger(unsigned milliseconds) {
  constexpr unsigned naps_in_a_millisecond = 10;
  for (unsigned nap = 0; nap < milliseconds * naps_in_a_millisecond; ++nap) {
#if __CUDA_ARCH__ >= 700
    __nanosleep(1'000'000 / naps_in_a_millisecond);
#else  // Older GPUs cannot sleep, so they read the clock a fixed number of times.
    for (int reading = 0; reading < 5000; ++reading) {
      clock();
    }
#endif
  }
}

/// Long enough for every other thread of a small grid to get ahead.
inline constexpr unsigned thread_delay = 2;

}  // namespace cufault::faults
