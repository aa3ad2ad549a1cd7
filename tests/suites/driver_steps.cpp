// Makes the driver's calls that its arguments name, as NAME or NAME=VALUE, and prints "NAME CODE"
// for each. It goes on after an error. Tests find a call's line by the comment at its end.

#include "driver_steps.hpp"

#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <span>
#include <string>
#include <thread>
#include <vector>

namespace {

using namespace cufault::test::steps;

CUresult start(State& state, Text device) {
  state.device = std::stoi(device);
  state.previous_context = state.context;
  CUresult result = cuInit(0);  // @init
  if (result == CUDA_SUCCESS) {
    result = cuDevicePrimaryCtxRetain(&state.context, state.device);
  }
  if (result == CUDA_SUCCESS) {
    cuCtxSetCurrent(state.context);
    result = cuModuleLoadData(&state.module, "an image");  // @module
  }
  return result;
}

CUresult allocate(State& state, Text bytes) {
  state.bytes = std::stoul(bytes);
  return cuMemAlloc(&state.buffer, state.bytes);  // @alloc
}

CUresult allocate_on_stream(State& state, Text bytes) {
  state.bytes = std::stoul(bytes);
  return cuMemAllocAsync(&state.buffer, state.bytes, state.stream);  // @alloc-async
}

CUresult allocate_managed(State& state, Text bytes) {
  state.bytes = std::stoul(bytes);
  return cuMemAllocManaged(&state.buffer, state.bytes, CU_MEM_ATTACH_GLOBAL);
}

CUresult allocate_three_rows(State& state, Text width) {
  std::size_t pitch = 0;
  const CUresult result = cuMemAllocPitch(&state.buffer, &pitch, std::stoul(width), 3, 4);
  state.bytes = 3 * pitch;
  return result;
}

CUresult upload_zeros(State& state, Text /*value*/) {
  const std::vector<unsigned char> zeros(state.bytes);
  return cuMemcpyHtoD(state.buffer, zeros.data(), zeros.size());  // @upload
}

void print_all_but_zeros(std::span<const unsigned char> bytes) {
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    if (bytes[at] != 0) {
      std::printf("byte %zu %d\n", at, bytes[at]);
    }
  }
}

CUresult download(State& state, Text /*value*/) {
  std::vector<unsigned char> bytes(state.bytes);
  const CUresult result = cuMemcpyDtoH(bytes.data(), state.buffer, bytes.size());  // @download
  print_all_but_zeros(bytes);
  return result;
}

/// Into "pinned" memory, or else pageable.
CUresult download_on_stream(State& state, Text kind) {
  std::vector<unsigned char> pageable(state.bytes);
  void* to = pageable.data();
  CUresult result = kind == "pinned" ? cuMemAllocHost(&to, state.bytes) : CUDA_SUCCESS;
  if (result == CUDA_SUCCESS) {
    cuMemcpyDtoHAsync(to, state.buffer, state.bytes, state.stream);
    result = cuStreamSynchronize(state.stream);
    print_all_but_zeros({static_cast<unsigned char*>(to), state.bytes});
  }
  return result;
}

CUresult launch(State& state, Text symbol, Text offset) {
  CUfunction kernel = nullptr;
  cuModuleGetFunction(&kernel, state.module, symbol.c_str());
  CUdeviceptr address = state.buffer + static_cast<CUdeviceptr>(std::stoll(offset));
  void* only = &address;
  return cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, state.stream, &only, nullptr);  // @launch
}

CUresult synchronize(State& /*state*/, Text /*value*/) {
  return cuCtxSynchronize();  // @sync
}

CUresult print_range(State& state, Text offset) {
  CUdeviceptr first = 0;
  std::size_t bytes = 0;
  const CUresult result = cuMemGetAddressRange(&first, &bytes, state.buffer + std::stoul(offset));
  std::printf("from %llu bytes %zu\n", first - state.buffer, bytes);
  return result;
}

CUresult print_alignment(State& state, Text /*value*/) {
  std::printf("aligned to %llu\n", state.buffer & -state.buffer);
  return CUDA_SUCCESS;
}

CUresult share(State& state, Text /*value*/) {
  CUipcMemHandle handle{};
  return cuIpcGetMemHandle(&handle, state.buffer);
}

/// Calls any function by its symbol, with every argument pointing to ones. The fake driver has few
/// of them, so this shows only what the shim answers.
CUresult call_symbol(State& /*state*/, Text symbol) {
  std::array<std::size_t, 64> ones{};
  ones.fill(1);
  void* const any = ones.data();
  using Function = CUresult(void*, void*, void*, void*, void*, void*, void*, void*, void*);
  auto* const function = reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, symbol.c_str()));
  return function == nullptr ? CUDA_ERROR_NOT_FOUND
                             : function(any, any, any, any, any, any, any, any, any);
}

/// One copy of 8 bytes in a linear batch ("linear") or a 3D one, by symbol, as "linear,SYMBOL".
CUresult copy_batch(State& state, Text form) {
  void* const symbol = dlsym(RTLD_DEFAULT, form.substr(form.find(',') + 1).c_str());
  using Function =
      CUresult(std::size_t, void*, void*, std::size_t, void*, void*, void*, void*, void*);
  auto* const function = reinterpret_cast<Function*>(symbol);
  if (function == nullptr) {
    return CUDA_ERROR_NOT_FOUND;
  }
  std::size_t bytes = 8;
  std::array<std::size_t, 14> box{1, state.buffer, 0, 0, 0, 1, state.buffer, 0, 0, 0, 4, 2, 1, 0};
  const bool is_linear = form.starts_with("linear");
  return function(is_linear ? reinterpret_cast<std::size_t>(&state.buffer) : 1,
                  is_linear ? static_cast<void*>(&state.buffer) : box.data(), &bytes, 1, nullptr,
                  nullptr, nullptr, nullptr, nullptr);
}

