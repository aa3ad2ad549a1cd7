// Modules and launches. A module has a kernel of every name, and those not listed here do nothing.

#include <map>
#include <span>
#include <string_view>

#include "fake_driver.hpp"

namespace cufault::test::driver {
namespace {

/// Takes the arguments' values, as a launch does.
using Binder = Work (*)(CUdevice, void**);

template <class Value>
Value argument(void** arguments, std::size_t index) {
  return *static_cast<Value*>(arguments[index]);
}

/// A kernel that changes each of `count` elements from its first argument on.
template <class Element, class Change>
Work for_each(CUdevice device, void** arguments, std::size_t count, Change change) {
  return [=, address = argument<CUdeviceptr>(arguments, 0)] {
    auto* const first = reinterpret_cast<Element*>(reach(device, address, count * sizeof(Element)));
    if (first == nullptr) {
      return CUDA_ERROR_ILLEGAL_ADDRESS;
    }
    for (Element& element : std::span(first, count)) {
      element = static_cast<Element>(change(element));
    }
    return CUDA_SUCCESS;
  };
}

template <CUresult Result>
Work end_with(CUdevice /*device*/, void** /*arguments*/) {
  return [] { return Result; };
}

Work scale(CUdevice device, void** arguments) {
  return for_each<float>(device, arguments, argument<unsigned>(arguments, 1),
                         [](float value) { return 2 * value; });
}

Work poke(CUdevice device, void** arguments) {
  return for_each<unsigned char>(device, arguments, 1, [](unsigned) { return 0; });
}

Work peek(CUdevice device, void** arguments) {
  return for_each<unsigned char>(device, arguments, 1, [](unsigned byte) { return byte; });
}

Work corrupt(CUdevice device, void** arguments) {
  const auto keep = argument<unsigned>(arguments, 2);
  const auto toggle = argument<unsigned>(arguments, 3);
  return for_each<unsigned char>(device, arguments, argument<unsigned>(arguments, 1),
                                 [=](unsigned byte) { return (byte & keep) ^ toggle; });
}

Binder binder_of(const std::string& symbol) {
  if (symbol == env_text("FAKE_ENDLESS_KERNEL")) {
    return end_with<CUDA_ERROR_NOT_READY>;
  }
  const std::map<std::string_view, Binder> known{{"_Z5scalePfj", scale},
                                                 {"_Z4pokePh", poke},
                                                 {"_Z4peekPKh", peek},
                                                 {"cufault_corrupt", corrupt},
                                                 {"cufault_assert", end_with<CUDA_ERROR_ASSERT>}};
  const auto found = known.find(symbol);
  return found != known.end() ? found->second : end_with<CUDA_SUCCESS>;
}

using Kernels = std::map<std::string, Binder>;

Kernels& kernels() {
  static auto* const only = new Kernels;
  return *only;
}

const Kernels::value_type& kernel_of(CUfunction handle) {
  return *reinterpret_cast<Kernels::value_type*>(handle);
}

CUresult launch(Call& call, CUfunction kernel, CUstream stream, void** arguments) {
  static const bool blocks = env_number("CUDA_LAUNCH_BLOCKING") != 0;
  if (kernel == nullptr) {
    return CUDA_ERROR_INVALID_HANDLE;
  }
  const CUresult queued = call.queue(stream, kernel_of(kernel).second(call.device(), arguments));
  return blocks ? call.wait_for_stream(stream) : queued;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-*): the driver's interface.
FAKE_TWINS(cuLaunchKernel, _ptsz,
           (CUfunction kernel, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
            CUstream stream, void** arguments, void**),
           return launch(call, kernel, or_default(stream), arguments))

extern "C" {

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return in_context([&](Call&) {
    const bool is_ptx =
        std::string_view(static_cast<const char*>(image)).find(".target") != std::string_view::npos;
    if (is_ptx && env_number("FAKE_NO_JIT") != 0) {
      return CUDA_ERROR_JIT_COMPILER_NOT_FOUND;
    }
    *module = reinterpret_cast<CUmodule>(&kernels());
    return CUDA_SUCCESS;
  });
}

CUresult cuModuleGetFunction(CUfunction* kernel, CUmodule module, const char* symbol) {
  if (module == nullptr) {
    return CUDA_ERROR_INVALID_HANDLE;
  }
  const Lock lock = lock_driver();
  *kernel = reinterpret_cast<CUfunction>(&*kernels().emplace(symbol, binder_of(symbol)).first);
  return CUDA_SUCCESS;
}

CUresult cuFuncGetName(const char** symbol, CUfunction kernel) {
  *symbol = kernel_of(kernel).first.c_str();
  return CUDA_SUCCESS;
}

// Only `scale` has any: a pointer and a count.
CUresult cuFuncGetParamInfo(CUfunction kernel, std::size_t index, std::size_t* offset,
                            std::size_t* bytes) {
  if (kernel_of(kernel).first != "_Z5scalePfj" || index > 1) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  *offset = index * sizeof(CUdeviceptr);
  *bytes = index == 0 ? sizeof(CUdeviceptr) : sizeof(unsigned);
  return CUDA_SUCCESS;
}

// No library is ever loaded, so no handle is of this kind.
CUresult cuKernelGetName(const char** /*symbol*/, CUkernel /*kernel*/) {
  return CUDA_ERROR_INVALID_HANDLE;
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming, readability-inconsistent-*)

}  // namespace cufault::test::driver
