#pragma once

#include <functional>

#include "../call.hpp"
#include "../driver.hpp"
#include "../session.hpp"

// An entry point that the shim does not define comes from the real driver, which the shim needs.
//
// CUFAULT_ENTRY(name, (parameters), (arguments), result) defines one. Its `result` may use:
//   entry  this entry point
//   real   the driver's function of the same name
//   run    calls that with the program's arguments
// CUFAULT_STREAM_ENTRY also defines the twin that per-thread default streams call.

// NOLINTBEGIN(bugprone-macro-parentheses): the parameters bring their own.
#define CUFAULT_DEFINE_ENTRY(name, default_stream, parameters, arguments, ...) \
  extern "C" CUresult name parameters {                                        \
    static constinit const DriverFunction<decltype(name)> real(#name);         \
    [[maybe_unused]] const Entry entry{#name, default_stream};                 \
    const auto forward = [&] { return real arguments; };                       \
    const Run run = std::cref(forward);                                        \
    return __VA_ARGS__;                                                        \
  }
// NOLINTEND(bugprone-macro-parentheses)

#define CUFAULT_ENTRY(name, ...) CUFAULT_DEFINE_ENTRY(name, CU_STREAM_LEGACY, __VA_ARGS__)

#define CUFAULT_STREAM_ENTRY(name, suffix, ...)             \
  CUFAULT_DEFINE_ENTRY(name, CU_STREAM_LEGACY, __VA_ARGS__) \
  CUFAULT_DEFINE_ENTRY(name##suffix, CU_STREAM_PER_THREAD, __VA_ARGS__)

namespace cufault::shim {

inline CUresult intercept(const Call& call, const Run& run) {
  return session().intercept(call, run);
}

inline CUresult guard(const Entry& entry, const Run& run) { return session().guard(entry, run); }

}  // namespace cufault::shim
