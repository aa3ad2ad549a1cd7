// The kernels that disturb the program's. None waits for anything but the clock.

namespace {

__device__ unsigned long long nanoseconds() {
  unsigned long long now = 0;  // NOLINT(misc-const-correctness): the instruction writes it.
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

/// The count ends it too, should the clock stand still.
__device__ void linger(unsigned microseconds) {
  constexpr unsigned max_readings_a_microsecond = 50;
  const unsigned long long end = nanoseconds() + (1000ULL * microseconds);
  for (unsigned reading = 0;
       reading < max_readings_a_microsecond * microseconds && nanoseconds() < end; ++reading) {
#if __CUDA_ARCH__ >= 800
    __nanosleep(100);
#endif
  }
}

}  // namespace

/// Each block has all of a multiprocessor's shared memory, and stays until every other has started.
extern "C" __global__ void cufault_fill_shared(unsigned pattern, unsigned words) {
  extern __shared__ volatile unsigned memory[];  // NOLINT(modernize-avoid-c-arrays)
  for (unsigned index = threadIdx.x; index < words; index += blockDim.x) {
    memory[index] = pattern;
  }
  linger(5);
}

/// Its blocks take up room. The last to start says so.
extern "C" __global__ void cufault_occupy(volatile unsigned* has_started, unsigned microseconds) {
  if (blockIdx.x == gridDim.x - 1) {
    *has_started = 1;
  }
  linger(microseconds);
}
