#pragma once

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

/// The steps of fence_steps.cpp.
Step fence_step_named(Text name);

}  // namespace cufault::test::steps
