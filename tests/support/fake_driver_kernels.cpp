// Modules and launches. A module has a kernel of every name, and those not listed here do nothing.
// With "hidden_" before its name a kernel has no parameter information, and so stands for one that
// reads its pointers from memory.

#include <algorithm>
#include <atomic>
#include <cstring>
#include <fstream>
#include <map>
#include <numeric>
#include <random>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include <cufault/fence/redzone_check.hpp>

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

/// Each of a warp's threads reads a byte.
Work gather(CUdevice device, void** arguments) {
  return for_each<unsigned char>(device, arguments, 32, [](unsigned byte) { return byte; });
}

/// Takes a pointer, a size and a byte. If it only compares, it traps at any other byte.
template <bool OnlyCompares>
Work fill(CUdevice device, void** arguments) {
  return [device, address = argument<CUdeviceptr>(arguments, 0),
          bytes = argument<unsigned>(arguments, 1), value = argument<int>(arguments, 2)] {
    unsigned char* const first = reach(device, address, bytes);
    if (first == nullptr) {
      return CUDA_ERROR_ILLEGAL_ADDRESS;
    }
    if (!OnlyCompares) {
      std::memset(first, value, bytes);
      return CUDA_SUCCESS;
    }
    const bool is_same =
        std::cmp_equal(*first, value) && std::memcmp(first, first + 1, bytes - 1) == 0;
    return is_same ? CUDA_SUCCESS : CUDA_ERROR_LAUNCH_FAILED;
  };
}

/// Takes floats, their count and a number, and gives each what `compute` makes of both.
template <float (*compute)(float, float)>
Work map_floats(CUdevice device, void** arguments) {
  return for_each<float>(
      device, arguments, argument<unsigned>(arguments, 1),
      [number = argument<float>(arguments, 2)](float old) { return compute(old, number); });
}

/// Takes two arrays of floats and their count.
template <void (*combine)(float&, float&)>
Work zip_floats(CUdevice /*device*/, void** arguments) {
  return [to = argument<float*>(arguments, 0), from = argument<float*>(arguments, 1),
          count = argument<unsigned>(arguments, 2)] {
    for (unsigned index = 0; index < count; ++index) {
      combine(to[index], from[index]);
    }
    return CUDA_SUCCESS;
  };
}

float shared_memory = 0;

float by_chance() {
  static std::minstd_rand generator(std::random_device{}());
  return std::uniform_real_distribution<float>()(generator);
}

float assigned(float /*old*/, float number) { return number; }
float divided(float old, float number) { return old / number; }
float jittered(float old, float amount) { return old * (1 + (amount * by_chance())); }
float from_shared(float /*old*/, float /*number*/) { return shared_memory + 1; }

/// A race whose outcome in each run the test has written into a pipe.
float from_pipe(float /*old*/, float /*number*/) {
  char digit = 0;
  std::ifstream pipe;
  pipe.rdbuf()->pubsetbuf(nullptr, 0);
  pipe.open("outcomes");
  pipe.get(digit);
  return static_cast<float>(digit - '0');
}

void add(float& to, float& from) { to += from; }
void assign(float& to, float& from) { to = from; }

void add_one_with_scratch(float& to, float& scratch) {
  scratch = by_chance();
  ++to;
}

void set_one_with_scratch(float& to, float& scratch) {
  scratch = by_chance();
  to = 1;
}

void count_up(float& to, float& counter) { to = ++counter; }

Work fill_shared_memory(CUdevice /*device*/, void** arguments) {
  return [pattern = argument<float>(arguments, 0)] {
    shared_memory = pattern;
    return CUDA_SUCCESS;
  };
}

void refill(CUdeviceptr first, std::size_t bytes) {
  for (CUdeviceptr address = first; address < first + bytes; ++address) {
    *on_host(address) = shim::redzone_byte(address);
  }
}

/// As fence_kernels.cu.
Work check_redzones(CUdevice device, void** arguments) {
  return [device, request = argument<shim::CheckRequest>(arguments, 0)] {
    auto& board = *reinterpret_cast<shim::CheckBoard*>(on_host(request.board));
    for (const shim::RedzoneCheck& check : std::span(request.checks).first(request.count)) {
      const shim::Redzones& zones = check.zones;
      const CUdeviceptr first = zones.start - zones.before;
      if (zones.before + zones.after > 0 &&
          reach(device, first, zones.end() + zones.after - first) == nullptr) {
        return CUDA_ERROR_ILLEGAL_ADDRESS;
      }
      const auto damage = find_damage(zones, on_host(first), on_host(zones.end()));
      if (damage.changed > 0 && !request.only_fills) {
        shim::RedzoneReport& report =
            board.reports[board.report_count++ % std::size(board.reports)];
        report.check = check;
        report.damage = damage;
        std::atomic_ref(report.number) = board.report_count;
      }
      if (damage.changed > 0) {
        refill(first, zones.before);
        refill(zones.end(), zones.after);
      }
    }
    if (request.launch != 0) {
      board.finished[request.launch % std::size(board.finished)] = request.launch;
    }
    return CUDA_SUCCESS;
  };
}

struct Kernel {
  Binder bind = end_with<CUDA_SUCCESS>;
  std::vector<std::size_t> parameter_bytes{};
  unsigned readers = 0;  ///< See KernelFault.
};

