// unchecked.cu with each call checked. It falls back to pageable memory if pinning fails.

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <vector>

namespace {

constexpr int count = 1 << 20;
constexpr std::size_t bytes = count * sizeof(int);

void check(cudaError_t error) {
  if (error != cudaSuccess) {
    std::fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(error));
    std::_Exit(EXIT_FAILURE);
  }
}

/// Without weights, each value counts once.
__global__ void add_up(int* sum, const int* values, const int* weights) {
  const unsigned index = (blockIdx.x * blockDim.x) + threadIdx.x;
  atomicAdd(sum, values[index] * (weights != nullptr ? weights[index] : 1));
}

}  // namespace

int main() {
  int* sum = nullptr;
  int* values = nullptr;
  check(cudaMalloc(&sum, sizeof(int)));
  check(cudaMemset(sum, 0, sizeof(int)));
  check(cudaMalloc(&values, bytes));

  int* pinned = nullptr;
  std::vector<int> pageable;
  if (cudaMallocHost(&pinned, bytes) != cudaSuccess) {
    cudaGetLastError();  // Clear the error, or the launch's check would report it.
    pageable.resize(count);
  }
  int* const staging = pinned != nullptr ? pinned : pageable.data();
  std::fill_n(staging, count, 2);
  check(cudaMemcpy(values, staging, bytes, cudaMemcpyHostToDevice));

  int* weights = nullptr;
  check(cudaMalloc(&weights, bytes));
  const std::vector<int> threes(count, 3);
  check(cudaMemcpy(weights, threes.data(), bytes, cudaMemcpyHostToDevice));

  int result = 0;
  add_up<<<count / 256, 256>>>(sum, values, weights);
  check(cudaGetLastError());
  check(cudaDeviceSynchronize());
  check(cudaMemcpy(&result, sum, sizeof result, cudaMemcpyDeviceToHost));
  std::printf("sum: %d\n", result);

  check(cudaFreeHost(pinned));
  for (int* const memory : {sum, values, weights}) {
    check(cudaFree(memory));
  }
}
