// The steps of driver_steps that only the tests of trace and shake take: data that flows between
// buffers, and the host's memory.

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstdio>
#include <fstream>
#include <iterator>
#include <numeric>
#include <random>
#include <span>
#include <thread>
#include <vector>

#include "driver_steps.hpp"
#include "fake_frameworks.hpp"

namespace cufault::test::steps {
namespace {

std::span<unsigned char> on_host(CUdeviceptr address, std::size_t bytes) {
  return {reinterpret_cast<unsigned char*>(address), bytes};  // NOLINT(performance-no-int-to-ptr)
}

/// Adds the floats of the buffer of that name to the latest, or assigns them.
CUresult combine(const char* symbol, const State& state, Text name) {
  return run(state, symbol, state.buffer, state.kept_buffers.at(name).first,
             static_cast<unsigned>(state.bytes / sizeof(float)));
}

CUresult run_on_floats(const char* symbol, const State& state, float value) {
  return run(state, symbol, state.buffer, static_cast<unsigned>(state.bytes / sizeof(float)),
             value);
}

CUresult allocate_pinned(State& state, Text bytes) {
  void* memory = nullptr;
  state.bytes = std::stoul(bytes);
  const CUresult result = cuMemAllocHost(&memory, state.bytes);
  state.buffer = reinterpret_cast<CUdeviceptr>(memory);
  return result;
}

CUresult allocate_tensor(State& state, Text bytes) {
  using AllocateOn = CUresult(CUdeviceptr*, std::size_t, CUstream);
  static auto* const allocate =
      reinterpret_cast<AllocateOn*>(function_of("libc10_cuda.so", "allocate_on"));
  state.bytes = std::stoul(bytes);
  return allocate(&state.buffer, state.bytes, state.stream);
}

/// As a framework calls a library: a new output, a workspace, and then its free.
CUresult call_library(State& state, Text file) {
  State workspace = state;
  allocate_tensor(state, "64");
  allocate_tensor(workspace, "64");
  CUfunction kernel = nullptr;
  cuModuleGetFunction(&kernel, state.module, "set_with_scratch");
  unsigned count = 16;
  std::array<void*, 3> arguments{&state.buffer, &workspace.buffer, &count};
  const CUresult result = library_launcher(file.c_str())(kernel, state.stream, arguments.data());
  cuMemFreeAsync(workspace.buffer, state.stream);
  return result;
}

/// A library's kernel gets a new tensor of the latest buffer's size, and the buffer of that name.
CUresult combine_in_library(const char* symbol, State& state, Text name) {
  allocate_tensor(state, std::to_string(state.bytes));
  CUfunction kernel = nullptr;
  cuModuleGetFunction(&kernel, state.module, symbol);
  auto count = static_cast<unsigned>(state.bytes / sizeof(float));
  std::array<void*, 3> arguments{&state.buffer, &state.kept_buffers.at(name).first, &count};
  const CUresult result = library_launcher()(kernel, state.stream, arguments.data());
  return result == CUDA_SUCCESS ? cuStreamSynchronize(state.stream) : result;
}

CUresult copy_from(State& state, Text name) {
  return cuMemcpyAsync(state.buffer, state.kept_buffers.at(name).first, state.bytes,
                       state.stream);  // @copy
}

CUresult get(State& state, Text /*value*/) {
  std::vector<float> values(state.bytes / sizeof(float));
  const CUresult queued = cuMemcpyDtoHAsync(values.data(), state.buffer, state.bytes, state.stream);
  const CUresult result = queued == CUDA_SUCCESS ? cuStreamSynchronize(state.stream) : queued;
  std::printf("floats sum to %g\n", std::accumulate(values.begin(), values.end(), 0.0));
  return result;
}

CUresult upload_random(State& state, Text /*value*/) {
  const std::vector<unsigned> words(state.bytes / 4, std::random_device()() >> 4U);
  return cuMemcpyHtoD(state.buffer, words.data(), state.bytes);
}

/// With two blocks, so that a shake runs them one at a time.
CUresult race(State& state, Text /*value*/) {
  CUfunction kernel = nullptr;
  cuModuleGetFunction(&kernel, state.module, "racy");
  unsigned count = 1;
  std::array<void*, 3> arguments{&state.buffer, &count, &count};
  return cuLaunchKernel(kernel, 2, 1, 1, 1, 1, 1, 0, state.stream, arguments.data(), nullptr);
}

CUresult read_on_host(State& state, Text /*value*/) {
  const auto bytes = on_host(state.buffer, state.bytes);
  std::printf("bytes sum to %d\n", std::accumulate(bytes.begin(), bytes.end(), 0));  // @read
  return CUDA_SUCCESS;
}

CUresult write_on_host(State& state, Text value) {
  std::random_device random;
  for (unsigned char& byte : on_host(state.buffer, state.bytes)) {
    byte = static_cast<unsigned char>(value == "random" ? random() % 64 : std::stoul(value));
  }
  return CUDA_SUCCESS;
}

CUresult poll_on_host(State& state, Text /*value*/) {
  const volatile unsigned char* const flag = on_host(state.buffer, 1).data();
  while (*flag == 0) {
    std::this_thread::yield();
  }
  return CUDA_SUCCESS;
}

/// Two threads run the same kernel on buffers and streams of their own, in an order by chance.
CUresult run_in_any_order(State& state, Text /*value*/) {
  std::array values{1.0F, 2.0F};
  std::shuffle(values.begin(), values.end(), std::random_device());
  for (const float value : values) {
    std::jthread([value, own = state]() mutable {
      cuCtxSetCurrent(own.context);
      cuStreamCreate(&own.stream, 1);
      cuMemAlloc(&own.buffer, own.bytes);
      run_on_floats("set", own, value);
      std::vector<char> result(own.bytes);
      cuMemcpyDtoHAsync(result.data(), own.buffer, own.bytes, own.stream);
    }).join();
  }
  return CUDA_SUCCESS;
}

/// "append" makes it one more in each run.
std::ptrdiff_t count_lines(Text name) {
  std::ifstream file(name);
  return std::count(std::istreambuf_iterator(file), {}, '\n');
}

CUresult divide_times(const State& state, std::ptrdiff_t times) {
  for (; times > 0; --times) {
    run_on_floats("_Z6dividePfjf", state, 2);
  }
  return CUDA_SUCCESS;
}

/// By a system call, so that the kernel reads the memory. It exits if that fails.
CUresult save_on_host(State& state, Text name) {
  const int file = creat(name.c_str(), 0600);
  if (write(file, on_host(state.buffer, state.bytes).data(), state.bytes) < 0) {
    _exit(9);
  }
  close(file);
  return CUDA_SUCCESS;
}

CUresult append_to_file(State& /*state*/, Text name) {
  return (std::ofstream(name, std::ios::app) << "a line\n") ? CUDA_SUCCESS : CUDA_ERROR_UNKNOWN;
}

}  // namespace

Step shake_step_named(Text name) {
  const std::map<std::string, Step> steps{
      {"set",
       [](State& state, Text value) { return run_on_floats("set", state, std::stof(value)); }},
      {"other-set",
       [](State& state, Text value) {
         return run_on_floats("set_otherwise", state, std::stof(value));
       }},
      {"divide",
       [](State& state, Text value) {
         return run_on_floats("_Z6dividePfjf", state, std::stof(value));
       }},
      {"jitter",
       [](State& state, Text value) { return run_on_floats("jitter", state, std::stof(value)); }},
      {"from-shared", [](State& state, Text) { return run_on_floats("from_shared", state, 0); }},
      {"add", [](State& state, Text from) { return combine("add", state, from); }},
      {"assign", [](State& state, Text from) { return combine("assign", state, from); }},
      {"with-scratch",
       [](State& state, Text from) { return combine("with_scratch", state, from); }},
      {"tensor-async", allocate_tensor},
      {"call-library", call_library},
      {"pinned", allocate_pinned},
      {"copy", copy_from},
      {"get", get},
      {"race", race},
      {"upload-random", upload_random},
      {"read", read_on_host},
      {"write", write_on_host},
      {"poll", poll_on_host},
      {"any-order", run_in_any_order},
      {"divide-per-line",
       [](State& state, Text file) { return divide_times(state, count_lines(file)); }},
      {"divide-if-even",
       [](State& state, Text file) { return divide_times(state, 1 - (count_lines(file) % 2)); }},
      {"save", save_on_host},
      {"library-reads",
       [](State& state, Text kept) { return combine_in_library("assign", state, kept); }},
      {"library-updates",
       [](State& state, Text kept) { return combine_in_library("count_up", state, kept); }},
      {"set-halves",
       [](State& state, Text bits) {
         return run_on_floats("set_bf16", state,
                              std::bit_cast<float>(std::stoi(bits, nullptr, 16)));
       }},
      {"set-by-name",
       [](State& state, Text bits) {
         return run_on_floats("set_float_or_index", state,
                              std::bit_cast<float>(static_cast<int>(std::stol(bits))));
       }},
      {"append", append_to_file},
  };
  return steps.at(name);
}

}  // namespace cufault::test::steps