Kernel kernel_named(std::string_view symbol) {
  if (symbol == env_text("FAKE_ENDLESS_KERNEL")) {
    return {end_with<CUDA_ERROR_NOT_READY>};
  }
  const std::map<std::string_view, Kernel> known{
      {"_Z5scalePfj", {scale, {8, 4}}},
      {"_Z4pokePh", {poke, {8}}},
      {"_Z4peekPKh", {peek, {8}, 1}},
      {"gather", {gather, {8}, 32}},
      {"fill", {fill<false>, {8, 4, 4}}},
      {"expect", {fill<true>, {8, 4, 4}}},
      {"pair", {.parameter_bytes = {8, 8}}},
      {"in_struct", {.parameter_bytes = {16}}},
      {"cufault_redzones", {check_redzones}},
      {"set", {map_floats<assigned>, {8, 4, 4}}},
      {"set_float_or_index", {map_floats<assigned>, {8, 4, 4}}},
      {"set_bf16", {map_floats<assigned>, {8, 4, 4}}},
      {"set_otherwise", {map_floats<assigned>, {8, 4, 4}}},
      {"_Z6dividePfjf", {map_floats<divided>, {8, 4, 4}}},
      {"jitter", {map_floats<jittered>, {8, 4, 4}}},
      {"racy", {map_floats<from_pipe>, {8, 4, 4}}},
      {"from_shared", {map_floats<from_shared>, {8, 4, 4}}},
      {"add", {zip_floats<add>, {8, 8, 4}}},
      {"assign", {zip_floats<assign>, {8, 8, 4}}},
      {"count_up", {zip_floats<count_up>, {8, 8, 4}}},
      {"with_scratch", {zip_floats<add_one_with_scratch>, {8, 8, 4}}},
      {"set_with_scratch", {zip_floats<set_one_with_scratch>, {8, 8, 4}}},
      {"cufault_sum", {[](CUdevice, void** given) { return sum_buffers(given, false); }}},
      {"cufault_inspect", {[](CUdevice, void** given) { return sum_buffers(given, true); }}},
      {"cufault_fill", {fill_buffer}},
      {"cufault_fill_shared", {fill_shared_memory}},
      {"cufault_corrupt", {corrupt}},
      {"cufault_assert", {end_with<CUDA_ERROR_ASSERT>}}};
  constexpr std::string_view hidden = "hidden_";
  const bool is_hidden = symbol.starts_with(hidden);
  const auto found = known.find(symbol.substr(is_hidden ? hidden.size() : 0));
  Kernel kernel = found != known.end() ? found->second : Kernel{};
  kernel.parameter_bytes.resize(is_hidden ? 0 : kernel.parameter_bytes.size());
  return kernel;
}

using Kernels = std::map<std::string, Kernel>;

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
  const auto& [symbol, known] = kernel_of(kernel);
  const KernelFault fault{.symbol = symbol,
                          .address = known.readers > 0 ? argument<CUdeviceptr>(arguments, 0) : 0,
                          .readers = known.readers};
  const CUresult queued = call.queue(stream, [fault, work = known.bind(call.device(), arguments)] {
    const CUresult result = work();
    return result == CUDA_SUCCESS || result == CUDA_ERROR_NOT_READY
               ? result
               : raise_fault({result, fault.symbol, fault.address, fault.readers});
  });
  return blocks ? call.wait_for_stream(stream) : queued;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-*): the driver's interface.
FAKE_TWINS(cuLaunchKernel, _ptsz,
           (CUfunction kernel, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
            CUstream stream, void** arguments, void**),
           return launch(call, kernel, or_default(stream), arguments))

extern "C" {

CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction kernel, void** arguments,
                          void** /*extra*/) {
  return in_context([&](Call& call) { return launch(call, kernel, config->hStream, arguments); });
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return in_context([&](Call&) {
    const bool is_ptx =
        std::string_view(static_cast<const char*>(image)).find(".target") != std::string_view::npos;
    const bool is_fatbin = *static_cast<const unsigned char*>(image) == 0x50;
    if ((is_ptx || is_fatbin) && env_number("FAKE_NO_JIT") != 0) {
      return is_ptx ? CUDA_ERROR_JIT_COMPILER_NOT_FOUND : CUDA_ERROR_NO_BINARY_FOR_GPU;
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
  *kernel = reinterpret_cast<CUfunction>(&*kernels().emplace(symbol, kernel_named(symbol)).first);
  return CUDA_SUCCESS;
}

CUresult cuFuncGetName(const char** symbol, CUfunction kernel) {
  *symbol = kernel_of(kernel).first.c_str();
  return CUDA_SUCCESS;
}

CUresult cuFuncGetParamInfo(CUfunction kernel, std::size_t index, std::size_t* offset,
                            std::size_t* bytes) {
  const std::vector<std::size_t>& sizes = kernel_of(kernel).second.parameter_bytes;
  if (index >= sizes.size()) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  *offset = std::reduce(sizes.begin(), sizes.begin() + static_cast<std::ptrdiff_t>(index));
  *bytes = sizes[index];
  return CUDA_SUCCESS;
}

// No library is ever loaded, so no handle is of this kind.
CUresult cuKernelGetName(const char** /*symbol*/, CUkernel /*kernel*/) {
  return CUDA_ERROR_INVALID_HANDLE;
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming, readability-inconsistent-*)

}  // namespace cufault::test::driver
