// The cost of creating and destroying a CUDA context.

#include <stdexcept>

#include <cuda.h>

#include <cufault/bench.hpp>
#include <cufault/system/library.hpp>

namespace cufault::bench {
namespace {

/// Calls a function of the driver, which numbers its errors as the runtime does. Linking libcuda
/// would keep the suite from starting without a driver.
template <class... Arguments>
void call_driver(const char* name, Arguments... arguments) {
  auto* const function = find_function<CUresult(Arguments...)>("libcuda.so.1", name);
  if (function == nullptr) {
    throw std::runtime_error(std::string("the driver has no ") + name);
  }
  check(static_cast<cudaError_t>(function(arguments...)), name);
}

void measure_context(Bench& bench) {
  bool made = false;
  bench.add("default", [&] {
    CUcontext context = nullptr;
    CUcontext current = nullptr;
    call_driver("cuCtxCreate_v2", &context, 0U, CUdevice{0});
    call_driver("cuCtxGetCurrent", &current);
    made = context != nullptr && current == context;
    call_driver("cuCtxDestroy_v2", context);
  });
  bench.measure({.reset = [&] { made = false; }, .is_right = [&] { return made; }});
}

}  // namespace

CUFAULT_BENCHMARKS(contexts) {
  benchmarks.add(
      {.name = "context/create_and_destroy", .variants = {"default"}, .modes = {Mode::host}},
      measure_context);
}

}  // namespace cufault::bench
