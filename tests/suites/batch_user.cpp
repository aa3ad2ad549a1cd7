// A program to sweep, which doubles a batch of values on the GPU. Its first argument says what it
// does when CUDA fails, and the others say what it does with the result.

#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <numeric>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <cuda.h>

namespace {

constexpr int reported = 7;

/// Stops at the first error, unless `goes_on`. The launch and the copy before it are never checked.
bool double_on_gpu(std::span<float> values, CUfunction kernel, bool goes_on, bool uploads = true) {
  CUdeviceptr buffer = 0;
  auto count = static_cast<unsigned>(values.size());
  std::array<void*, 2> given{&buffer, &count};
  if (cuMemAlloc(&buffer, values.size_bytes()) != CUDA_SUCCESS && !goes_on) {
    return false;
  }
  if (uploads && cuMemcpyHtoD(buffer, values.data(), values.size_bytes()) != CUDA_SUCCESS) {
    return false;
  }
  cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, given.data(), nullptr);
  return cuCtxSynchronize() == CUDA_SUCCESS &&
         cuMemcpyDtoHAsync(values.data(), buffer, values.size_bytes(), nullptr) == CUDA_SUCCESS &&
         cuStreamSynchronize(nullptr) == CUDA_SUCCESS;
}

bool compute(std::string_view policy, std::vector<float>& values) {
  CUcontext context = nullptr;
  CUmodule module = nullptr;
  CUfunction kernel = nullptr;
  cuInit(0);
  cuDevicePrimaryCtxRetain(&context, 0);
  cuCtxSetCurrent(context);
  cuModuleLoadData(&module, "an image");
  cuModuleGetFunction(&kernel, module, "_Z5scalePfj");

  const std::vector<float> input = values;
  if (double_on_gpu(values, kernel, policy.starts_with("null"), policy != "null_kernel")) {
    std::puts(policy == "split" ? "batch 1000" : "");
    return true;
  }
  if (policy == "split") {
    std::puts("batch 500");
    return double_on_gpu(std::span(values).first(500), kernel, false) &&
           double_on_gpu(std::span(values).last(500), kernel, false);
  }
  std::puts("");
  if (policy == "cpu") {
    std::puts("falling back to the CPU");
    std::ranges::transform(input, values.begin(), [](float value) { return 2 * value; });
  }
  return policy == "cpu" || policy == "ignore";
}

}  // namespace

int main(int count, char** arguments) {  // NOLINT(bugprone-exception-escape)
  const std::vector<std::string> words(arguments + 1, arguments + count);
  const auto has = [&](const char* word) { return std::ranges::count(words, word) > 0; };
  const auto start = std::chrono::steady_clock::now();
  std::vector<float> values(1000);
  std::iota(values.begin(), values.end(), has("random") ? static_cast<float>(getpid()) : 1.0F);
  if (!compute(words.at(0), values)) {
    return reported;
  }
  const double sum = std::accumulate(values.begin(), values.end(), 0.0);
  if (has("timing")) {
    const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
    std::printf("1000 values\nprocess %d: %f ms\n", getpid(), time.count());
  }
  if (has("print")) {
    std::printf("sum %.0f\n", sum);
  }
  if (has("file")) {
    std::ofstream("result.tmp") << "sum " << static_cast<long>(sum) << '\n';
    std::filesystem::rename("result.tmp", "result.txt");
  }
  if (FILE* const file = has("binary") ? std::fopen("result.bin", "wb") : nullptr) {
    const pid_t header = getpid();
    std::fwrite(&header, sizeof header, 1, file);
    std::fwrite(values.data(), sizeof(float), values.size(), file);
    std::fclose(file);
  }
}
