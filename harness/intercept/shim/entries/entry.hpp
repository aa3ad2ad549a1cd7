#pragma once

#include <functional>

#include <cufault/shim/driver.hpp>
#include <cufault/shim/event.hpp>
#include <cufault/shim/session.hpp>

// Entry points describe each call as an event, and know no tool.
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

/// Made at the first call, and never destroyed, since programs call CUDA as they exit.
Session& session();

/// `stream` is as the program gave it.
inline CUresult dispatch(const Entry& entry, const EventDetails& details, CUstream stream,
                         const Run& run) {
  return session().dispatch({entry, entry.resolve(stream), details}, run);
}

inline CUresult dispatch(const Entry& entry, const EventDetails& details, const Run& run) {
  return dispatch(entry, details, nullptr, run);
}

}  // namespace cufault::shim
