// Adds up a million weighted values. Five of its calls are unchecked, and it prints the right sum
// until one of them fails. checked.cu is the fixed version.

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

  int* staging = nullptr;
  cudaMallocHost(&staging, bytes);  // Bug: the next line writes through null.
  std::fill_n(staging, count, 2);
  check(cudaMemcpy(values, staging, bytes, cudaMemcpyHostToDevice));

  int* weights = nullptr;
  cudaMalloc(&weights, bytes);  // Bug: null is taken for "no weights".
  if (weights != nullptr) {
    const std::vector<int> threes(count, 3);
    check(cudaMemcpy(weights, threes.data(), bytes, cudaMemcpyHostToDevice));
  }

  int result = 0;
  add_up<<<count / 256, 256>>>(sum, values, weights);  // Bug: the launch may fail.
  cudaDeviceSynchronize();                             // Bug: the kernel may have faulted.
  cudaMemcpy(&result, sum, sizeof result, cudaMemcpyDeviceToHost);  // Bug: the result may stay 0.
  std::printf("sum: %d\n", result);

  cudaFreeHost(staging);
  for (int* const memory : {sum, values, weights}) {
    cudaFree(memory);
  }
}
