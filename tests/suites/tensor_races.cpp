// Right programs in which a second thread acts in the middle of the first one's calls. Takes a
// scene, and prints how many of its rounds went wrong.

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <stop_token>
#include <string_view>
#include <thread>

#include "fake_frameworks.hpp"

namespace {

using cufault::test::Allocate;

template <typename Call>
std::jthread repeat_in_background(CUcontext context, Call call) {
  return std::jthread([context, call](const std::stop_token& stop) {
    cuCtxSetCurrent(context);
    while (!stop.stop_requested()) {
      call();
    }
  });
}

/// A wait may cover a launch and not the check after it. The second tensor takes the first one's
/// memory, with its start where that one's redzone was.
int reuse_beside_waits(CUcontext context, Allocate* allocate) {
  constexpr std::size_t bytes = 209'000'000;
  constexpr int value = 7;
  CUmodule module = nullptr;
  CUfunction kernel = nullptr;
  std::array<CUstream, 2> streams{};
  cuModuleLoadData(&module, "an image");
  cuModuleGetFunction(&kernel, module, "fill");
  for (CUstream& stream : streams) {
    cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING);
  }
  const auto fill = [kernel](CUstream stream, CUdeviceptr tensor, unsigned count, int with) {
    std::array<void*, 3> arguments{&tensor, &count, &with};
    cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, stream, arguments.data(), nullptr);
  };
  const auto waiter = repeat_in_background(context, [&] { cuStreamSynchronize(streams[0]); });
  int wrong = 0;
  for (int round = 0; round < 3000; ++round) {
    CUdeviceptr tensor = 0;
    allocate(&tensor, bytes);
    fill(streams[0], tensor, 16, 1);
    cuMemFree(tensor);
    std::array<unsigned char, 16384> start{};
    allocate(&tensor, bytes + 8192);
    fill(streams[1], tensor, start.size(), value);
    cuStreamSynchronize(streams[1]);
    cuCtxSynchronize();
    cuMemcpyDtoH(start.data(), tensor, start.size());
    wrong += static_cast<int>(std::ranges::count(start, value) != std::ssize(start));
    cuMemFree(tensor);
  }
  return wrong;
}

/// A DataLoader's worker may free a tensor of its parent, whatever lock was held at the fork.
int free_in_forked_children(CUcontext context, Allocate* allocate) {
  CUdeviceptr inherited = 0;
  allocate(&inherited, 4096);
  const auto allocator = repeat_in_background(context, [allocate] {
    CUdeviceptr tensor = 0;
    allocate(&tensor, 512);
    cuMemFree(tensor);
  });
  int wrong = 0;
  for (int round = 0; round < 50; ++round) {
    if (fork() == 0) {
      alarm(2);
      _exit(cuMemFree(inherited) == CUDA_SUCCESS ? 0 : 1);
    }
    int status = 0;
    wait(&status);
    wrong += static_cast<int>(status != 0);
  }
  return wrong;
}

}  // namespace

int main(int /*count*/, char** arguments) {  // NOLINT(bugprone-exception-escape)
  CUcontext context = nullptr;
  cuInit(0);
  cuDevicePrimaryCtxRetain(&context, 0);
  cuCtxSetCurrent(context);
  auto* const scene =
      std::string_view(arguments[1]) == "fork" ? free_in_forked_children : reuse_beside_waits;
  std::printf("%d\n", scene(context, cufault::test::allocator_of("libc10_cuda.so")));
}
