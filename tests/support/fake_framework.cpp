// Stands in for a framework or a CUDA library, under the name of its file.

#include <cuda.h>

extern "C" CUresult allocate(CUdeviceptr* address, size_t bytes) {
  return cuMemAlloc(address, bytes);
}

extern "C" CUresult allocate_on(CUdeviceptr* address, size_t bytes, CUstream stream) {
  return cuMemAllocAsync(address, bytes, stream);
}

extern "C" CUresult launch(CUfunction kernel, CUstream stream, void** arguments) {
  return cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, stream, arguments, nullptr);
}
