// Every other function of the driver that uses a context. Each fails after a sticky error, and
// reaches the tools as an OtherCall. They are weak, so an entry point in another file wins.

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <driver_functions.inc>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>

#include <cufault/intercept/shim_plan.hpp>

#include "entry.hpp"

namespace cufault::shim {
namespace {

[[gnu::noinline]] CUresult forward_call(CUFAULT_ANY_PARAMETERS, const char* name,
                                        AnyFunction* real) {
  const auto call = [&] {
    return real != nullptr ? real(CUFAULT_ANY_ARGUMENTS) : CUDA_ERROR_NOT_SUPPORTED;
  };
  return session().ignores(events<OtherCall>) ? call()
                                              : dispatch({name}, OtherCall{}, std::cref(call));
}

[[gnu::noinline]] CUresult forward_export(CUFAULT_ANY_PARAMETERS,
                                          const DriverFunction<AnyFunction>& real) {
  return forward_call(CUFAULT_ANY_ARGUMENTS, real.name(), real.get());
}

/// A function that the driver has and cuda.h did not.
struct UnknownFunction {
  std::string name;
  void* address = nullptr;
};

constexpr std::size_t max_unknown_functions = 256;

/// Never destroyed, since programs call CUDA as they exit.
std::array<UnknownFunction, max_unknown_functions>& unknown_functions() {
  static auto* const slots = new std::array<UnknownFunction, max_unknown_functions>;
  return *slots;
}

[[gnu::noinline]] CUresult forward_unknown(CUFAULT_ANY_PARAMETERS, std::size_t slot) {
  const auto& [name, address] = unknown_functions().at(slot);
  return forward_call(CUFAULT_ANY_ARGUMENTS, name.c_str(), reinterpret_cast<AnyFunction*>(address));
}

template <std::size_t Slot>
CUresult forward_slot(CUFAULT_ANY_PARAMETERS) {
  return forward_unknown(CUFAULT_ANY_ARGUMENTS, Slot);
}

template <std::size_t... Slots>
constexpr auto slot_forwarders(std::index_sequence<Slots...> /*slots*/) {
  return std::array<AnyFunction*, sizeof...(Slots)>{forward_slot<Slots>...};
}

/// Returns the driver's own function once the slots have run out.
void* forwarder_for(const char* name, void* address) {
  static constexpr auto forwarders =
      slot_forwarders(std::make_index_sequence<max_unknown_functions>());
  static constinit std::mutex mutex;
  const std::scoped_lock lock(mutex);
  for (std::size_t slot = 0; slot < max_unknown_functions; ++slot) {
    UnknownFunction& function = unknown_functions().at(slot);
    if (function.address == nullptr) {
      function = {name, address};
    }
    if (function.address == address) {
      return reinterpret_cast<void*>(forwarders.at(slot));
    }
  }
  return address;
}

bool uses_context(std::string_view name) {
  return std::ranges::none_of(std::array{CUFAULT_CONTEXT_FREE_PREFIXES},
                              [&](const char* prefix) { return name.starts_with(prefix); });
}

/// The runtime links to nothing in the driver: it asks for each function by name and version. The
/// driver chooses among the versions, and gives the address of an exported symbol. If the shim has
/// a symbol of that name, the program gets the shim's.
CUresult look_up(const char* name, void** function, const Run& run) {
  void* const shim = dlopen(shim_file::shim, RTLD_NOW | RTLD_NOLOAD);
  const CUresult result = run();
  if (result != CUDA_SUCCESS || *function == nullptr) {
    return result;
  }
  Dl_info symbol{};
  const bool is_exported = dladdr(*function, &symbol) != 0 && symbol.dli_saddr == *function;
  void* const first_found = is_exported ? dlsym(shim, symbol.dli_sname) : nullptr;
  if (first_found != nullptr && first_found != *function) {
    *function = first_found;
  } else if (uses_context(name)) {
    *function = forwarder_for(name, *function);
  }
  return result;
}

}  // namespace

#undef cuGetProcAddress
CUFAULT_ENTRY(cuGetProcAddress, (const char* name, void** function, int version, cuuint64_t flags),
              (name, function, version, flags), look_up(name, function, run))
CUFAULT_ENTRY(cuGetProcAddress_v2,
              (const char* name, void** function, int version, cuuint64_t flags,
               CUdriverProcAddressQueryResult* status),
              (name, function, version, flags, status), look_up(name, function, run))

#define CUFAULT_FORWARDER(name)                                                 \
  [[gnu::weak]] CUresult forward_##name(CUFAULT_ANY_PARAMETERS) __asm__(#name); \
  CUresult forward_##name(CUFAULT_ANY_PARAMETERS) {                             \
    static constinit const DriverFunction<AnyFunction> real(#name);             \
    return forward_export(CUFAULT_ANY_ARGUMENTS, real);                         \
  }

// NOLINTNEXTLINE(readability-identifier-naming, misc-use-internal-linkage): they are exported.
CUFAULT_FOR_EACH_CONTEXT_FUNCTION(CUFAULT_FORWARDER)

}  // namespace cufault::shim
