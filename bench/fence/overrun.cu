// The faulty CUDA kernel of overruns.py. CuPy compiles it too, with NVRTC.

extern "C" __global__ void fill_one_more(float* values, int size) {
  const int index = static_cast<int>((blockIdx.x * blockDim.x) + threadIdx.x);
  if (index <= size) {
    values[index] = 1;  // overrun
  }
}

#ifndef __CUDACC_RTC__
extern "C" void launch_fill_one_more(float* values, int size) {
  fill_one_more<<<(size / 256) + 1, 256>>>(values, size);
}
#endif
