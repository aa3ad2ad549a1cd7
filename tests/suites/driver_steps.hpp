#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <string>
#include <utility>

#include <cuda.h>

namespace cufault::test::steps {

using Text = const std::string&;

/// Steps work on the latest buffer, stream, graph and device.
struct State {
  CUdevice device = 0;
  CUcontext context = nullptr;
  CUcontext previous_context = nullptr;
  CUmodule module = nullptr;
  CUstream stream = nullptr;
  CUdeviceptr buffer = 0;
  std::size_t bytes = 0;
  CUgraphExec graph = nullptr;
  CUtexObject texture = 0;
  std::map<std::string, std::pair<CUdeviceptr, std::size_t>> kept_buffers;
  std::map<std::string, CUstream> named_streams;
};

using Step = CUresult (*)(State&, Text);

template <class... Values>
CUresult run(const State& state, const char* symbol, Values... values) {
  CUfunction kernel = nullptr;
  cuModuleGetFunction(&kernel, state.module, symbol);
  std::array<void*, sizeof...(Values)> given{&values...};
  return cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, state.stream, given.data(), nullptr);  // @run
}

/// The steps of fence_steps.cpp.
Step fence_step_named(Text name);

/// The steps of shake_steps.cpp.
Step shake_step_named(Text name);

}  // namespace cufault::test::steps
