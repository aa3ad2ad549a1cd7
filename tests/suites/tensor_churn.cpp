// A right program that allocates, fills, checks and frees tensors of random sizes on several
// streams. Like PyTorch without its pool, it relies on a free to wait for the tensor's work. A
// kernel traps at wrong data. Takes a seed and a number of threads, and prints the peaks in MiB of
// its tensors and of the device's memory.

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "fake_frameworks.hpp"

namespace {

std::atomic<std::size_t> live_bytes{0};
std::atomic<std::size_t> live_peak{0};
std::atomic<std::size_t> device_peak{0};

void check(CUresult result) {
  if (result != CUDA_SUCCESS) {
    std::printf("error %d\n", result);
    std::fflush(stdout);
    std::_Exit(1);
  }
}

void note_peaks() {
  std::size_t free = 0;
  std::size_t total = 0;
  check(cuMemGetInfo(&free, &total));
  device_peak = std::max(device_peak.load(), total - free);
  live_peak = std::max(live_peak.load(), live_bytes.load());
}

class Churn {
 public:
  Churn(CUcontext context, unsigned seed) : random_(seed) {
    check(cuCtxSetCurrent(context));
    check(cuModuleLoadData(&module_, "an image"));
    check(cuEventCreate(&event_, 0));
    for (CUstream& stream : streams_) {
      check(cuStreamCreate(&stream, 1));
    }
  }

  void step() {
    constexpr std::size_t max_live = 120;
    const unsigned choice = below(100);
    if (tensors_.size() < 2 || (choice < 36 && tensors_.size() < max_live)) {
      allocate();
    } else if (choice < 62) {
      free();
    } else if (choice < 88) {
      use(tensors_[below(tensors_.size())]);
    } else if (choice < 98) {
      stream_ = below(streams_.size());
    } else {
      check(cuStreamSynchronize(streams_.at(below(streams_.size()))));
    }
  }

 private:
  struct Tensor {
    CUdeviceptr address = 0;
    unsigned bytes = 0;
    int value = 0;           ///< 0 until it is filled.
    std::size_t stream = 0;  ///< Of its last use.
  };

  unsigned below(std::size_t limit) { return static_cast<unsigned>(random_() % limit); }

  void allocate() {
    constexpr std::array common{4004U, 4096U, 70'001U, 1'500'000U};
    const std::array sizes{common.at(below(common.size())), 1 + below(5000), 1 + below(1U << 22U)};
    Tensor& tensor = tensors_.emplace_back(Tensor{.bytes = sizes.at(below(sizes.size()))});
    check(allocate_(&tensor.address, tensor.bytes));
    live_bytes += tensor.bytes;
    note_peaks();
    if (below(4) != 0) {
      use(tensor);
    }
  }

  void free() {
    std::swap(tensors_[below(tensors_.size())], tensors_.back());
    use(tensors_.back());
    check(cuMemFree(tensors_.back().address));
    live_bytes -= tensors_.back().bytes;
    tensors_.pop_back();
  }

  void use(Tensor& tensor) {
    CUstream stream = streams_.at(stream_);
    if (tensor.value != 0 && tensor.stream != stream_) {
      check(cuEventRecord(event_, streams_.at(tensor.stream)));
      check(cuStreamWaitEvent(stream, event_, 0));
    }
    std::string symbol = below(4) == 0 ? "hidden_" : "";
    symbol += tensor.value == 0 ? "fill" : "expect";
    tensor.value = tensor.value == 0 ? 1 + static_cast<int>(below(255)) : tensor.value;
    tensor.stream = stream_;
    CUfunction kernel = nullptr;
    check(cuModuleGetFunction(&kernel, module_, symbol.c_str()));
    std::array<void*, 3> arguments{&tensor.address, &tensor.bytes, &tensor.value};
    check(below(4) != 0
              ? launch_in_library_(kernel, stream, arguments.data())
              : cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, stream, arguments.data(), nullptr));
  }

  std::mt19937 random_;
  cufault::test::Allocate* allocate_ = cufault::test::allocator_of("libc10_cuda.so");
  cufault::test::Launch* launch_in_library_ = cufault::test::library_launcher();
  CUmodule module_ = nullptr;
  CUevent event_ = nullptr;
  std::array<CUstream, 3> streams_{};
  std::size_t stream_ = 0;
  std::vector<Tensor> tensors_;
};

}  // namespace

int main(int /*count*/, char** arguments) {  // NOLINT(bugprone-exception-escape)
  CUcontext context = nullptr;
  check(cuInit(0));
  check(cuDevicePrimaryCtxRetain(&context, 0));
  auto seed = static_cast<unsigned>(std::stoul(arguments[1]));
  std::vector<std::jthread> threads(std::stoul(arguments[2]));
  for (std::jthread& thread : threads) {
    thread = std::jthread([context, steps = 3000 / threads.size(), own_seed = seed++] {
      Churn churn(context, own_seed);
      for (std::size_t step = 0; step < steps; ++step) {
        churn.step();
      }
      check(cuCtxSynchronize());
    });
  }
  threads.clear();
  std::printf("%zu %zu\n", live_peak >> 20U, device_peak >> 20U);
}