CUresult call_from_the_future(State& /*state*/, Text /*value*/) {
  void* function = nullptr;
  cuGetProcAddress("cuFromTheFuture", &function, CUDA_VERSION, 0, nullptr);
  using Function =
      CUresult(int, int, int, int, int, int, int, float, int, int, int, int, int, int, int, int);
  return reinterpret_cast<Function*>(function)(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15,
                                               16);
}

CUresult wait_for(pid_t child) {
  int status = 1;
  waitpid(child, &status, 0);
  return status == 0 ? CUDA_SUCCESS : CUDA_ERROR_UNKNOWN;
}

/// Another process of this program takes the steps, separated by commas.
CUresult run_child(State& /*state*/, Text steps) {
  std::string words = "driver_steps," + steps;
  std::vector<char*> arguments{words.data()};
  for (char& letter : words) {
    if (letter == ',') {
      letter = '\0';
      arguments.push_back(&letter + 1);
    }
  }
  arguments.push_back(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    execv("/proc/self/exe", arguments.data());
    std::abort();
  }
  return wait_for(child);
}

// NOLINTBEGIN(concurrency-mt-unsafe): no other thread of ours runs then.
CUresult fork_and_exit(State& /*state*/, Text /*value*/) {
  const pid_t child = fork();
  if (child == 0) {
    std::exit(0);
  }
  return wait_for(child);
}

CUresult exit_with(State& /*state*/, Text status) { std::exit(std::stoi(status)); }
// NOLINTEND(concurrency-mt-unsafe)

CUresult hang(State& /*state*/, Text /*value*/) {
  std::fclose(std::fopen("hanging", "w"));  // NOLINT(clang-analyzer-unix.Stream)
  while (true) {
    pause();  // @hang
  }
}

CUresult echo_input(State& /*state*/, Text /*value*/) {
  for (int letter = std::getchar(); letter != EOF; letter = std::getchar()) {
    std::putchar(letter);
  }
  return CUDA_SUCCESS;
}

Step step_named(Text name) {
  const std::map<std::string, Step> steps{
      {"start", start},
      {"alloc", allocate},
      {"alloc-async", allocate_on_stream},
      {"managed", allocate_managed},
      {"pitched", allocate_three_rows},
      {"upload", upload_zeros},
      {"download", download},
      {"download-async", download_on_stream},
      {"launch", [](State& state, Text symbol) { return launch(state, symbol, "0"); }},
      {"poke", [](State& state, Text offset) { return launch(state, "_Z4pokePh", offset); }},
      {"peek", [](State& state, Text offset) { return launch(state, "_Z4peekPKh", offset); }},
      {"sync", synchronize},
      {"stream", [](State& state, Text) { return cuStreamCreate(&state.stream, 1); }},
      {"stream-sync", [](State& state, Text) { return cuStreamSynchronize(state.stream); }},
      {"free", [](State& state, Text) { return cuMemFree(state.buffer); }},
      {"free-async", [](State& state, Text) { return cuMemFreeAsync(state.buffer, state.stream); }},
      {"reset", [](State& state, Text) { return cuDevicePrimaryCtxReset(state.device); }},
      {"release", [](State& state, Text) { return cuDevicePrimaryCtxRelease(state.device); }},
      {"peer", [](State& state, Text) { return cuCtxEnablePeerAccess(state.previous_context, 0); }},
      {"range", print_range},
      {"alignment", print_alignment},
      {"share", share},
      {"call", call_symbol},
      {"batch", copy_batch},
      {"future", call_from_the_future},
      {"child", run_child},
      {"fork", fork_and_exit},
      {"echo", echo_input},
      {"hang", hang},
      {"exit", exit_with},
      {"quit", [](State&, Text) -> CUresult { std::_Exit(0); }},
      {"abort", [](State&, Text) -> CUresult { std::abort(); }},
  };
  return steps.contains(name) ? steps.at(name) : fence_step_named(name);
}

/// Prints only the failures, as "NAME CODE at INDEX", counting from 1.
void repeat(State state, Text name, Text value, int times) {
  const Step step = step_named(name);
  cuCtxSetCurrent(state.context);
  for (int index = 1; index <= times; ++index) {
    if (const CUresult result = step(state, value); result != CUDA_SUCCESS) {
      std::printf("%s %d at %d\n", name.c_str(), result, index);
    }
  }
}

}  // namespace

/// It begins with "start=0". "times=N" repeats the next step, on each of "threads=N".
int main(int count, char** arguments) {  // NOLINT(bugprone-exception-escape)
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  State state;
  if (const CUresult result = start(state, "0"); result != CUDA_SUCCESS) {
    std::printf("start %d\n", result);
  }
  std::map<std::string, int> repeats{{"times", 0}, {"threads", 1}};
  for (const std::string word : std::span(arguments + 1, arguments + count)) {
    const std::string name = word.substr(0, word.find('='));
    const std::string value = word.substr(std::min(name.size() + 1, word.size()));
    if (repeats.contains(name)) {
      repeats[name] = std::stoi(value);
    } else if (repeats["times"] == 0) {
      std::printf("%s %d\n", name.c_str(), step_named(name)(state, value));
    } else {
      std::vector<std::jthread> threads(static_cast<std::size_t>(repeats["threads"]));
      for (std::jthread& thread : threads) {
        thread = std::jthread(repeat, state, name, value, repeats["times"]);
      }
      repeats = {{"times", 0}, {"threads", 1}};
    }
  }
}
